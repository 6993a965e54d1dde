#pragma once

#include "kernels/tensor.h"

namespace headwise {

struct Norm {
  Tensor gains;
  Tensor biases;
  float epsilon = 0;
  bool centred = false;  // Layer norm if set, else RMS norm.
};

Tensor normalized(const Tensor& input, const Norm& norm, NumberType type);
// All three tensors are f32.
void add_norm_gradient(const Tensor& input, const Norm& norm, const Tensor& output_gradient,
                       const Tensor& input_gradient);

enum class Activation { silu, gelu_tanh };

// A gated input holds the gate's columns, then as many that the activated gate multiplies.
Tensor activated(const Tensor& input, Activation activation, bool gated);
Tensor activation_gradient(const Tensor& input, Activation activation, const Tensor& output_gradient);

}  // namespace headwise
