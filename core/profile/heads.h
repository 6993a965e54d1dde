#pragma once

#include "core/network/forward.h"
#include "core/profile/roles.h"

namespace headwise {

constexpr std::array kFragilityBits{2, 3, 4, 5, 6};

struct HeadProfile {
  int layer = 0;
  int head = 0;
  Role role = Role::residual;
  HeadFeatures features;
  // For each of kFragilityBits: the KL that plain rounding of Q and K causes in the head's attention, over the size
  // of its mean output.
  std::array<double, kFragilityBits.size()> qfs{};
};

// Watches every head on `windows`, and on repeated random tokens. They come in order of layer, then head.
std::vector<HeadProfile> profile_heads(const Weights& weights, const Windows& windows, uint32_t seed,
                                       const Compute& compute, const Progress& progress);

}  // namespace headwise
