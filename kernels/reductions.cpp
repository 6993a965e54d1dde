#include "kernels/reductions.h"

#include <algorithm>
#include <numeric>

#include "kernels/bodies/kernel.h"

namespace headwise {
namespace {

using Term = ColumnSumsKernel::Term;

// A tree of fixed shape, so that the sum is parallel and has one order.
Tensor sum_columns(const Tensor& matrix, const Tensor& row_weights, Term term) {
  constexpr int64_t kSlab = 64;
  expect(!row_weights || row_weights.size() == matrix.rows(), "a weight for each row");
  const Tensor sums(matrix.device(), ceil_div(matrix.rows(), kSlab), matrix.columns());
  sums.device().run({ColumnSumsKernel{matrix.view(), row_weights.view(), sums.view(), kSlab, term}},
                    sums.rows() * ceil_div(matrix.columns(), ColumnSumsKernel::kStrip));
  return sums.rows() == 1 ? sums : sum_columns(sums, {}, Term::plain);
}

}  // namespace

Tensor row_squares(const Tensor& matrix, const Tensor& column_weights) {
  expect(!column_weights || column_weights.size() == matrix.columns(), "a weight for each column");
  Tensor sums(matrix.device(), 1, matrix.rows());
  sums.device().run({RowSquaresKernel{matrix.view(), column_weights.view(), sums.view()}}, matrix.rows());
  return sums;
}

Tensor column_squares(const Tensor& matrix, const Tensor& row_weights) {
  return sum_columns(matrix, row_weights, Term::square);
}

Tensor column_sums(const Tensor& matrix, const Tensor& row_weights) {
  return sum_columns(matrix, row_weights, Term::plain);
}

Tensor column_magnitudes(const Tensor& matrix) { return sum_columns(matrix, {}, Term::magnitude); }

double sum_of_squares(const Tensor& matrix) {
  const std::vector<float> rows = row_squares(matrix).download();
  return std::accumulate(rows.begin(), rows.end(), 0.0);
}

Tensor row_peaks(const Tensor& matrix) {
  Tensor peaks(matrix.device(), 1, matrix.rows());
  peaks.device().run({RowPeaksKernel{matrix.view(), peaks.view()}}, matrix.rows());
  return peaks;
}

float peak(const Tensor& matrix) { return std::ranges::max(row_peaks(matrix).download()); }

}  // namespace headwise
