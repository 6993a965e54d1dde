#pragma once

#include "kernels/bodies/team.h"
#include "kernels/head_layout.h"

namespace headwise {

// Moves one token's heads between its row of `joined` and their rows of `split`, turning each by RoPE on the way
// out and back again on the way in. A row of `rotation` is a position's cosines, then its sines.
struct MoveHeadsKernel {
  View joined, split, rotation;
  HeadLayout layout;
  bool joining;
  int64_t first_position;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t token, Team team) const {
    const int64_t size = split.columns;
    const int64_t first = layout.row(first_position + token, 0, 0);
    const float* angles = rotation.row((first_position + token) % layout.length);
    joined.with_row(token, [&](auto* head) {
      split.with_row(first, [&](auto* vectors) {
        for (int64_t key_head = 0; key_head < layout.key_heads; ++key_head) {
          for (int64_t member = 0; member < layout.members; ++member, head += size) {
            auto* vector = vectors + (key_head * layout.length * layout.members + member) * split.stride;
            if (joining) {
              turn(vector, head, angles, -1, team);
            } else {
              turn(head, vector, angles, 1, team);
            }
          }
        }
      });
    });
  }

  template <class From, class To, class Team>
  HEADWISE_SHARED void turn(const From* in, To* out, const float* angles, float direction, Team team) const {
    const int64_t pairs = rotation.columns / 2;
    team.each(pairs, [&](int64_t i) {
      const float u = load(in[i]);
      const float v = load(in[pairs + i]);
      const float sine = direction * angles[pairs + i];
      store(out[i], u * angles[i] - v * sine);
      store(out[pairs + i], v * angles[i] + u * sine);
    });
    team.each(split.columns - 2 * pairs, [&](int64_t i) { store(out[2 * pairs + i], load(in[2 * pairs + i])); });
  }
};

// The keys that one query may see. Loops run on to a whole number of lanes and mask the rest, which spares the CPU
// a scalar tail in every row.
struct VisibleKeys {
  int32_t count;
  int64_t padded;

  HEADWISE_SHARED VisibleKeys(int64_t position, int64_t columns)
      : count(static_cast<int32_t>(position + 1)), padded(lesser(ceil_div(position + 1, kLanes) * kLanes, columns)) {}
  HEADWISE_SHARED float mask(int64_t key, float seen, float hidden) const {
    return static_cast<int32_t>(key) < count ? seen : hidden;
  }
};

// Causal softmax over a tile of queries that starts at `first_position`. It overwrites the scores.
struct SoftmaxKernel {
  View scores, probabilities;
  HeadLayout tile;
  int64_t first_position;
  float scale;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t row, Team team) const {
    const VisibleKeys keys(first_position + tile.position(row), scores.columns);
    float* score = scores.row(row);
    const float top = team.max(keys.padded, [&](int64_t i) { return keys.mask(i, score[i], -kHuge); });
    const float share = 1 / team.sum(keys.padded, [&](int64_t i) {
      const float exponent = (score[i] - top) * scale;
      // Weights this small would only turn into slow subnormal numbers.
      return score[i] = keys.mask(i, exponent < -40 ? 0 : exponential(exponent), 0);
    });
    probabilities.with_row(row, [&](auto* out) {
      team.each(keys.padded, [&](int64_t i) { store(out[i], score[i] * share); });
      team.each(scores.columns - keys.padded, [&](int64_t i) { store(out[keys.padded + i], 0); });
    });
  }
};

// Replaces the probabilities by the gradient of the scores.
struct SoftmaxBackwardKernel {
  View probabilities, probability_gradient;
  float scale;

  template <class Team>
  HEADWISE_SHARED void operator()(int64_t row, Team team) const {
    const float* incoming = probability_gradient.row(row);
    probabilities.with_row(row, [&](auto* p) {
      const float mean = team.sum(probabilities.columns, [&](int64_t i) { return load(p[i]) * incoming[i]; });
      team.each(probabilities.columns, [&](int64_t i) { store(p[i], load(p[i]) * (incoming[i] - mean) * scale); });
    });
  }
};

}  // namespace headwise
