#include "core/profile/roles.h"

#include <algorithm>

#include "kernels/error.h"

namespace headwise {

std::string_view name_of(Role role) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"positional", "induction", "retrieval", "semantic", "residual"});
  return kNames.at(static_cast<size_t>(role));
}

Role role_named(std::string_view name) {
  for (const Role role : kRoles) {
    if (name_of(role) == name) return role;
  }
  throw Error("'{:.40}' is not a role; use positional, induction, retrieval, semantic or residual", name);
}

Role likeliest(const RoleProbabilities& probabilities) {
  return kRoles[std::ranges::max_element(probabilities) - probabilities.begin()];
}

bool is_global(const HeadFeatures& features) { return features.far > 0.1 || features.needle > 0.1; }

}  // namespace headwise
