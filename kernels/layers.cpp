#include "kernels/layers.h"

#include "kernels/bodies/kernel.h"

namespace headwise {
namespace {

ActivationRule rule_of(Activation activation) {
  constexpr float kTwiceRootOfTwoOverPi = 1.59576912F;
  if (activation == Activation::silu) return {.linear = 1, .cubic = 0};
  return {.linear = kTwiceRootOfTwoOverPi, .cubic = kTwiceRootOfTwoOverPi * 0.044715F};
}

}  // namespace

Tensor normalized(const Tensor& input, const Norm& norm, NumberType type) {
  expect(input.type() == NumberType::f32 && norm.gains.size() == input.columns(), "an f32 input as wide as its norm");
  Tensor output(input.device(), input.rows(), input.columns(), type);
  input.device().run(
      {NormKernel{input.view(), norm.gains.view(), norm.biases.view(), output.view(), {norm.epsilon, norm.centred}}},
      input.rows());
  return output;
}

void add_norm_gradient(const Tensor& input, const Norm& norm, const Tensor& output_gradient,
                       const Tensor& input_gradient) {
  expect(output_gradient.type() == NumberType::f32 && input_gradient.type() == NumberType::f32, "f32 gradients");
  const NormRule rule{norm.epsilon, norm.centred};
  input.device().run(
      {NormBackwardKernel{input.view(), norm.gains.view(), output_gradient.view(), input_gradient.view(), rule}},
      input.rows());
}

Tensor activated(const Tensor& input, Activation activation, bool gated) {
  Tensor output(input.device(), input.rows(), input.columns() / (gated ? 2 : 1), input.type());
  input.device().run({ActivateKernel{input.view(), output.view(), rule_of(activation)}}, input.rows());
  return output;
}

Tensor activation_gradient(const Tensor& input, Activation activation, const Tensor& output_gradient) {
  expect(input.type() == output_gradient.type(), "a gradient of the input's type");
  Tensor gradient(input.device(), input.rows(), input.columns(), input.type());
  input.device().run(
      {ActivateBackwardKernel{input.view(), output_gradient.view(), gradient.view(), rule_of(activation)}},
      input.rows());
  return gradient;
}

}  // namespace headwise
