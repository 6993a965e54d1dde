#include "core/plan/width_program.h"

#include <algorithm>

namespace headwise {

WidthProgram::WidthProgram(std::vector<Class> classes) : classes_(std::move(classes)) {
  for (const Class& heads : classes_) full_budget_ += heads.weight * (kMost - kLeast);
  std::vector<double> least_cost(full_budget_ + 1);
  for (const Class& heads : classes_) {
    std::vector<uint8_t>& steps = steps_.emplace_back(least_cost.size());
    // Downward, so that the smaller budgets still hold the earlier classes' costs.
    for (int64_t budget = full_budget_; budget >= 0; --budget) {
      double best = least_cost[budget] + heads.costs[0];
      for (uint8_t step = 1; step <= kMost - kLeast && step * heads.weight <= budget; ++step) {
        const double cost = least_cost[budget - step * heads.weight] + heads.costs[step];
        if (cost < best) steps[budget] = step;
        best = std::min(best, cost);
      }
      least_cost[budget] = best;
    }
  }
}

std::vector<int> WidthProgram::solve(int64_t budget) const {
  budget = std::min(budget, full_budget_);
  std::vector<int> halves(classes_.size());
  for (size_t index = classes_.size(); index-- > 0;) {
    halves[index] = kLeast + steps_[index][budget];
    budget -= steps_[index][budget] * classes_[index].weight;
  }
  return halves;
}

}  // namespace headwise
