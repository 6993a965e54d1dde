#pragma once

#include "core/profile/costs.h"
#include "core/profile/heads.h"

// What rounding one head alone does to the model's output: its rows of Q, its columns of O, and the K and V that it
// reads. Heads that share that K and V go on reading the exact ones.
namespace headwise {

Fragility predicted_effect(const Architecture& model, const Costs& costs, int layer, int head);

// Sets each head's measured_kl, and then tells `on_measured`. The heads come in order of layer.
void measure_head_effects(CostModel& costs, std::span<HeadProfile* const> heads, const Windows& unseen,
                          const Compute& compute, const Progress& progress,
                          const std::function<void(const HeadProfile&)>& on_measured);

// The indices of `count` of `total` heads, drawn at random. A larger sample includes a smaller one.
std::vector<size_t> random_heads(size_t total, size_t count, uint32_t seed);

}  // namespace headwise
