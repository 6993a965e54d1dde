#pragma once

#include <span>

#include "core/model/architecture.h"
#include "kernels/packed.h"

// On the native grid a unit is what gets a width: one head's part of a matrix, one slab of neurons' part, or the whole
// embedding. Widths are counted in half bits.
namespace headwise {

constexpr int kLeastHalves = 2 * kNarrowestCode;
constexpr int kMostHalves = 2 * kWidestCode;
// Not rounded at all, which only a whole matrix can be.
constexpr int kSixteenBitHalves = 32;

struct UnitWidth {
  int halves = 0;
  // Whether its tiles keep to the one or two nearest whole widths. Otherwise only their mean is fixed.
  bool even = true;

  bool operator==(const UnitWidth&) const = default;
};

// How a matrix is cut into units and tiles.
class UnitLayout {
 public:
  UnitLayout(const Architecture& model, WeightId matrix);

  int group() const { return group_; }
  int64_t units() const { return (by_columns_ ? shape_.columns : shape_.rows) / unit_size_; }
  std::vector<int64_t> tiles_of(int64_t unit) const;
  // Codes, scales and the record of each tile's width.
  int64_t unit_bytes(int halves) const;

  TileWidths everywhere(int bits) const;
  // The widths of one unit's tiles, given what an error costs in each: the costliest get the most bits.
  std::vector<uint8_t> spread(UnitWidth width, std::span<const double> costs) const;
  // The same for the whole matrix. Without costs, a half bit alternates from tile to tile.
  TileWidths tile_widths(std::span<const UnitWidth> widths, std::span<const double> tile_costs = {}) const;

 private:
  int64_t tiles_per_unit() const;

  Shape shape_;
  bool by_columns_;
  int64_t unit_size_;  // In rows or columns.
  int group_;
};

// The unit of Q, K, V or O that a head uses. Those of K and V may be shared.
int64_t unit_of_head(const Architecture& model, WeightId matrix, int64_t head);
bool has_head_units(Part part);

// How far the true loss runs above its second-order estimate, which fails for the largest errors.
double loss_surcharge(int bits);

bool fits_native_grid(const Architecture& model);
void check_fits_native_grid(const Architecture& model);

}  // namespace headwise
