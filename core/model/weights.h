#pragma once

#include <memory>
#include <span>

#include "core/base/progress.h"
#include "core/model/architecture.h"
#include "kernels/tensor.h"

namespace headwise {

// What the network may do with a weight matrix, however it is held.
class Matrix {
 public:
  virtual ~Matrix() = default;

  // outputs = inputs * W', with a row for each token.
  virtual void apply(const Tensor& inputs, const Tensor& outputs, bool accumulate) const = 0;
  // input_gradient = output_gradient * W.
  virtual void apply_backward(const Tensor& output_gradient, const Tensor& input_gradient) const = 0;
};

// A model's numbers, brought to a device one weight at a time.
class Weights {
 public:
  virtual ~Weights() = default;

  virtual const Architecture& architecture() const = 0;
  // In any floating type, with the shape that the architecture gives, and heads in Hugging Face's order.
  virtual Tensor load(Device& device, WeightId id) const = 0;
  // The stack of `ids`, ready for inputs of the given type.
  virtual std::unique_ptr<Matrix> load_matrix(Device& device, std::span<const WeightId> ids, NumberType type) const;
};

// Refuses weights that hold a NaN or an infinity.
void check_finite(const Weights& weights, Device& device, const Progress& progress);

}  // namespace headwise
