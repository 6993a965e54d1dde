#include "core/round/plain.h"

#include "tests/support/devices.h"

namespace headwise {
namespace {

class PlainRounding : public DeviceTest {
 protected:
  static double error_of(const Tensor& weights, int bits, int64_t group) {
    return relative_error(weights, round_to_nearest(weights, bits, group).values);
  }
};
ON_EVERY_DEVICE(PlainRounding);

TEST_P(PlainRounding, GivesTheWorkedExamples) {
  struct Example {
    std::vector<float> group;
    int bits;
    double scale;
    std::vector<int> codes;
    double error;
  };
  for (const Example& example :
       {Example{{0.32, -0.10, 0.04, -0.70}, 4, 0.0999756, {3, -1, 0, -7}, 0.058},
        Example{{0.32, -0.10, 0.04, -0.70}, 3, 0.2332764, {1, 0, 0, -3}, 0.178},
        Example{{0.50, -0.20, 0.07, -0.90}, 3, 0.3000488, {2, -1, 0, -3}, 0.150},
        Example{{0.5, 1.5, 2.5, 3}, 3, 1, {0, 2, 2, 3}, 0.206}, Example{{0, 0, 0, 0}, 4, 0, {0, 0, 0, 0}, 0}}) {
    const Tensor weights = Tensor::upload(device(), example.group);
    const PlainRows rounded = round_to_nearest(weights, example.bits, 4);
    const float scale = rounded.scales.download()[0];
    EXPECT_NEAR(scale, example.scale, 1e-7);
    for (size_t i = 0; i < 4; ++i) EXPECT_EQ(rounded.values.download()[i], scale * example.codes[i]);
    EXPECT_NEAR(relative_error(weights, rounded.values), example.error, 0.0005);
  }
}

TEST_P(PlainRounding, GroupsContainAnOutlier) {
  const Tensor weights = normal(256, 1024, NumberType::f32, 0.02);
  EXPECT_NEAR(error_of(weights, 8, 128), 0.006, 0.001);
  EXPECT_NEAR(error_of(weights, 4, 128), 0.118, 0.002);
  EXPECT_NEAR(error_of(weights, 3, 128), 0.275, 0.003);
  EXPECT_NEAR(error_of(weights.reshaped(1, weights.size()), 4, weights.size()), 0.20, 0.025);

  Values values(weights);
  values(100, 100) = 1;
  const Tensor spiked = upload(values);
  EXPECT_NEAR(error_of(spiked, 4, 128), 0.119, 0.002);
  EXPECT_NEAR(error_of(spiked.reshaped(1, spiked.size()), 4, spiked.size()), 0.995, 0.003);
}

TEST(PlainGroups, DivideTheRow) {
  EXPECT_EQ(plain_group_size(4096), 128);
  EXPECT_EQ(plain_group_size(576), 64);
  EXPECT_EQ(plain_group_size(96), 32);
  EXPECT_EQ(plain_group_size(576, 192), 192);
  EXPECT_TRUE(fails_with("do not divide", [] { plain_group_size(576, 128); }));
}

}  // namespace
}  // namespace headwise
