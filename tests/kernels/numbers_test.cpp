#include "kernels/numbers.h"

#include <ggml.h>

#include <limits>

#include "tests/support/devices.h"
#include "tests/support/guarded_device.h"

namespace headwise {
namespace {

TEST(Numbers, EveryHalfLoadsAsInGgml) {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const float ours = load(Half{static_cast<uint16_t>(bits)});
    const float theirs = ggml_fp16_to_fp32(bits);
    ASSERT_TRUE(ours == theirs || (std::isnan(ours) && std::isnan(theirs))) << bits;
  }
}

TEST(Numbers, StoresRoundAsInGgml) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300'000; ++trial) {
    // Clearing low bits makes ties common.
    const auto x = std::bit_cast<float>(static_cast<uint32_t>(random()) >> trial % 16 << trial % 16);
    if (std::isnan(x)) continue;
    Half half{};
    Bf16 brain{};
    store(half, x);
    store(brain, x);
    ASSERT_EQ(half.bits, ggml_fp32_to_fp16(x)) << x;
    ASSERT_EQ(brain.bits, ggml_fp32_to_bf16(x).bits) << x;
  }
}

TEST(Numbers, NanSurvivesSixteenBits) {
  Half half{};
  Bf16 brain{};
  store(half, std::bit_cast<float>(0x7fffffffU));
  store(brain, std::bit_cast<float>(0x7fffffffU));
  EXPECT_TRUE(std::isnan(load(half)));
  EXPECT_TRUE(std::isnan(load(brain)));
}

TEST(Numbers, ExponentialIsAccurateAndSaturates) {
  for (int step = -8600; step < 8600; ++step) {
    const float x = step / 100.F;
    ASSERT_NEAR(exponential(x) / std::exp(static_cast<double>(x)), 1, 3e-7) << x;
  }
  EXPECT_LT(exponential(-kHuge), 1e-37);
  EXPECT_TRUE(std::isfinite(exponential(std::numeric_limits<float>::infinity())));
}

TEST(GuardedDeviceDeathTest, StopsTheHostFromTouchingItsMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto device = make_guarded_device();
  const Tensor tensor = Tensor::zeros(*device, 1, 1);
  EXPECT_DEATH(*tensor.view().row<volatile float>() = 1, "");
}

}  // namespace
}  // namespace headwise
