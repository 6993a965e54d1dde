#pragma once

#include <span>
#include <vector>

namespace headwise {

// The upper one, of an even count.
float median(std::vector<float> values);

// Spearman's coefficient, with tied values sharing their mean rank. Zero if either side is constant.
double rank_correlation(std::span<const double> first, std::span<const double> second);

}  // namespace headwise
