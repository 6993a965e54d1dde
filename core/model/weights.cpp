#include "core/model/weights.h"

#include <cmath>

#include "kernels/elementwise.h"
#include "kernels/products.h"
#include "kernels/reductions.h"

namespace headwise {
namespace {

class DenseMatrix : public Matrix {
 public:
  explicit DenseMatrix(Tensor weights) : weights_(std::move(weights)) {}

  void apply(const Tensor& inputs, const Tensor& outputs, bool accumulate) const override {
    multiply(inputs, transposed(weights_), outputs, {.accumulate = accumulate});
  }
  void apply_backward(const Tensor& output_gradient, const Tensor& input_gradient) const override {
    multiply(output_gradient, weights_, input_gradient);
  }

 private:
  Tensor weights_;
};

}  // namespace

std::unique_ptr<Matrix> Weights::load_matrix(Device& device, std::span<const WeightId> ids, NumberType type) const {
  if (ids.size() == 1) return std::make_unique<DenseMatrix>(converted(load(device, ids[0]), type));
  int64_t rows = 0;
  for (const WeightId id : ids) rows += architecture().shape(id).rows;
  const Tensor stack(device, rows, architecture().shape(ids[0]).columns, type);
  int64_t first = 0;
  for (const WeightId id : ids) {
    const Tensor part = load(device, id);
    copy(part, stack.slice_rows(first, part.rows()));
    first += part.rows();
  }
  return std::make_unique<DenseMatrix>(stack);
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
