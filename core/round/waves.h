#pragma once

#include <functional>
#include <span>

#include "kernels/rounding.h"

namespace headwise {

// Rounds some of a matrix's rows, whose places in it are `indices`.
using RowRounding = std::function<RoundedRows(const Tensor& rows, const Tensor& indices)>;

// For a covariance of gradients. One random draw for each token overstates its correlations.
constexpr float kGradientDamping = 0.4F;

// Error feedback between rows as well as columns. Rows go in waves, the most sensitive first, and each wave's error is
// handed to the rows still to come. `covariance` says what errors in two outputs cost together, and `error_sizes` are
// in proportion to the error that each row is expected to get. The result has no losses.
RoundedRows round_in_waves(const Tensor& weights, const Tensor& covariance, float damping,
                           std::span<const float> error_sizes, const RowRounding& round);

// The error sizes of rows that are rounded alike, or else at the native `widths`.
std::vector<float> expected_error_sizes(const Tensor& weights, const Tensor& widths = {});

}  // namespace headwise
