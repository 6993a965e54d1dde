#pragma once

#include "kernels/grids/scales.h"

// ggml's types with sixteen levels that crowd toward zero.
namespace headwise {

struct NonlinearLevels {
  static constexpr float kLow = -127;
  static constexpr float kHigh = 113;
  static constexpr int kCount = 16;

  HEADWISE_SHARED static constexpr float level(int code) {
    constexpr float kLevels[kCount] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
    return kLevels[code];
  }

  // A binary search that unrolls into selects between constants.
  template <int First = 0, int Count = kCount>
  HEADWISE_SHARED static float nearest(float x) {
    if constexpr (Count == 1) {
      constexpr float kLevel = level(First);
      return kLevel;
    } else {
      constexpr int kMiddle = First + Count / 2;
      constexpr float kBoundary = (level(kMiddle - 1) + level(kMiddle)) / 2;
      const float below = nearest<First, Count / 2>(x);
      const float above = nearest<kMiddle, Count / 2>(x);
      return x < kBoundary ? below : above;
    }
  }

  HEADWISE_SHARED static void pack_group(const int8_t* levels, ByteWriter& out) {
    out.fields<4>(16, [&](int i, int f) {
      int code = 0;
      HEADWISE_UNROLL
      for (int next = 1; next < kCount; ++next) code += levels[i + 16 * f] >= static_cast<int>(level(next)) ? 1 : 0;
      return code;
    });
  }
};

// IQ4_NL.
struct SmallNonlinear : SymmetricScales<NonlinearLevels, 32> {
  static constexpr int kBytes = 18;

  HEADWISE_SHARED static void pack(const int8_t* levels, const GroupScale* groups, ByteWriter out) {
    out.half(groups->stored.step);
    pack_group(levels, out);
  }
};

// IQ4_XS.
struct SuperNonlinear : SymmetricScales<NonlinearLevels, 32, 32> {
  static constexpr int kBytes = 136;

  HEADWISE_SHARED static void pack(const int8_t* levels, const GroupScale* groups, ByteWriter out) {
    const auto step = [&](int group) { return static_cast<int>(groups[group].stored.step) + 32; };
    out.half(groups->block.step);
    out.fields<2>(2, [&](int i, int f) { return step(4 * i + f) >> 4; });
    out.fields<4>(4, [&](int i, int f) { return step(2 * i + f); });
    for (int run = 0; run < 256; run += 32) pack_group(levels + run, out);
  }
};

}  // namespace headwise
