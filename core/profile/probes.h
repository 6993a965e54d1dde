#pragma once

#include "core/profile/costs.h"

namespace headwise {

// A test of the cost model: one kind of matrix is rounded in one band of layers, and the rest are left alone.
struct Probe {
  std::string part;
  int first_layer = kOutsideBlocks;
  int last_layer = kOutsideBlocks;
  std::string format;
  double predicted_kl = 0;
  double measured_kl = 0;
};

// Every kind of matrix, in the earlier and in the later half of the layers.
std::vector<Probe> run_probes(CostModel& costs, const Curves& curves, const Windows& unseen, const Compute& compute,
                              const Progress& progress);

}  // namespace headwise
