#include "kernels/products.h"

#include <algorithm>
#include <cmath>

#include "kernels/elementwise.h"
#include "kernels/reductions.h"

namespace headwise {

Operand transposed(Operand operand) {
  operand.is_transposed = !operand.is_transposed;
  return operand;
}

void multiply(const Operand& left, const Operand& right, const Operand& result, ProductOptions options) {
  const auto plain = [](const Operand& x) { return Product::Operand{x.tensor.view(), x.is_transposed, x.step}; };
  const Product job{plain(left), plain(right), plain(result), options.batches, options.accumulate};
  expect(job.left.columns() == job.right.rows() && job.left.rows() == job.result.rows() &&
             job.right.columns() == job.result.columns() && !result.is_transposed,
         "factors whose shapes fit");
  expect(left.tensor.type() == right.tensor.type() && left.tensor.type() != NumberType::f16 &&
             (result.tensor.type() == NumberType::f32 || result.tensor.type() == left.tensor.type()),
         "factors that are both f32 or both bf16");
  if (result.tensor.size() > 0) result.tensor.device().multiply(job);
}

Tensor product(const Operand& left, const Operand& right) {
  Tensor result(left.tensor.device(), left.is_transposed ? left.tensor.columns() : left.tensor.rows(),
                right.is_transposed ? right.tensor.rows() : right.tensor.columns());
  multiply(left, right, result);
  return result;
}

void add_gram(const Tensor& rows, const Tensor& sum) {
  // No library has a symmetric product in bf16. Strips that stop at the diagonal save most of what one would.
  const int64_t width = rows.columns();
  const int64_t strip = std::max<int64_t>(192, ceil_div(width, 8 * 64) * 64);
  for (int64_t first = 0; first < width; first += strip) {
    const int64_t count = std::min(strip, width - first);
    multiply(transposed(rows.slice_columns(first, count)), rows.slice_columns(0, first + count),
             sum.slice_rows(first, count).slice_columns(0, first + count), {.accumulate = true});
  }
}

bool invert_cholesky(const Tensor& matrix) {
  expect(matrix.rows() == matrix.columns() && matrix.type() == NumberType::f32, "a square f32 matrix");
  if (!matrix.device().invert_cholesky(matrix.view())) return false;
  clear_upper_triangle(matrix);
  // The libraries need not notice a NaN.
  return std::isfinite(peak(matrix));
}

}  // namespace headwise
