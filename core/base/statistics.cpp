#include "core/base/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headwise {
namespace {

// Centred on zero.
std::vector<double> ranks(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  std::vector<double> result;
  for (const double value : values) {
    const auto ties = std::ranges::equal_range(sorted, value);
    result.push_back(((ties.begin() - sorted.begin()) - (sorted.end() - ties.end())) / 2.0);
  }
  return result;
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

float median(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

double rank_correlation(std::span<const double> first, std::span<const double> second) {
  const std::vector<double> a = ranks(first);
  const std::vector<double> b = ranks(second);
  const double size = std::sqrt(dot(a, a) * dot(b, b));
  return size > 0 ? dot(a, b) / size : 0;
}

}  // namespace headwise
