#pragma once

#include "kernels/bodies/team.h"

namespace headwise {

struct RowSquaresKernel {
  View matrix, column_weights, sums;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t row, Team team) const {
    const float* weights = column_weights.row();
    matrix.with_row(row, [&](const auto* in) {
      const auto square = [&](int64_t i) { return load(in[i]) * load(in[i]); };
      const float sum = weights != nullptr ? team.sum(matrix.columns, [&](int64_t i) { return square(i) * weights[i]; })
                                           : team.sum(matrix.columns, square);
      team.once([&] { sums.row()[row] = sum; });
    });
  }
};

// A NaN counts as infinite.
struct RowPeaksKernel {
  View matrix, peaks;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t row, Team team) const {
    matrix.with_stored_row(row, [&](const auto* in) {
      const float peak = team.max(matrix.columns, [&](int64_t i) {
        return std::bit_cast<float>(lesser(std::bit_cast<uint32_t>(load(in[i])) & 0x7fffffffU, 0x7f800000U));
      });
      team.once([&] { peaks.row()[row] = peak; });
    });
  }
};

// Sums each slab of rows into one row of `sums`. A task is one strip of columns in one slab.
struct ColumnSumsKernel {
  static constexpr int64_t kStrip = 512;

  View matrix, row_weights, sums;
  int64_t slab;
  enum class Term { plain, magnitude, square } term;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t task, Team team) const {
    const int64_t strips = ceil_div(matrix.columns, kStrip);
    const int64_t first_row = task / strips * slab;
    const int64_t first = task % strips * kStrip;
    const int64_t count = lesser(first + kStrip, matrix.columns) - first;
    float* out = sums.row(task / strips) + first;
    team.each(count, [&](int64_t i) { out[i] = 0; });
    for (int64_t row = first_row; row < lesser(first_row + slab, matrix.rows); ++row) {
      const float weight = row_weights.present() ? row_weights.row()[row] : 1;
      matrix.with_row(row, [&](const auto* in) {
        if (term == Term::square) {
          team.each(count, [&](int64_t i) { out[i] += weight * load(in[first + i]) * load(in[first + i]); });
        } else if (term == Term::magnitude) {
          team.each(count, [&](int64_t i) { out[i] += weight * fabsf(load(in[first + i])); });
        } else {
          team.each(count, [&](int64_t i) { out[i] += weight * load(in[first + i]); });
        }
      });
    }
  }
};

}  // namespace headwise
