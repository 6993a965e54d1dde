#include "kernels/layers.h"

#include <cmath>
#include <numbers>

#include "kernels/elementwise.h"
#include "tests/support/devices.h"

namespace headwise {
namespace {

class Layers : public DeviceTest {};
ON_EVERY_DEVICE(Layers);

TEST_P(Layers, NormsMatchTheirDefinitions) {
  const Tensor input = normal(5, 77);
  const Values x(input);
  for (const bool centred : {false, true}) {
    const Norm norm{normal(1, 77), normal(1, 77), 0.01F, centred};
    const Values gains(norm.gains), biases(norm.biases);
    Values expected(5, 77);
    for (int64_t r = 0; r < 5; ++r) {
      double mean = 0;
      double variance = 0;
      for (int64_t c = 0; centred && c < 77; ++c) mean += x(r, c) / 77;
      for (int64_t c = 0; c < 77; ++c) variance += std::pow(x(r, c) - mean, 2) / 77;
      for (int64_t c = 0; c < 77; ++c) {
        expected(r, c) = (x(r, c) - mean) / std::sqrt(variance + 0.01) * gains(0, c) + biases(0, c);
      }
    }
    for (const NumberType type : types()) {
      EXPECT_TRUE(is_close(Values(normalized(input, norm, type)), expected, tolerance_of(type)));
    }
  }
}

TEST_P(Layers, NormGradientsMatchFiniteDifferences) {
  for (const bool centred : {false, true}) {
    const Norm norm{normal(1, 45), normal(1, 45), 0.01F, centred};
    const Tensor input = normal(3, 45), incoming = normal(3, 45), direction = normal(3, 45), before = normal(3, 45);
    const Tensor gradient = copied(before);
    add_norm_gradient(input, norm, incoming, gradient);
    const auto loss = [&](const Tensor& x) { return dot(Values(normalized(x, norm, x.type())), Values(incoming)); };
    EXPECT_NEAR(dot(Values(gradient), Values(direction)) - dot(Values(before), Values(direction)),
                slope(loss, input, direction, 0.01), 0.01);
  }
}

TEST_P(Layers, ActivationsMatchTheirDefinitions) {
  for (const NumberType type : types()) {
    const Tensor input = normal(4, 90, type, 3);
    const Values x(input);
    Values gelu(4, 90);
    Values swiglu(4, 45);
    for (int64_t r = 0; r < 4; ++r) {
      for (int64_t c = 0; c < 90; ++c) {
        const double v = x(r, c);
        gelu(r, c) = v / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (v + 0.044715 * v * v * v)));
        if (c < 45) swiglu(r, c) = v / (1 + std::exp(-v)) * x(r, 45 + c);
      }
    }
    EXPECT_TRUE(is_close(Values(activated(input, Activation::gelu_tanh, false)), gelu, tolerance_of(type)));
    EXPECT_TRUE(is_close(Values(activated(input, Activation::silu, true)), swiglu, tolerance_of(type)));
  }
}

TEST_P(Layers, ActivationGradientsMatchFiniteDifferences) {
  for (const Activation activation : {Activation::silu, Activation::gelu_tanh}) {
    for (const bool gated : {false, true}) {
      const Tensor input = normal(3, 70), incoming = normal(3, gated ? 35 : 70), direction = normal(3, 70);
      const Values gradient(activation_gradient(input, activation, incoming));
      const auto loss = [&](const Tensor& x) { return dot(Values(activated(x, activation, gated)), Values(incoming)); };
      EXPECT_NEAR(dot(gradient, Values(direction)), slope(loss, input, direction, 0.01), 0.01);
      const Tensor coarse =
          activation_gradient(converted(input, NumberType::bf16), activation, converted(incoming, NumberType::bf16));
      EXPECT_TRUE(is_close(Values(coarse), gradient, tolerance_of(NumberType::bf16)));
    }
  }
}

}  // namespace
}  // namespace headwise
