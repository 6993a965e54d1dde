#pragma once

#include <optional>

#include "kernels/rounding.h"

// Plain rounding (rtn): each weight goes to the nearest level, under one fp16 scale for each group along a row.
namespace headwise {

// The size that was asked for, which must divide the row, or else the largest of 128, 64 and 32 that does.
int64_t plain_group_size(int64_t columns, std::optional<int64_t> asked = std::nullopt);

int64_t plain_bytes(int64_t rows, int64_t columns, int bits, int64_t group);

// RMS(rounded - weights) / RMS(weights)
double relative_error(const Tensor& weights, const Tensor& rounded);

}  // namespace headwise
