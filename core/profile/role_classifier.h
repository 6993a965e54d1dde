#pragma once

#include <span>
#include <vector>

#include "core/base/json.h"
#include "core/profile/roles.h"

namespace headwise {

struct RoleExample {
  HeadFeatures features;
  Role role;
};

// Multinomial logistic regression from a head's features to its role.
class RoleClassifier {
 public:
  // From resources/roles.json, which `./run fit-roles` writes.
  static RoleClassifier bundled();
  // Every role weighs the same, however many examples it has.
  static RoleClassifier fit(std::span<const RoleExample> examples);

  RoleProbabilities probabilities(const HeadFeatures& features) const;
  Json to_json() const;

 private:
  // For each input, its weight in each role's score.
  std::vector<RoleProbabilities> weights_;
};

}  // namespace headwise
