#pragma once

#include <memory>
#include <span>

#include "core/base/progress.h"
#include "core/model/architecture.h"
#include "core/model/matrix.h"

namespace headwise {

// A model's numbers, brought to a device one weight at a time.
class Weights {
 public:
  virtual ~Weights() = default;

  virtual const Architecture& architecture() const = 0;
  // In any floating type, with the shape that the architecture gives, and heads in Hugging Face's order.
  virtual Tensor load(Device& device, WeightId id) const = 0;
  // The stack of `ids`, ready for inputs of the given type.
  virtual std::unique_ptr<Matrix> load_matrix(Device& device, std::span<const WeightId> ids, NumberType type) const;
  // A matrix whose rows are looked up, in as little memory as it is stored in.
  virtual std::unique_ptr<Matrix> load_table(Device& device, WeightId id) const;
};

// F16 is finer, and llama.cpp runs it more exactly; BF16 is for weights that F16 cannot reach.
NumberType sixteen_bit_type(std::span<const Tensor> weights);

// Refuses weights that hold a NaN or an infinity.
void check_finite(const Weights& weights, Device& device, const Progress& progress);

}  // namespace headwise
