#include "core/round/waves.h"

#include <algorithm>
#include <cmath>

#include "core/base/statistics.h"
#include "core/round/hessian.h"
#include "kernels/elementwise.h"
#include "kernels/products.h"
#include "kernels/reductions.h"

namespace headwise {

RoundedRows round_in_waves(const Tensor& weights, const Tensor& covariance, float damping,
                           std::span<const float> error_sizes, const RowRounding& round) {
  constexpr int64_t kWaves = 16;
  Device& device = weights.device();
  const int64_t rows = weights.rows();

  const Tensor sizes = Tensor::upload(device, error_sizes);
  Hessian scaled_covariance{.matrix = scaled(covariance, {sizes, sizes})};
  scaled_covariance.diagonal = scaled_covariance.matrix.diagonal().download();
  const std::vector<int32_t> order = falling_order(scaled_covariance.diagonal);
  const Tensor indices = Tensor::upload(device, order);
  // Each entry also grows by a share of itself, or the largest rows would go all but undamped.
  add(scaled_covariance.matrix.diagonal(), copied(scaled_covariance.matrix.diagonal()), damping / 4);
  const Tensor factor = inverse_factor(scaled_covariance, order, damping);

  const Tensor ordered_sizes = gathered(sizes, {.columns = indices});
  const Tensor inverse_sizes = Tensor::upload(device, inverses_of(ordered_sizes.download()));

  const Tensor targets = gathered(weights, {.rows = indices});
  RoundedRows result{.values = Tensor(device, rows, weights.columns())};
  for (int64_t first = 0; first < rows; first += ceil_div(rows, kWaves)) {
    const int64_t count = std::min(ceil_div(rows, kWaves), rows - first);
    const int64_t next = first + count;
    const Tensor places = indices.slice_columns(first, count);
    const RoundedRows wave = round(targets.slice_rows(first, count), places);
    if (!result.blocks) result.blocks = Tensor(device, rows, wave.blocks.columns(), wave.blocks.type());
    scatter_rows(wave.values, result.values, places);
    scatter_rows(wave.blocks, result.blocks, places);
    if (next == rows) break;

    // The Cholesky factor of V'V is V' itself, so this inverts the wave's own triangle.
    const Tensor band = factor.slice_rows(first, count);
    const Tensor inverse = product(transposed(band.slice_columns(first, count)), band.slice_columns(first, count));
    if (!invert_cholesky(inverse)) continue;
    const Tensor errors = scaled(difference(wave.values, targets.slice_rows(first, count)),
                                 {.rows = inverse_sizes.slice_columns(first, count)});
    const Tensor onward =
        scaled(band.slice_columns(next, rows - next), {.columns = ordered_sizes.slice_columns(next, rows - next)});
    multiply(transposed(onward), product(inverse, errors), targets.slice_rows(next, rows - next), {.accumulate = true});
  }
  return result;
}

std::vector<float> expected_error_sizes(const Tensor& weights, const Tensor& widths) {
  const Tensor floats = converted(weights, NumberType::f32);
  std::vector<float> sizes =
      row_squares(widths ? difference(round_within_ranges(floats, widths).values, floats) : floats).download();
  const float floor = std::max(std::ranges::max(sizes) * 1e-12F, 1e-30F);
  for (float& size : sizes) size = std::sqrt(std::max(size, floor));
  return sizes;
}

}  // namespace headwise
