#pragma once

#include "kernels/bodies/team.h"

namespace headwise {

struct Moments {
  float mean;
  float inverse_deviation;
};

// RMS norm is layer norm that is not `centred`.
struct NormRule {
  float epsilon;
  bool centred;

  template <class Team>
  HEADWISE_SHARED Moments moments(const float* x, int64_t width, Team team) const {
    const float mean = centred ? team.sum(width, [&](int64_t i) { return x[i]; }) / width : 0;
    const float variance = team.sum(width, [&](int64_t i) { return (x[i] - mean) * (x[i] - mean); }) / width;
    return {mean, 1 / sqrtf(variance + epsilon)};
  }
};

struct NormKernel {
  View input, gains, biases, output;
  NormRule rule;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t row, Team team) const {
    const float* x = input.row(row);
    const float* gain = gains.row();
    const float* bias = biases.row();
    const Moments moments = rule.moments(x, input.columns, team);
    output.with_row(row, [&](auto* y) {
      team.each(input.columns,
                [&](int64_t i) { store(y[i], (x[i] - moments.mean) * moments.inverse_deviation * gain[i] + bias[i]); });
    });
  }
};

// Adds to the input's gradient, as the residual stream needs.
struct NormBackwardKernel {
  View input, gains, output_gradient, input_gradient;
  NormRule rule;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t row, Team team) const {
    const int64_t width = input.columns;
    const float* x = input.row(row);
    const float* gain = gains.row();
    const float* dy = output_gradient.row(row);
    float* dx = input_gradient.row(row);
    const Moments moments = rule.moments(x, width, team);
    const auto normal = [&](int64_t i) { return (x[i] - moments.mean) * moments.inverse_deviation; };
    const float shift = rule.centred ? team.sum(width, [&](int64_t i) { return dy[i] * gain[i]; }) / width : 0;
    const float along = team.sum(width, [&](int64_t i) { return dy[i] * gain[i] * normal(i); }) / width;
    team.each(width,
              [&](int64_t i) { dx[i] += moments.inverse_deviation * (dy[i] * gain[i] - shift - normal(i) * along); });
  }
};

// x * sigmoid(linear * x + cubic * x^3), which covers SiLU and the tanh form of GELU.
struct ActivationRule {
  float linear;
  float cubic;

  HEADWISE_SHARED float opening(float x) const { return sigmoid(x * (linear + cubic * x * x)); }
  HEADWISE_SHARED float slope(float x, float open) const {
    return open + x * open * (1 - open) * (linear + 3 * cubic * x * x);
  }
};

// An input twice as wide as the output is gated: its second half multiplies the activation of its first.
struct ActivateKernel {
  View input, output;
  ActivationRule rule;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t row, Team team) const {
    const int64_t width = output.columns;
    output.with_row(row, [&](auto* y) {
      const auto* x = input.row_like(y, row);
      const auto active = [&](int64_t i) { return load(x[i]) * rule.opening(load(x[i])); };
      if (input.columns == width) {
        team.each(width, [&](int64_t i) { store(y[i], active(i)); });
      } else {
        team.each(width, [&](int64_t i) { store(y[i], active(i) * load(x[width + i])); });
      }
    });
  }
};

struct ActivateBackwardKernel {
  View input, output_gradient, input_gradient;
  ActivationRule rule;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t row, Team team) const {
    const int64_t width = output_gradient.columns;
    input_gradient.with_row(row, [&](auto* dx) {
      const auto* x = input.row_like(dx, row);
      const auto* dy = output_gradient.row_like(dx, row);
      if (input.columns == width) {
        team.each(width,
                  [&](int64_t i) { store(dx[i], load(dy[i]) * rule.slope(load(x[i]), rule.opening(load(x[i])))); });
        return;
      }
      team.each(width, [&](int64_t i) {
        const float gate = load(x[i]);
        const float open = rule.opening(gate);
        const float incoming = load(dy[i]);
        store(dx[i], incoming * load(x[width + i]) * rule.slope(gate, open));
        store(dx[width + i], incoming * gate * open);
      });
    });
  }
};

}  // namespace headwise
