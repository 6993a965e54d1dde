#include "kernels/elementwise.h"

#include <cmath>

#include "kernels/reductions.h"
#include "tests/support/devices.h"

namespace headwise {
namespace {

class Elementwise : public DeviceTest {};
ON_EVERY_DEVICE(Elementwise);

TEST_P(Elementwise, ScalesASliceBetweenEveryPairOfTypes) {
  const Tensor rows = normal(1, 5);
  const Tensor columns = normal(1, 71);
  for (const NumberType from : {NumberType::f32, NumberType::bf16, NumberType::f16}) {
    const Tensor whole = normal(7, 90, from);
    const Values source(whole);
    Values expected(5, 71);
    for (int64_t r = 0; r < 5; ++r) {
      const Values across(columns);
      const double factor = Values(rows)(0, r);
      for (int64_t c = 0; c < 71; ++c) expected(r, c) = source(r + 1, c + 3) * factor * across(0, c);
    }
    for (const NumberType to : {NumberType::f32, NumberType::bf16, NumberType::f16}) {
      const Tensor result = scaled(whole.slice_rows(1, 5).slice_columns(3, 71), {rows, columns}, to);
      EXPECT_TRUE(is_close(Values(result), expected, tolerance_of(to)));
    }
  }
}

TEST_P(Elementwise, TransposesAndGathers) {
  const Tensor matrix = normal(37, 45, NumberType::f16);
  const Values source(matrix);
  const std::vector<int32_t> rows{36, 0, 0, 7};
  const std::vector<int32_t> columns{44, 2, 9};
  const Values turned(transposed_copy(matrix));
  const Values picked(gathered(matrix, {Tensor::upload(device(), rows), Tensor::upload(device(), columns)}));
  for (int64_t r = 0; r < 37; ++r) {
    for (int64_t c = 0; c < 45; ++c) ASSERT_EQ(turned(c, r), source(r, c));
  }
  for (int64_t r = 0; r < 4; ++r) {
    for (int64_t c = 0; c < 3; ++c) ASSERT_EQ(picked(r, c), source(rows[r], columns[c]));
  }
}

TEST_P(Elementwise, AddsRepeatedRows) {
  for (const NumberType type : types()) {
    const Tensor sum = normal(6, 40, type);
    const Tensor term = normal(3, 40);
    Values expected(sum);
    const Values added(term);
    for (size_t i = 0; i < expected.data.size(); ++i) expected.data[i] += added.data[i % added.data.size()];
    add(sum, term);
    EXPECT_TRUE(is_close(Values(sum), expected, tolerance_of(type)));
  }
}

TEST_P(Elementwise, FillsTheUpperTriangle) {
  const Tensor mirrored = normal(41, 41);
  const Tensor cleared = copied(mirrored);
  const Values source(mirrored);
  mirror_lower_triangle(mirrored);
  clear_upper_triangle(cleared);
  const Values symmetric(mirrored);
  const Values lower(cleared);
  for (int64_t r = 0; r < 41; ++r) {
    for (int64_t c = 0; c < 41; ++c) {
      ASSERT_EQ(symmetric(r, c), source(std::max(r, c), std::min(r, c)));
      ASSERT_EQ(lower(r, c), c <= r ? source(r, c) : 0);
    }
  }
}

TEST_P(Elementwise, ReducesRowsAndColumns) {
  for (const NumberType type : types()) {
    const Tensor matrix = normal(150, 531, type);
    const Tensor by_row = normal(1, 150);
    const Tensor by_column = normal(1, 531);
    const Values x(matrix), row_weights(by_row), column_weights(by_column);
    Values across(1, 150), peaks(1, 150), down(1, 531), sums(1, 531);
    for (int64_t r = 0; r < 150; ++r) {
      for (int64_t c = 0; c < 531; ++c) {
        across(0, r) += x(r, c) * x(r, c) * column_weights(0, c);
        peaks(0, r) = std::max(peaks(0, r), std::abs(x(r, c)));
        down(0, c) += x(r, c) * x(r, c) * row_weights(0, r);
        sums(0, c) += x(r, c);
      }
    }
    EXPECT_TRUE(is_close(Values(row_squares(matrix, by_column)), across, 1e-5));
    EXPECT_TRUE(is_close(Values(row_peaks(matrix)), peaks, 0));
    EXPECT_TRUE(is_close(Values(column_squares(matrix, by_row)), down, 1e-5));
    EXPECT_TRUE(is_close(Values(column_sums(matrix)), sums, 1e-5));
  }
}

TEST_P(Elementwise, PeakSeesANan) {
  Values values(3, 50);
  values(1, 17) = std::nan("");
  EXPECT_TRUE(std::isinf(peak(upload(values, NumberType::bf16))));
}

}  // namespace
}  // namespace headwise
