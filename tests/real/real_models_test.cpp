#include <set>

#include "core/jobs/profile.h"
#include "tests/support/models.h"

namespace headwise {
namespace {

constexpr const char* kSmol = "HuggingFaceTB/SmolLM2-135M-Instruct";
constexpr const char* kGpt2 = "openai-community/gpt2";

class RealModel : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, RealModel, testing::Values(kSmol, kGpt2));

TEST_P(RealModel, GivesTransformersIdsAndLogits) {
  Machine machine({});
  const SourceModel model(locate_model(GetParam(), ModelFiles::weights, {}));
  const ReferenceLogits reference(GetParam());
  EXPECT_EQ(model.tokenizer.encode(reference.text), reference.window.tokens);
  EXPECT_TRUE(is_close(reference.of(model.weights, machine.compute().in_f32()), reference.expected, 2e-5));
}

TEST_P(RealModel, ProbesAreWithinAFactorOfTwoOfThePrediction) {
  Machine machine({});
  const std::vector<Probe> probes = profile_model({.model = GetParam()}, machine, {}).probes;
  EXPECT_GE(probes.size(), 13);
  for (const Probe& probe : probes) {
    EXPECT_GT(probe.measured_kl, probe.predicted_kl / 2) << probe.part << " from layer " << probe.first_layer;
    EXPECT_LT(probe.measured_kl, probe.predicted_kl * 2) << probe.part << " from layer " << probe.first_layer;
  }
}

// The previous-token head is from Wang et al. 2022, and the induction heads from the ARENA course.
TEST(RealGpt2, HasItsPublishedHeads) {
  Machine machine({});
  std::vector<HeadProfile> heads = profile_model({.model = kGpt2, .with_probes = false}, machine, {}).heads;
  std::ranges::sort(heads, std::greater(), [](const HeadProfile& head) { return head.features.previous_token; });
  EXPECT_EQ(std::pair(heads[0].layer, heads[0].head), std::pair(4, 11));
  EXPECT_EQ(heads[0].role, Role::positional);

  std::ranges::sort(heads, std::greater(), [](const HeadProfile& head) { return head.features.induction; });
  std::set<std::pair<int, int>> top;
  for (const HeadProfile& head : std::span(heads).first(5)) {
    top.emplace(head.layer, head.head);
    EXPECT_EQ(head.role, Role::induction);
  }
  EXPECT_EQ(top, (std::set<std::pair<int, int>>{{5, 1}, {5, 5}, {6, 9}, {7, 2}, {7, 10}}));
}

}  // namespace
}  // namespace headwise
