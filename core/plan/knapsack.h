#pragma once

#include <cstdint>
#include <vector>

namespace headwise {

// Chooses one option for each unit, for the least total cost within a budget of bytes.
class Knapsack {
 public:
  struct Option {
    int64_t bytes;
    double cost;
  };

  explicit Knapsack(std::vector<std::vector<Option>> units);

  int64_t least_bytes() const { return least_bytes_; }
  // The index of each unit's option. The budget must be at least least_bytes(). The search is exact unless it runs
  // past a few milliseconds' worth of steps; then it returns the best found, which is within one step of the optimum.
  std::vector<int> solve(int64_t budget) const;

 private:
  // A move between neighbours on a unit's convex hull.
  struct Step {
    int unit;
    int from;
    int to;
    int64_t bytes;
    double gain;
  };

  struct Pin {
    int unit;
    int option;
  };

  struct Attempt {
    std::vector<int> choice;
    double cost;
    double bound;      // No choice with these pins costs less.
    int blocked_unit;  // The unit whose step was the first not to fit, or -1.
  };

  void add_steps(int unit);
  Attempt fill_greedily(int64_t budget, const std::vector<Pin>& pins) const;

  std::vector<std::vector<Option>> units_;
  std::vector<std::vector<int>> efficient_;  // Each unit's options that no other beats, by rising size.
  std::vector<Step> steps_;                  // By falling gain for each byte.
  int64_t least_bytes_ = 0;
};

}  // namespace headwise
