#include "core/base/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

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

std::vector<double> centred(std::span<const double> values) {
  std::vector<double> result(values.begin(), values.end());
  const double mean = mean_of(values);
  for (double& value : result) value -= mean;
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

std::vector<float> inverses_of(std::span<const float> values) {
  std::vector<float> inverses(values.size());
  std::ranges::transform(values, inverses.begin(), [](float value) { return 1 / value; });
  return inverses;
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / std::ssize(values);
}

double deviation_of(std::span<const double> values) {
  const std::vector<double> offsets = centred(values);
  return std::sqrt(dot(offsets, offsets) / (std::ssize(values) - 1));
}

double correlation(std::span<const double> first, std::span<const double> second) {
  const std::vector<double> a = centred(first);
  const std::vector<double> b = centred(second);
  const double size = std::sqrt(dot(a, a) * dot(b, b));
  return size > 0 ? dot(a, b) / size : 0;
}

double rank_correlation(std::span<const double> first, std::span<const double> second) {
  return correlation(ranks(first), ranks(second));
}

Estimate bootstrap(size_t count, const std::function<double(const std::vector<size_t>&)>& statistic) {
  constexpr int kResamples = 1000;
  std::vector<size_t> sample(count);
  std::iota(sample.begin(), sample.end(), 0);
  const double value = statistic(sample);
  std::mt19937 random(0);
  std::vector<double> values;
  for (int resample = 0; resample < kResamples; ++resample) {
    for (size_t& index : sample) index = random() % count;
    if (const double drawn = statistic(sample); !std::isnan(drawn)) values.push_back(drawn);
  }
  if (values.empty()) return {value, value, value};
  std::ranges::sort(values);
  return {value, values[values.size() / 20], values[values.size() - 1 - values.size() / 20]};
}

}  // namespace headwise
