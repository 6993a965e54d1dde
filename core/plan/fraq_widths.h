#pragma once

#include <functional>

#include "core/plan/recipe.h"
#include "core/profile/heads.h"

namespace headwise {

struct FraqWidths {
  std::vector<int> halves;  // Of each head.
  std::map<std::string, double> role_bits;
};

// Whether a file with these half bits for the heads is within its budget.
using HeadsFit = std::function<bool(const std::vector<int>& halves)>;

// The widths that FRAQ gives the heads: the best that fit, which two bits everywhere must.
FraqWidths fraq_widths(std::span<const HeadProfile> heads, const Architecture& model, const FraqOptions& options,
                       const HeadsFit& fits);

}  // namespace headwise
