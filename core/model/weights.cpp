#include "core/model/weights.h"

#include <algorithm>
#include <cmath>

#include "kernels/elementwise.h"
#include "kernels/reductions.h"

namespace headwise {

std::unique_ptr<Matrix> Weights::load_matrix(Device& device, std::span<const WeightId> ids, NumberType type) const {
  if (ids.size() == 1) return dense_matrix(converted(load(device, ids[0]), type));
  int64_t rows = 0;
  for (const WeightId id : ids) rows += architecture().shape(id).rows;
  const Tensor stack(device, rows, architecture().shape(ids[0]).columns, type);
  int64_t first = 0;
  for (const WeightId id : ids) {
    const Tensor part = load(device, id);
    copy(part, stack.slice_rows(first, part.rows()));
    first += part.rows();
  }
  return dense_matrix(stack);
}

std::unique_ptr<Matrix> Weights::load_table(Device& device, WeightId id) const {
  return stored_matrix(load(device, id));
}

NumberType sixteen_bit_type(std::span<const Tensor> weights) {
  const bool fits = std::ranges::all_of(weights, [](const Tensor& weight) { return peak(weight) <= kLargestHalf; });
  return fits ? NumberType::f16 : NumberType::bf16;
}

void check_finite(const Weights& weights, Device& device, const Progress& progress) {
  const Architecture& model = weights.architecture();
  Stage stage(progress, "Checking weights", model.parameters());
  for (const WeightId id : model.weights()) {
    if (!std::isfinite(peak(weights.load(device, id)))) {
      throw Error(
          "the model's weight '{}' holds a NaN or an infinity; download the model again, or use an earlier checkpoint",
          name_of(id));
    }
    stage.advance(model.shape(id).size());
  }
  stage.finish();
}

}  // namespace headwise
