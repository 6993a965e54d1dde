#include "kernels/rounding.h"

#include <algorithm>

#include "kernels/bodies/kernel.h"
#include "kernels/elementwise.h"
#include "kernels/products.h"

namespace headwise {
namespace {

template <class G>
RoundedRows round_onto(const Tensor& weights, const FeedbackFactor& factor) {
  constexpr int64_t kPanel = 256;
  // With a stride that is a power of two, the rows of U would evict each other from the cache.
  constexpr int64_t kStagger = 16;
  Device& device = weights.device();
  const int64_t rows = weights.rows();
  const int64_t width = weights.columns();
  expect(width % G::kBlock == 0 && factor.order.size() == width, "rows of whole blocks, as wide as their Hessian");

  const Tensor work = gathered(weights, {.columns = factor.order});
  const Tensor levels(device, rows, width, NumberType::u8);
  const Tensor groups(device, rows, width / G::kGroup * static_cast<int64_t>(sizeof(GroupScale) / sizeof(float)));
  const Tensor squares(device, kPanel, kPanel + kStagger);
  RoundedRows result{.values = Tensor(device, rows, width),
                     .blocks = Tensor(device, rows, width / G::kBlock * G::kBytes, NumberType::u8),
                     .losses = Tensor::zeros(device, 1, rows)};
  for (int64_t first = 0; first < width; first += kPanel) {
    const int64_t count = std::min(kPanel, width - first);
    const int64_t next = first + count;
    const Tensor panel = work.slice_columns(first, count);
    const Tensor band = factor.upper.slice_rows(first, count);
    const Tensor square = squares.slice_rows(0, count).slice_columns(0, count);
    copy(band.slice_columns(first, count), square);
    device.run({FeedbackKernel<G>{panel.view(), square.view(), factor.order.slice_columns(first, count).view(),
                                  levels.view(), groups.view(), result.values.view(), result.losses.view()}},
               rows);
    multiply(panel, band.slice_columns(next, width - next), work.slice_columns(next, width - next),
             {.accumulate = true});
  }
  device.run({PackKernel<G>{levels.view(), groups.view(), result.blocks.view()}}, rows);
  return result;
}

}  // namespace

RoundedRows round_with_feedback(const Tensor& weights, const FeedbackFactor& factor, const Grid& grid) {
  return std::visit([&]<class G>(G) { return round_onto<G>(weights, factor); }, grid);
}

PlainRows round_to_nearest(const Tensor& weights, int bits, int64_t group) {
  expect(weights.type() == NumberType::f32 && weights.columns() % group == 0, "f32 rows of whole groups");
  Device& device = weights.device();
  PlainRows result{Tensor(device, weights.rows(), weights.columns()),
                   Tensor(device, weights.rows(), weights.columns() / group)};
  const auto top = static_cast<float>((1 << (bits - 1)) - 1);
  device.run({PlainRoundingKernel{weights.view(), result.values.view(), result.scales.view(), group, top}},
             weights.rows());
  return result;
}

}  // namespace headwise
