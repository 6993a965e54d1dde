#include "core/round/tile_rounder.h"

#include <cstring>

#include "core/base/statistics.h"
#include "core/round/waves.h"
#include "kernels/elementwise.h"

namespace headwise {

TileRounder::TileRounder(const UnitLayout& layout, const Tensor& weights, const Hessian& hessian, int64_t tokens,
                         std::span<const float> column_factors)
    : layout_(layout),
      column_scales_(inverses_of(column_factors)),
      weights_(column_factors.empty() ? weights
                                      : scaled(weights, {.columns = Tensor::upload(weights.device(), column_factors)})),
      rounder_(column_factors.empty() ? hessian : with_scaled_columns(hessian, column_factors), tokens) {}

// A weight's error is in proportion to its group's step, and after feedback a unit of it costs 1 / U_jj^2.
std::vector<double> TileRounder::tile_costs(std::span<const float> row_costs) {
  const TileWidths widths = layout_.everywhere(4);
  const std::vector<float> pivots = factor().upper.diagonal().download();
  std::vector<int32_t> order(pivots.size());
  std::memcpy(order.data(), factor().order.download_bytes().data(), factor().order.bytes());
  std::vector<double> group_costs(widths.groups());
  for (size_t j = 0; j < order.size(); ++j) group_costs[order[j] / widths.group] += 1 / (1.0 * pivots[j] * pivots[j]);

  std::vector<double> costs(widths.bits.size());
  int64_t row = 0;
  for (const Tensor& rows : slabs_of(weights_)) {
    const Tensor bits = widths.of_rows(row, rows.rows()).by_row(rows.device());
    const std::vector<float> scales = round_within_ranges(rows, bits).blocks.download();
    for (const float* step = scales.data(); step != scales.data() + scales.size(); ++row) {
      double* cost = &costs[row / kBand * widths.groups()];
      for (const double group_cost : group_costs) {
        *cost++ += row_costs[row] * group_cost * *step * *step;
        step += 2;
      }
    }
  }
  return costs;
}

std::vector<float> TileRounder::losses(std::span<const int32_t> rows, int bits) {
  Device& device = weights_.device();
  const std::vector<float> widths(rows.size() * weights_.columns() / layout_.group(), bits);
  return round_with_feedback(gathered(weights_, {.rows = Tensor::upload(device, rows)}), factor(),
                             Tensor::upload(device, widths, std::ssize(rows)))
      .losses.download();
}

PackedMatrix TileRounder::pack(TileWidths widths, const Progress& progress, const Tensor& covariance) {
  const Tensor bits = widths.by_row(weights_.device());
  PackedMatrix matrix{.widths = std::move(widths), .column_scales = column_scales_};
  if (covariance) {
    const auto round = [&](const Tensor& rows, const Tensor& indices) {
      progress.throw_if_stopped();
      return round_with_feedback(rows, factor(), gathered(bits, {.rows = indices}));
    };
    matrix.append(round_in_waves(weights_, covariance, kGradientDamping, expected_error_sizes(weights_, bits), round),
                  0);
    return matrix;
  }
  int64_t first = 0;
  for (const Tensor& rows : slabs_of(weights_)) {
    progress.throw_if_stopped();
    matrix.append(round_with_feedback(rows, factor(), bits.slice_rows(first, rows.rows())), first);
    first += rows.rows();
  }
  return matrix;
}

Tensor TileRounder::values(const TileWidths& widths) {
  Device& device = weights_.device();
  const Tensor rounded = round_with_feedback(weights_, factor(), widths.by_row(device)).values;
  return column_scales_.empty() ? rounded : scaled(rounded, {.columns = Tensor::upload(device, column_scales_)});
}

}  // namespace headwise
