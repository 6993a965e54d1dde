#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace headwise {

// FRAQ's dynamic program: one width for each class of heads, in half bits from 2 to 6, for the least total cost within
// a budget. A class spends its weight for each half bit above the least.
class WidthProgram {
 public:
  static constexpr int kLeast = 4;
  static constexpr int kMost = 12;

  struct Class {
    int64_t weight = 0;
    std::array<double, kMost - kLeast + 1> costs{};
  };

  explicit WidthProgram(std::vector<Class> classes);

  // The budget that allows the widest everywhere.
  int64_t full_budget() const { return full_budget_; }
  // Each class's half bits.
  std::vector<int> solve(int64_t budget) const;

 private:
  std::vector<Class> classes_;
  int64_t full_budget_ = 0;
  // The best step for each class, given a budget for it and the classes before it.
  std::vector<std::vector<uint8_t>> steps_;
};

}  // namespace headwise
