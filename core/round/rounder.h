#pragma once

#include <utility>

#include "core/round/hessian.h"
#include "kernels/rounding.h"

namespace headwise {

// Heaviest first, while each group and each block stays together, since a file has no index of columns.
std::vector<int32_t> nested_order(std::span<const float> diagonal, GridShape shape);

// A matrix in runs of slab_rows().
std::vector<Tensor> slabs_of(const Tensor& matrix);

// `tokens` is how many the Hessian was made from. The fewer there are for each column, the less it is trusted.
float damping_for(const Hessian& hessian, int64_t tokens);

// Rounds, with error feedback, the rows of matrices that share a Hessian.
class Rounder {
 public:
  Rounder(Hessian hessian, int64_t tokens);

  RoundedRows round(const Tensor& rows, const Grid& grid);
  const FeedbackFactor& factor(GridShape shape);

 private:
  Hessian hessian_;
  float damping_;
  // Grids of one block and group size share an order, and so a factor.
  std::pair<int64_t, int64_t> factored_for_;
  FeedbackFactor factor_;
};

}  // namespace headwise
