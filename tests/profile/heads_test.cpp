#include "core/profile/heads.h"

#include <cmath>

#include "core/model/config.h"
#include "tests/support/models.h"

namespace headwise {
namespace {

constexpr int64_t kWords = 64;
constexpr int64_t kLength = 64;
constexpr int64_t kSize = 64;

// A GPT-2 built by hand. Its stream has four slots of 64 channels: the token, the position, the previous token, and
// a constant. Head 0.0 looks one back and copies that token; 0.1 rests on the first token; 0.2 and 0.3 look everywhere
// alike; and 1.0 looks for a position whose previous token is the current one.
class Constructed : public Weights {
 public:
  const Architecture& architecture() const override { return model_; }

  Tensor load(Device& device, WeightId id) const override {
    const Shape shape = model_.shape(id);
    std::vector<float> values(shape.size(), id.is_vector() && !id.bias ? 1 : 0);
    const auto set = [&](int64_t row, int64_t column, float value) { values[row * shape.columns + column] = value; };
    for (int64_t i = 0; !id.bias && i < kSize; ++i) {
      if (id.part == Part::embedding) set(i, kToken + i, 1);
      if (id.part == Part::positions) set(i, kPosition + i, 1), set(i, kConstant, 1);
      if (id == WeightId{Part::query, 0}) set((i + kSize - 1) % kSize, kPosition + i, 1), set(kSize, kConstant, 1);
      if (id == WeightId{Part::key, 0}) set(i, kPosition + i, 1), set(kSize, kPosition, 1);
      if (id == WeightId{Part::value, 0}) set(i, kToken + i, 1);
      if (id == WeightId{Part::output, 0}) set(kPrevious + i, i, 0.1F);
      if (id == WeightId{Part::query, 1}) set(i, kToken + i, 1);
      if (id == WeightId{Part::key, 1}) set(i, kPrevious + i, 2);
    }
    return Tensor::upload(device, values, shape.rows);
  }

 private:
  static constexpr int64_t kToken = 0, kPosition = kSize, kPrevious = 2 * kSize, kConstant = 3 * kSize;

  Architecture model_ = read_architecture(Config({{"model_type", "gpt2"},
                                                  {"vocab_size", kWords},
                                                  {"n_embd", 4 * kSize},
                                                  {"n_head", 4},
                                                  {"n_layer", 2},
                                                  {"n_inner", 32},
                                                  {"n_positions", kLength}},
                                                 "config"));
};

class HeadRoles : public DeviceTest {};
ON_EVERY_DEVICE(HeadRoles);

TEST_P(HeadRoles, AreFoundInAModelBuiltToHaveThem) {
  std::mt19937 random(1);
  Windows text{kLength, std::vector<Token>(4 * kLength)};
  for (Token& token : text.tokens) token = static_cast<Token>(random() % kWords);
  const std::vector<HeadProfile> heads = profile_heads(Constructed(), text, 0, compute(), {});
  ASSERT_EQ(heads.size(), 8);

  EXPECT_EQ(heads[0].role, Role::positional);
  EXPECT_GT(heads[0].features.previous_token, 0.95);
  EXPECT_NEAR(heads[0].features.distance, 1, 0.2);
  EXPECT_LT(heads[0].features.variation, 0.01);
  EXPECT_EQ(heads[1].role, Role::residual);
  EXPECT_GT(heads[1].features.first_token, 0.95);
  EXPECT_EQ(heads[2].role, Role::residual);
  EXPECT_NEAR(heads[2].features.entropy, 1, 1e-4);
  EXPECT_EQ(heads[4].role, Role::induction);
  EXPECT_GT(heads[4].features.variation, 0.3);
}

TEST_P(HeadRoles, FragilityFallsWithEveryBit) {
  const SourceModel model = open_fixture("llama");
  for (const HeadProfile& head : profile_heads(model.weights, ReferenceLogits("llama").window, 0, compute(), {})) {
    for (size_t i = 1; i < head.qfs.size(); ++i) EXPECT_LT(head.qfs[i], head.qfs[i - 1] / 1.5);
    EXPECT_GT(head.qfs.back(), 0);
  }
}

TEST(Roles, DiffuseHeadsAreToldApartByEntropyAndVariation) {
  EXPECT_EQ(role_by_rules({.entropy = 0.85, .variation = 0.9}), Role::retrieval);
  EXPECT_EQ(role_by_rules({.entropy = 0.85}), Role::semantic);
  EXPECT_EQ(role_by_rules({.first_token = 0.6, .entropy = 0.5}), Role::retrieval);
}

}  // namespace
}  // namespace headwise
