#include "core/profile/roles.h"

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
  throw Error("'{}' is not a role; use positional, induction, retrieval, semantic or residual", name);
}

Role role_by_rules(const HeadFeatures& features) {
  // Induction comes first, because such heads rest on the first token for most of an ordinary text.
  if (features.induction > 0.4) return Role::induction;
  if (features.first_token > 0.75 || features.entropy > 0.97) return Role::residual;
  if (features.fixed_offset > 0.25 * (1 - features.first_token) && features.position_correlation > 0.85) {
    return Role::positional;
  }
  return features.entropy > 0.6 && features.variation < 0.65 ? Role::semantic : Role::retrieval;
}

bool is_global(const HeadFeatures& features) { return features.far > 0.1; }

}  // namespace headwise
