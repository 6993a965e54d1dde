#pragma once

#include "core/profile/cost_model.h"

namespace headwise {

// Widens the columns whose errors cost most for their size, so that they get a finer share of their group's grid.
// There is a factor for each of the feeder's outputs.
std::vector<float> balancing_factors(CostModel& costs, const BalancePoint& point, int layer, Device& device);

// A layer's neurons from the costliest to the cheapest, so that each slab holds neurons that deserve the same width.
std::vector<int32_t> neurons_by_cost(CostModel& costs, int layer, Device& device);

}  // namespace headwise
