#pragma once

#include "kernels/tensor.h"

// Results and weights are f32 vectors. Weights are optional.
namespace headwise {

Tensor row_squares(const Tensor& matrix, const Tensor& column_weights = {});
Tensor column_squares(const Tensor& matrix, const Tensor& row_weights = {});
Tensor column_sums(const Tensor& matrix, const Tensor& row_weights = {});
Tensor column_magnitudes(const Tensor& matrix);
double sum_of_squares(const Tensor& matrix);

// The largest magnitude in each row, or in the whole matrix. A NaN counts as infinite.
Tensor row_peaks(const Tensor& matrix);
float peak(const Tensor& matrix);

}  // namespace headwise
