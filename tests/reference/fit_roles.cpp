// Refits the role classifier: ./run fit-roles [MODEL... [--test MODEL...]]
// It learns from heads that the rules below label beyond doubt, and from constructed ones. The models after --test are
// left out of the fit, and show how far it carries.

#include <algorithm>
#include <iostream>

#include "core/jobs/machine.h"
#include "core/profile/profiler.h"
#include "core/profile/role_classifier.h"
#include "tests/support/constructed_model.h"

namespace headwise {
namespace {

// The rules leave wide gaps between the roles. Heads in a gap get no label, and the classifier draws the line.
std::optional<Role> role_beyond_doubt(const HeadFeatures& head) {
  // Induction comes first, because such heads rest on the first token for most of an ordinary text.
  if (head.induction > 0.5) return Role::induction;
  if (head.induction > 0.2) return std::nullopt;
  if (head.first_token > 0.85 || head.entropy > 0.97) return Role::residual;
  if (head.first_token > 0.7) return std::nullopt;
  const double at_one_offset = head.fixed_offset / (1 - head.first_token);
  if (at_one_offset > 0.35 && head.position_correlation > 0.85) return Role::positional;
  if (at_one_offset > 0.2) return std::nullopt;
  if (head.entropy > 0.65 && head.entropy < 0.93 && head.variation < 0.55) return Role::semantic;
  if (head.entropy < 0.7 && head.variation > 0.7) return Role::retrieval;
  return std::nullopt;
}

std::vector<RoleExample> labelled_heads(const std::string& name, Machine& machine) {
  const SourceModel model(locate_model(name, ModelFiles::weights, {}));
  Profiler profiler(model, {}, machine.cache_folder(), machine.compute(), {});
  profiler.add_heads();
  std::vector<RoleExample> examples;
  for (const HeadProfile& head : profiler.profile().heads) {
    if (const auto role = role_beyond_doubt(head.features)) examples.push_back({head.features, *role});
  }
  return examples;
}

void report(const std::string& what, const RoleClassifier& classifier, std::span<const RoleExample> examples) {
  const auto agrees = [&](const RoleExample& head) {
    return likeliest(classifier.probabilities(head.features)) == head.role;
  };
  std::cout << std::format("{}: agrees on {} of {} labelled heads (", what, std::ranges::count_if(examples, agrees),
                           examples.size());
  for (const Role role : kRoles) {
    std::cout << std::format("{} {}{}", std::ranges::count(examples, role, &RoleExample::role), name_of(role),
                             role == kRoles.back() ? ")\n" : ", ");
  }
}

void refit(const Path& output, std::vector<std::string> models) {
  constexpr uint32_t kConstructedModels = 8;
  if (models.empty()) models = {"HuggingFaceTB/SmolLM2-135M-Instruct", "--test", "openai-community/gpt2"};
  const auto tests = std::ranges::find(models, "--test");
  Machine machine({});
  std::vector<RoleExample> examples;
  for (uint32_t seed = 0; seed < kConstructedModels; ++seed) {
    const std::vector<HeadProfile> heads = ConstructedModel(seed).heads(machine.compute().in_f32());
    for (size_t i = 0; i < heads.size(); ++i) examples.push_back({heads[i].features, ConstructedModel::kKnownRoles[i]});
  }
  std::for_each(models.begin(), tests, [&](const std::string& name) {
    std::ranges::copy(labelled_heads(name, machine), std::back_inserter(examples));
  });

  const RoleClassifier classifier = RoleClassifier::fit(examples);
  Json json = classifier.to_json();
  json["labels"] = "rule-made, and constructed heads";
  json["fitted_on"] = std::vector(models.begin(), tests);
  write_file(output, dump_json(json, 1) + '\n');
  report("The fit", classifier, examples);
  std::for_each(std::ranges::next(tests, 1, models.end()), models.end(), [&](const std::string& name) {
    report(name + ", left out", classifier, labelled_heads(name, machine));
  });
}

}  // namespace
}  // namespace headwise

int main(int argc, char** argv) try {
  headwise::expect(argc > 1, "the file to write");
  headwise::refit(argv[1], {argv + 2, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
