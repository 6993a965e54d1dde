#include "core/profile/heads.h"

#include <numeric>

#include "core/profile/role_classifier.h"
#include "core/profile/role_labels.h"
#include "tests/support/constructed_model.h"
#include "tests/support/models.h"

namespace headwise {
namespace {

class HeadRoles : public DeviceTest {};
ON_EVERY_DEVICE(HeadRoles);

// The classifier's fit used other seeds.
TEST_P(HeadRoles, AreFoundInModelsBuiltToHaveThem) {
  for (const uint32_t seed : {100, 101, 102}) {
    const std::vector<HeadProfile> heads = ConstructedModel(seed).heads(compute());
    ASSERT_EQ(heads.size(), ConstructedModel::kKnownRoles.size());
    for (size_t index = 0; index < heads.size(); ++index) {
      EXPECT_EQ(name_of(heads[index].role), name_of(ConstructedModel::kKnownRoles[index])) << seed << " " << index;
      EXPECT_NEAR(std::accumulate(heads[index].probabilities.begin(), heads[index].probabilities.end(), 0.0), 1, 1e-9);
    }
    EXPECT_GT(heads[0].features.previous_token, 0.95);
    EXPECT_NEAR(heads[0].features.distance, 1, 0.2);
    EXPECT_LT(heads[0].features.variation, 0.01);
    EXPECT_GT(heads[1].features.first_token, 0.8);
    EXPECT_NEAR(heads[2].features.entropy, 1, 1e-4);
    EXPECT_GT(heads[4].features.needle, 0.4);
    EXPECT_LT(heads[0].features.needle, 0.01);
  }
}

TEST_P(HeadRoles, FragilityFallsWithEveryBit) {
  const SourceModel model = open_fixture("llama");
  for (const HeadProfile& head : profile_heads(model.weights, ReferenceLogits("llama").window, 0, compute(), {})) {
    for (size_t i = 1; i < head.qfs.size(); ++i) EXPECT_LT(head.qfs[i], head.qfs[i - 1] / 1.5);
    EXPECT_GT(head.qfs.back(), 0);
  }
}

TEST(RoleClassifier, LearnsARareRoleAsWellAsACommonOne) {
  std::vector<RoleExample> examples(200, {{.entropy = 0.8, .variation = 0.3}, Role::semantic});
  examples.push_back({{.entropy = 0.5, .variation = 0.9}, Role::retrieval});
  const RoleClassifier classifier = RoleClassifier::fit(examples);
  const auto chance = [&](const HeadFeatures& head, Role role) {
    return classifier.probabilities(head)[static_cast<size_t>(role)];
  };
  EXPECT_GT(chance(examples.front().features, Role::semantic), 0.95);
  EXPECT_GT(chance(examples.back().features, Role::retrieval), 0.95);
  EXPECT_NEAR(chance({.entropy = 0.65, .variation = 0.6}, Role::retrieval), 0.5, 0.1);
}

TEST(ShuffledRoles, StayInTheirLayer) {
  std::vector<HeadProfile> heads(12);
  for (int index = 0; index < 12; ++index)
    heads[index] = {index / 4, index % 4, kRoles[index % 4 == 0 ? 4 : index / 4]};
  std::mt19937 random(1);
  std::array<int, 12> landings{};
  for (int draw = 0; draw < 400; ++draw) {
    const std::vector<HeadProfile> shuffled = with_shuffled_roles(heads, random);
    for (size_t index = 0; index < heads.size(); ++index) {
      ASSERT_TRUE(shuffled[index].role == Role::residual || shuffled[index].role == kRoles[index / 4]);
      landings[index] += shuffled[index].role == Role::residual ? 1 : 0;
    }
  }
  for (const int count : landings) EXPECT_NEAR(count, 100, 35);
}

class LabelFiles : public testing::Test {
 protected:
  std::map<std::pair<int, int>, Role> read(std::string_view text) const {
    write_file(folder / "roles.csv", text);
    return read_role_labels(folder / "roles.csv", model.architecture()).roles;
  }

  TemporaryFolder folder;
  SourceModel model = open_fixture("gpt2");
};

TEST_F(LabelFiles, AreReadAsSpreadsheetsSaveThem) {
  const std::map<std::pair<int, int>, Role> expected{{{0, 3}, Role::induction}, {{1, 0}, Role::semantic}};
  for (const char* text :
       {"layer,head,role\n0,3,induction\n1,0,semantic",
        "\xEF\xBB\xBFLayer;Head;Role;Score\r\n0;3;Induction;0,5\r\n;;;\r\n1;0;SEMANTIC;0,1\r\n1;1;;\r\n",
        "role\tlayer\thead\rinduction\t0.0\t3.0\rsemantic\t1\t0\rsemantic\t1\t0\r",
        "\n\"note\", \"layer\", head , role\n\"a \"\"b\"\",\nc\", 0, 3, induction\n,1,0,\"semantic\"\n"}) {
    EXPECT_EQ(read(text), expected) << text;
  }
}

TEST_F(LabelFiles, AreRefusedWithTheLineAtFault) {
  const auto refuses = [&](std::string_view words, std::string_view text) {
    return fails_with(words, [&] { read(text); });
  };
  EXPECT_TRUE(refuses("line 1, there is no column 'layer'", "0,3,induction\n"));
  EXPECT_TRUE(refuses("line 3, the model has no head '4'", "layer,head,role\n\n0,4,induction\n"));
  EXPECT_TRUE(refuses("no layer '0.5'", "layer,head,role\n0.5,1,induction\n"));
  EXPECT_TRUE(refuses("'copying' is not a role", "layer,head,role\n0,1,copying\n"));
  EXPECT_TRUE(refuses("already has another role", "layer,head,role\n0,1,induction\n0,1,semantic\n"));
  EXPECT_TRUE(refuses("never closed", "layer,head,role\n0,1,\"induction\n"));
  EXPECT_TRUE(refuses("labels no head", ""));
}

}  // namespace
}  // namespace headwise
