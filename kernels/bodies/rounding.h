#pragma once

#include <type_traits>

#include "kernels/grids/native.h"

namespace headwise {

template <class Team>
HEADWISE_SHARED Extent extent_of(const float* weights, int64_t count, Team team) {
  return {.low = -team.max(count, [&](int64_t i) { return -weights[i]; }),
          .high = team.max(count, [&](int64_t i) { return weights[i]; })};
}

// Rounds a panel of columns with error feedback. Each lane rounds a group under its own candidate scale, feedback
// included, and the least loss wins. The panel's weights are replaced by minus their errors e, ready for the product
// that carries them to later panels.
template <class Grid>
struct FeedbackKernel {
  View panel;
  View factor;   // The panel's square of U.
  View columns;  // Where each of the panel's columns lies in the results.
  View widths;   // On the native grid: of each row's groups. There, `groups` holds a Scale and there are no `levels`.
  View levels, groups, values, losses;

  static constexpr bool kIsNative = std::is_base_of_v<NativeLevels, Grid>;

  HEADWISE_SHARED Grid grid_of(int64_t row, int64_t group) const {
    if constexpr (kIsNative) {
      return Grid(widths.row(row)[group]);
    } else {
      return {};
    }
  }

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t row, Team team) const {
    float* weights = panel.row(row);
    for (int64_t start = 0; start < panel.columns; start += Grid::kBlock) {
      const Scale block = block_scale(weights + start, team);
      for (int64_t first = start; first < start + Grid::kBlock; first += Grid::kGroup) {
        round_group(row, first, block, team);
        feed_forward(weights, first, team);
      }
    }
  }

  template <class Team>
  HEADWISE_SHARED static Scale block_scale(const float* weights, Team team) {
    Scale widest{};
    if constexpr (Grid::kBlock > Grid::kGroup) {
      for (int first = 0; first < Grid::kBlock; first += Grid::kGroup) {
        const Scale needed = Grid::needs(extent_of(weights + first, Grid::kGroup, team));
        if (fabsf(needed.step) > fabsf(widest.step)) widest.step = needed.step;
        widest.base = greater(widest.base, needed.base);
      }
    }
    return {storable_half(widest.step), storable_half(widest.base)};
  }

  template <class Team>
  HEADWISE_SHARED void round_group(int64_t row, int64_t first, Scale block, Team team) const {
    using Floats = typename Team::template PerLane<float>;
    float* weights = panel.row(row) + first;
    const float* u = factor.row(first) + first;
    const Extent extent = extent_of(weights, Grid::kGroup, team);
    const int32_t* column = columns.row<int32_t>() + first;
    const int64_t group = column[0] / Grid::kGroup;
    const Grid grid = grid_of(row, group);

    Floats step, base, stored_step, stored_base, inverse_step, loss, level[Grid::kGroup], error[Grid::kGroup];
    team.lanes([&](int lane) {
      const GroupScale scale = grid.propose(lane, extent, block);
      step[lane] = scale.real.step;
      base[lane] = scale.real.base;
      stored_step[lane] = scale.stored.step;
      stored_base[lane] = scale.stored.base;
      inverse_step[lane] = quotient_or_zero(1, scale.real.step);
      loss[lane] = 0;
    });
    HEADWISE_UNROLL
    for (int j = 0; j < Grid::kGroup; ++j) {
      const float precision = 1 / u[j * factor.stride + j];
      team.lanes([&](int lane) {
        float target = weights[j];
        HEADWISE_UNROLL
        for (int i = 0; i < j; ++i) target -= error[i][lane] * u[i * factor.stride + j];
        const float nearest = grid.nearest((target - base[lane]) * inverse_step[lane]);
        const float e = (target - (step[lane] * nearest + base[lane])) * precision;
        level[j][lane] = nearest;
        error[j][lane] = e;
        loss[lane] += e * e;
      });
    }

    const int best = team.argmin(loss);
    team.only(best, [&] {
      if constexpr (kIsNative) {
        reinterpret_cast<Scale*>(groups.row(row))[group] = {step[best], base[best]};
      } else {
        reinterpret_cast<GroupScale*>(groups.row(row))[group] = {
            .real = {step[best], base[best]}, .stored = {stored_step[best], stored_base[best]}, .block = block};
      }
      losses.row()[row] += loss[best];
      HEADWISE_UNROLL
      for (int j = 0; j < Grid::kGroup; ++j) {
        weights[j] = -error[j][best];
        if constexpr (!kIsNative) levels.row<int8_t>(row)[column[j]] = static_cast<int8_t>(level[j][best]);
        values.row(row)[column[j]] = step[best] * level[j][best] + base[best];
      }
    });
  }

  template <class Team>
  HEADWISE_SHARED void feed_forward(float* weights, int64_t first, Team team) const {
    const int64_t next = first + Grid::kGroup;
    const float* u = factor.row(first) + next;
    team.each(panel.columns - next, [&](int64_t k) {
      float change = 0;
      HEADWISE_UNROLL
      for (int i = 0; i < Grid::kGroup; ++i) change += weights[first + i] * u[i * factor.stride + k];
      weights[next + k] += change;
    });
  }
};

template <class Grid>
struct PackKernel {
  View levels, groups, blocks;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t row, Team team) const {
    const auto* scales = reinterpret_cast<const GroupScale*>(groups.row(row));
    team.each(levels.columns / Grid::kBlock, [&](int64_t block) {
      Grid::pack(levels.row<int8_t>(row) + block * Grid::kBlock, scales + block * (Grid::kBlock / Grid::kGroup),
                 {blocks.row<uint8_t>(row) + block * Grid::kBytes});
    });
  }
};

// Round to nearest on levels from -top to top, under one fp16 scale for each group.
struct PlainRoundingKernel {
  View weights, values, scales;
  int64_t group;
  float top;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t row, Team team) const {
    for (int64_t index = 0; index < scales.columns; ++index) {
      const float* in = weights.row(row) + index * group;
      float* out = values.row(row) + index * group;
      const float scale = storable_half(team.max(group, [&](int64_t i) { return fabsf(in[i]); }) / top);
      team.each(group, [&](int64_t i) { out[i] = scale * clamped(rintf(quotient_or_zero(in[i], scale)), -top, top); });
      team.once([&] { scales.row(row)[index] = scale; });
    }
  }
};

}  // namespace headwise
