#include "core/round/units.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/statistics.h"
#include "kernels/error.h"

namespace headwise {
namespace {

int64_t unit_size_of(const Architecture& model, WeightId matrix) {
  if (!matrix.in_block()) return model.vocabulary;
  const LayerShape& layer = model.layers[matrix.layer];
  return has_head_units(matrix.part) ? layer.head_size : std::gcd<int64_t>(layer.mlp_width, kWidestGroup);
}

double relative_loss(int bits) { return std::ldexp(loss_surcharge(bits), -2 * bits); }

}  // namespace

UnitLayout::UnitLayout(const Architecture& model, WeightId matrix)
    : shape_(model.shape(matrix)),
      by_columns_(matrix.part == Part::output || matrix.part == Part::down),
      unit_size_(unit_size_of(model, matrix)),
      group_(static_cast<int>(std::gcd<int64_t>(by_columns_ ? unit_size_ : shape_.columns, kWidestGroup))) {}

int64_t UnitLayout::tiles_per_unit() const {
  return ceil_div(shape_.rows, kBand) * (shape_.columns / group_) / units();
}

std::vector<int64_t> UnitLayout::tiles_of(int64_t unit) const {
  std::vector<int64_t> tiles(tiles_per_unit());
  const int64_t across = unit_size_ / group_;
  for (int64_t i = 0; i < std::ssize(tiles); ++i) {
    tiles[i] = by_columns_ ? i / across * (shape_.columns / group_) + unit * across + i % across
                           : unit * std::ssize(tiles) + i;
  }
  return tiles;
}

int64_t UnitLayout::unit_bytes(int halves) const {
  const int64_t tiles = tiles_per_unit();
  const int64_t wider = halves % 2 * tiles / 2;
  return tiles +
         kLineBytes * ((tiles - wider) * tile_lines(group_, halves / 2) + wider * tile_lines(group_, halves / 2 + 1));
}

TileWidths UnitLayout::everywhere(int bits) const {
  return {shape_.rows, shape_.columns, group_, std::vector<uint8_t>(units() * tiles_per_unit(), bits)};
}

std::vector<uint8_t> UnitLayout::spread(UnitWidth width, std::span<const double> costs) const {
  // Where codes are padded to whole words, another mix of widths would have another size.
  const bool even = width.even || group_ % 32 != 0;
  const int least = even ? width.halves / 2 : kNarrowestCode;
  const int most = even ? (width.halves + 1) / 2 : kWidestCode;
  const int64_t tiles = std::ssize(costs);

  // A word or neuron that the calibration text never uses is not free to lose.
  const double floor = 0.15 * mean_of(costs);

  // Minus the gain of each further bit in each tile, and that step's number.
  std::vector<std::pair<double, int64_t>> steps;
  steps.reserve(tiles * (most - least));
  for (int bits = least; bits < most; ++bits) {
    const double saving = relative_loss(bits) - relative_loss(bits + 1);
    for (const double cost : costs) steps.emplace_back(-(cost + floor) * saving, std::ssize(steps));
  }
  const auto taken = steps.begin() + (width.halves - 2 * least) * tiles / 2;
  std::ranges::nth_element(steps, taken);
  std::vector<uint8_t> widths(tiles, least);
  std::for_each(steps.begin(), taken, [&](const auto& step) { ++widths[step.second % tiles]; });
  return widths;
}

TileWidths UnitLayout::tile_widths(std::span<const UnitWidth> widths, std::span<const double> tile_costs) const {
  expect(std::ssize(widths) == units(), "a width for each unit");
  TileWidths result = everywhere(kUnrounded);
  for (int64_t unit = 0; unit < units(); ++unit) {
    if (widths[unit].halves == 0) continue;
    const std::vector<int64_t> tiles = tiles_of(unit);
    std::vector<double> costs(tiles.size());
    std::ranges::transform(tiles, costs.begin(), [&](int64_t tile) {
      return tile_costs.empty() ? (tile / result.groups() + tile % result.groups()) % 2 : tile_costs[tile];
    });
    const std::vector<uint8_t> bits = spread(widths[unit], costs);
    for (size_t i = 0; i < tiles.size(); ++i) result.bits[tiles[i]] = bits[i];
  }
  return result;
}

int64_t unit_of_head(const Architecture& model, WeightId matrix, int64_t head) {
  const LayerShape& layer = model.layers[matrix.layer];
  return matrix.part == Part::key || matrix.part == Part::value ? head / (layer.heads / layer.key_heads) : head;
}

bool has_head_units(Part part) { return part >= Part::query && part <= Part::output; }

double loss_surcharge(int bits) { return bits == kNarrowestCode ? 2 : 1; }

bool fits_native_grid(const Architecture& model) {
  return model.width % kBand == 0 && std::ranges::all_of(model.layers, [](const LayerShape& layer) {
           return layer.head_size % kBand == 0 && layer.mlp_width % kBand == 0;
         });
}

void check_fits_native_grid(const Architecture& model) {
  if (fits_native_grid(model)) return;
  throw Error(
      "the native grid needs a width, a head size and an MLP width that are multiples of {}; export this model as GGUF",
      kBand);
}

}  // namespace headwise
