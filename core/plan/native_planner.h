#pragma once

#include "core/plan/plan.h"
#include "core/profile/profile.h"

namespace headwise {

// Gives each unit of a native file a width, around the recipe's pins. It needs no weights. Where the profile lacks what
// the method goes by, the plan is as near to one width as the budget allows, which shows whether the target can be met.
Plan plan_native(const Profile& profile, const Recipe& recipe);

// The same target in bytes, if it is in code bits.
Target without_code_bits(Target target, const Profile& profile);

}  // namespace headwise
