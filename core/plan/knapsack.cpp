#include "core/plan/knapsack.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

namespace headwise {

Knapsack::Knapsack(std::vector<std::vector<Option>> units) : units_(std::move(units)), efficient_(units_.size()) {
  for (int unit = 0; unit < std::ssize(units_); ++unit) {
    const std::vector<Option>& options = units_[unit];
    std::vector<int> order(options.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int i) { return std::pair(options[i].bytes, options[i].cost); });
    for (const int i : order) {
      if (efficient_[unit].empty() || options[i].cost < options[efficient_[unit].back()].cost) {
        efficient_[unit].push_back(i);
      }
    }
    least_bytes_ += options[order.front()].bytes;
    add_steps(unit);
  }
  std::ranges::stable_sort(steps_, std::greater(), [](const Step& step) { return step.gain / step.bytes; });
}

void Knapsack::add_steps(int unit) {
  const std::vector<Option>& options = units_[unit];
  const auto step = [&](int from, int to) {
    return Step{unit, from, to, options[to].bytes - options[from].bytes, options[from].cost - options[to].cost};
  };
  std::vector<Step> hull;
  for (size_t i = 1; i < efficient_[unit].size(); ++i) {
    Step next = step(efficient_[unit][i - 1], efficient_[unit][i]);
    for (; !hull.empty() && hull.back().gain / hull.back().bytes < next.gain / next.bytes; hull.pop_back()) {
      next = step(hull.back().from, next.to);
    }
    hull.push_back(next);
  }
  steps_.insert(steps_.end(), hull.begin(), hull.end());
}

Knapsack::Attempt Knapsack::fill_greedily(int64_t budget, const std::vector<Pin>& pins) const {
  Attempt attempt{.choice = std::vector<int>(units_.size()), .cost = 0, .bound = 0, .blocked_unit = -1};
  std::vector<char> pinned(units_.size());
  std::ranges::transform(efficient_, attempt.choice.begin(), [](const auto& options) { return options.front(); });
  for (const Pin& pin : pins) {
    attempt.choice[pin.unit] = pin.option;
    pinned[pin.unit] = 1;
  }
  for (size_t unit = 0; unit < units_.size(); ++unit) {
    budget -= units_[unit][attempt.choice[unit]].bytes;
    attempt.cost += units_[unit][attempt.choice[unit]].cost;
  }
  if (budget < 0) {
    attempt.cost = std::numeric_limits<double>::infinity();
    return attempt;
  }
  for (const Step& step : steps_) {
    if (pinned[step.unit] != 0 || attempt.choice[step.unit] != step.from) continue;
    if (step.bytes <= budget) {
      budget -= step.bytes;
      attempt.cost -= step.gain;
      attempt.choice[step.unit] = step.to;
    } else if (attempt.blocked_unit < 0) {
      attempt.blocked_unit = step.unit;
      attempt.bound = attempt.cost - step.gain * budget / step.bytes;
    }
  }
  return attempt;
}

// Greed is optimal up to the first step that does not fit. So branch on that unit, most promising branch first.
std::vector<int> Knapsack::solve(int64_t budget) const {
  constexpr int64_t kStepsToVisit = 1'000'000;
  int64_t attempts_left = std::max<int64_t>(kStepsToVisit / std::max<int64_t>(steps_.size() + units_.size(), 1), 32);
  Attempt best = fill_greedily(budget, {});
  std::multimap<double, std::pair<int, std::vector<Pin>>> open;
  if (best.blocked_unit >= 0) open.insert({best.bound, {best.blocked_unit, {}}});
  while (!open.empty() && open.begin()->first < best.cost && attempts_left > 0) {
    auto [unit, pins] = std::move(open.extract(open.begin()).mapped());
    pins.push_back({unit, 0});
    for (const int option : efficient_[unit]) {
      pins.back().option = option;
      Attempt attempt = fill_greedily(budget, pins);
      --attempts_left;
      if (attempt.blocked_unit >= 0) open.insert({attempt.bound, {attempt.blocked_unit, pins}});
      if (attempt.cost < best.cost) best = std::move(attempt);
    }
  }
  return best.choice;
}

}  // namespace headwise
