#include "core/jobs/compare.h"
#include "tests/support/models.h"

namespace headwise {
namespace {

using enum Verdict;

// Made-up measurements of 12 layers of 12 heads, in which later layers have more positional heads.
class Claims : public testing::Test {
 protected:
  Claims() { model.layers.assign(12, {.heads = 12, .key_heads = 12, .head_size = 64}); }

  void measure(const std::function<double(const HeadProfile&)>& effect, int every = 1) {
    std::normal_distribution<double> noise(0, 0.2);
    heads.clear();
    for (int index = 0; index < 144; ++index) {
      HeadProfile head{index / 12, index % 12};
      head.role = head.head < head.layer ? Role::positional : Role::semantic;
      const double kl = effect(head) * std::exp(noise(random));
      if (index % every == 0) head.measured_kl = kl;
      head.features.output_size = kl;
      for (size_t i = 0; i < head.qfs.size(); ++i) head.qfs[i] = kl / std::pow(4, i);
      heads.push_back(head);
    }
  }

  void add_trial(const std::string& name, double kl, double noise_size = 0.01) {
    std::normal_distribution<double> noise(0, noise_size);
    Trial& trial = trials.emplace_back(Trial{.name = name, .code_bits = 3, .score = {.perplexity = std::exp(3 + kl)}});
    for (int window = 0; window < 16; ++window) {
      const double loss =
          kl * (1 + window % 4) * (1 + (window % 2 == 0 ? noise_size : -noise_size) + noise(random) / 10);
      trial.score.windows.push_back({.surprise = 3 + loss, .reference_surprise = 3, .kl = loss});
    }
  }

  Verdict verdict(std::string_view id) const {
    const std::vector<Claim> claims = judge_claims({model, heads, measured_heads(heads), trials, speeds});
    return std::ranges::find(claims, id, &Claim::id)->verdict;
  }

  std::mt19937 random{1};
  Architecture model;
  std::vector<HeadProfile> heads;
  std::vector<Trial> trials{Trial{.code_bits = 3}};
  std::vector<double> speeds;
};

TEST_F(Claims, AboutRolesHoldWhereRolesSetTheEffect) {
  measure([](const HeadProfile& head) { return head.role == Role::positional ? 30 : 1; }, 5);
  EXPECT_EQ(verdict("2"), holds);
  EXPECT_EQ(verdict("3"), holds);
  EXPECT_EQ(verdict("6"), holds);
  EXPECT_EQ(verdict("4"), does_not_hold);
  EXPECT_EQ(verdict("5"), not_testable);
}

TEST_F(Claims, ConcentrationNeedsAFewHeadsToHoldMostOfTheLoss) {
  measure([](const HeadProfile&) { return 1; });
  EXPECT_EQ(verdict("1"), does_not_hold);
  measure([](const HeadProfile& head) { return head.head == 0 ? 100 : 1; });
  EXPECT_EQ(verdict("1"), holds);
}

TEST_F(Claims, DepthAloneIsNotTakenForRole) {
  for (const int every : {1, 5}) {
    measure([](const HeadProfile& head) { return std::pow(2, head.layer); }, every);
    const RolePrediction prediction = *predict_by_role(heads);
    EXPECT_GT(prediction.chance, 0.05);
    EXPECT_LT(prediction.share.high, 0.5);
  }
}

TEST_F(Claims, AboutMethodsFollowThePairedWindows) {
  measure([](const HeadProfile&) { return 1; }, 1000);
  EXPECT_EQ(verdict("7"), not_testable);
  add_trial("fraq", 0.1);
  add_trial("awq", 0.3);
  add_trial("gptq", 0.1);
  add_trial(ablation::kNoCalibration, 0.11);
  add_trial(ablation::kHandSet, 0.11, 0.3);
  EXPECT_EQ(verdict("7"), does_not_hold);
  EXPECT_EQ(verdict("8a"), holds);
  EXPECT_EQ(verdict("8b"), too_close);
  EXPECT_EQ(verdict("8c"), not_testable);
  speeds = {0.8, 0.82, 0.79};
  EXPECT_EQ(verdict("11"), does_not_hold);
}

TEST_F(Claims, AboutPeoplesLabelsNeedSome) {
  measure([](const HeadProfile&) { return 1; }, 1000);
  EXPECT_EQ(verdict("10"), not_testable);
  for (HeadProfile& head : std::span(heads).first(20)) {
    head.labelled = true;
    head.probabilities[static_cast<size_t>(head.role)] = 1;
  }
  EXPECT_EQ(verdict("10"), holds);
}

class Comparing : public DeviceTest {};
ON_EVERY_DEVICE(Comparing);

TEST_P(Comparing, EachRoleCalibrationLowersItsObjectiveOnUnseenText) {
  write_file(folder() / "roles.csv", "layer,head,role\n0,0,positional\n0,1,induction\n1,0,induction\n1,1,positional\n");
  Machine machine(make_named_device(GetParam()), {.cache_folder = folder() / "cache"});
  for (const std::string& name : tiny_models) {
    const CompareReport report =
        compare_methods({.model = model_fixture(name),
                         .methods = {Method::fraq},
                         .options = {.calibration_tokens = 1024, .roles_file = folder() / "roles.csv"},
                         .windows = 4,
                         .measured_heads = 0},
                        machine, {});
    ASSERT_EQ(report.calibrations.size(), 2);
    for (const CalibrationEffect& effect : report.calibrations)
      EXPECT_LT(effect.objective.value, 1) << name << " " << effect.name;
  }
}

}  // namespace
}  // namespace headwise
