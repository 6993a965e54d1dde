#include "core/round/plain.h"

#include <cmath>
#include <numeric>

#include "kernels/error.h"

namespace headwise {

int64_t plain_group_size(int64_t columns, std::optional<int64_t> asked) {
  if (asked) {
    if (*asked > 0 && columns % *asked == 0) return *asked;
    throw Error("groups of {} do not divide rows of {} weights; choose a size that does", *asked, columns);
  }
  // Where not even 32 divides the row, the whole row is one group.
  const int64_t common = std::gcd<int64_t>(columns, 128);
  return common >= 32 ? common : columns;
}

int64_t plain_bytes(int64_t rows, int64_t columns, int bits, int64_t group) {
  return rows * (ceil_div(columns * bits, 8) + columns / group * size_of(NumberType::f16));
}

double relative_error(const Tensor& weights, const Tensor& rounded) {
  const std::vector<float> before = weights.download();
  const std::vector<float> after = rounded.download();
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    error += std::pow(after[i] - before[i], 2);
    size += std::pow(before[i], 2);
  }
  return size > 0 ? std::sqrt(error / size) : 0;
}

}  // namespace headwise
