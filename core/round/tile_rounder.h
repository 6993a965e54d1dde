#pragma once

#include "core/base/progress.h"
#include "core/grids/packed_matrix.h"
#include "core/round/rounder.h"
#include "core/round/units.h"

namespace headwise {

// Rounds one matrix onto the native grid, with error feedback.
class TileRounder {
 public:
  // The columns are first multiplied by `column_factors`, if there are any, and the file undoes that.
  TileRounder(const UnitLayout& layout, const Tensor& weights, const Hessian& hessian, int64_t tokens,
              std::span<const float> column_factors);

  const UnitLayout& layout() const { return layout_; }
  // In proportion to the KL that each tile would add if all had one width.
  std::vector<double> tile_costs(std::span<const float> row_costs);
  // E H E' for each of the chosen rows at one width.
  std::vector<float> losses(std::span<const int32_t> rows, int bits);

  // With the covariance of the outputs' gradients, errors are also fed from row to row.
  PackedMatrix pack(TileWidths widths, const Progress& progress, const Tensor& covariance = {});
  // What the matrix would decode to. Here some tiles may be kUnrounded.
  Tensor values(const TileWidths& widths);

 private:
  const FeedbackFactor& factor() { return rounder_.factor({layout_.group(), layout_.group()}); }

  UnitLayout layout_;
  std::vector<float> column_scales_;
  Tensor weights_;
  Rounder rounder_;
};

}  // namespace headwise
