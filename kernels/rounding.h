#pragma once

#include "kernels/grids/grid.h"
#include "kernels/tensor.h"

namespace headwise {

// The order in which columns are rounded, and the upper triangular U whose U'U inverts the Hessian in that order.
// The order must keep each of the grid's groups and blocks together.
struct FeedbackFactor {
  Tensor order;
  Tensor upper;
};

struct RoundedRows {
  Tensor values;  // What the blocks decode to.
  Tensor blocks;  // Bytes in ggml's layout.
  Tensor losses;  // For each row, E H E' under the factored Hessian.
};

RoundedRows round_with_feedback(const Tensor& weights, const FeedbackFactor& factor, const Grid& grid);

struct PlainRows {
  Tensor values;
  Tensor scales;
};

PlainRows round_to_nearest(const Tensor& weights, int bits, int64_t group);

}  // namespace headwise
