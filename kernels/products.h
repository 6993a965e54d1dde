#pragma once

#include "kernels/tensor.h"

namespace headwise {

// One side of a product: a matrix, or the first of a batch of matrices that lie `step` elements apart.
struct Operand {
  Operand(Tensor first, int64_t batch_step = 0) : tensor(std::move(first)), step(batch_step) {}

  Tensor tensor;
  int64_t step;
  bool is_transposed = false;
};

Operand transposed(Operand operand);

struct ProductOptions {
  bool accumulate = false;
  int64_t batches = 1;
};

void multiply(const Operand& left, const Operand& right, const Operand& result, ProductOptions options = {});

// The same into a new f32 tensor.
Tensor product(const Operand& left, const Operand& right);

// Adds rows' * rows to the lower triangle of `sum`, and leaves the rest of it undefined.
void add_gram(const Tensor& rows, const Tensor& sum);

// The inverse of the lower Cholesky factor, in place. Returns false if the matrix is not positive definite.
bool invert_cholesky(const Tensor& matrix);

}  // namespace headwise
