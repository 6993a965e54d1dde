#pragma once

#include "core/base/statistics.h"
#include "core/profile/heads.h"

// Statistics of heads whose effect on the output was measured.
namespace headwise {

using HeadSample = std::vector<const HeadProfile*>;

// Fewer heads than this give no correlation worth stating.
constexpr size_t kFewestInASample = 8;

HeadSample measured_heads(std::span<const HeadProfile> heads);

// A bootstrap over the heads.
Estimate over_heads(const HeadSample& heads, const std::function<double(const HeadSample&)>& statistic);

// How well each of the two scores of fragility ranks the heads by their measured effect.
struct FragilityRanking {
  int64_t heads = 0;
  Estimate predicted_kl;
  Estimate qfs;
};

FragilityRanking rank_fragility(const HeadSample& heads);

struct RolePrediction {
  // The share of the variance in the effects' logarithms that depth leaves and role then explains, corrected for the
  // freedom that the roles add.
  Estimate share;
  // How often roles that are shuffled within each layer explain as much.
  double chance = 1;
};

// Nothing if too few heads, or heads of only one role, were measured.
std::optional<RolePrediction> predict_by_role(std::span<const HeadProfile> heads);

}  // namespace headwise
