#pragma once

#include <functional>
#include <span>
#include <vector>

namespace headwise {

// The upper one, of an even count.
float median(std::vector<float> values);

std::vector<float> inverses_of(std::span<const float> values);

// NaN if there are none.
double mean_of(std::span<const double> values);
double deviation_of(std::span<const double> values);

// Pearson's coefficient. Zero if either side is constant.
double correlation(std::span<const double> first, std::span<const double> second);

// Spearman's coefficient, with tied values sharing their mean rank. Zero if either side is constant.
double rank_correlation(std::span<const double> first, std::span<const double> second);

// A value with its 90% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// `statistic` takes the indices of a sample of `count` items. A resample for which it gives NaN is left out.
Estimate bootstrap(size_t count, const std::function<double(const std::vector<size_t>&)>& statistic);

}  // namespace headwise
