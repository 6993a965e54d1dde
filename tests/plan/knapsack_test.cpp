#include "core/plan/knapsack.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <span>

namespace headwise {
namespace {

using Units = std::vector<std::vector<Knapsack::Option>>;

double brute_force(std::span<const std::vector<Knapsack::Option>> units, int64_t budget) {
  double best = std::numeric_limits<double>::infinity();
  if (budget < 0) return best;
  if (units.empty()) return 0;
  for (const auto& option : units[0]) {
    best = std::min(best, option.cost + brute_force(units.subspan(1), budget - option.bytes));
  }
  return best;
}

Knapsack::Option total_of(const Units& units, const std::vector<int>& choice) {
  Knapsack::Option total{0, 0};
  for (size_t unit = 0; unit < units.size(); ++unit) {
    total.bytes += units[unit][choice[unit]].bytes;
    total.cost += units[unit][choice[unit]].cost;
  }
  return total;
}

TEST(Knapsack, EqualsBruteForceOnSmallCases) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    Units units(1 + random() % 6);
    for (auto& options : units) {
      options.resize(1 + random() % 5);
      for (auto& option : options)
        option = {static_cast<int64_t>(1 + random() % 30), static_cast<double>(random() % 50)};
    }
    const Knapsack knapsack(units);
    const int64_t budget = knapsack.least_bytes() + static_cast<int64_t>(random() % 60);
    const Knapsack::Option total = total_of(units, knapsack.solve(budget));
    ASSERT_LE(total.bytes, budget) << trial;
    ASSERT_EQ(total.cost, brute_force(units, budget)) << trial;
  }
}

// The embedding of a small model is such a unit: to afford its next format, dozens of others must give way.
TEST(Knapsack, TakesALargeStepAtTheCostOfManySmallOnes) {
  Units units(300, {{10, 1.01}, {11, 0}});
  units.push_back({{100, 200}, {300, 0}});
  const Knapsack knapsack(units);
  const std::vector<int> choice = knapsack.solve(knapsack.least_bytes() + 450);
  EXPECT_EQ(choice.back(), 1);
  EXPECT_NEAR(total_of(units, choice).cost, 50 * 1.01, 1e-9);
}

}  // namespace
}  // namespace headwise
