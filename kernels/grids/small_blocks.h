#pragma once

#include "kernels/grids/scales.h"

// ggml's types with evenly spaced levels in blocks of 32.
namespace headwise {

template <int Bits>
HEADWISE_SHARED void pack_small_codes(const int8_t* levels, int zero, ByteWriter& out) {
  if constexpr (Bits == 5) out.fields<1>(4, [&](int i, int f) { return (levels[8 * i + f] + zero) >> 4; });
  out.fields<4>(16, [&](int i, int f) { return levels[i + 16 * f] + zero; });
}

// Q4_0 and Q5_0.
template <int Bits>
struct SmallSymmetric : SymmetricScales<EvenLevels<-(1 << (Bits - 1)), (1 << (Bits - 1)) - 1>, 32> {
  static constexpr int kBytes = 2 + 4 * Bits;

  HEADWISE_SHARED static void pack(const int8_t* levels, const GroupScale* groups, ByteWriter out) {
    out.half(groups->stored.step);
    pack_small_codes<Bits>(levels, 1 << (Bits - 1), out);
  }
};

// Q4_1 and Q5_1.
template <int Bits>
struct SmallAffine : AffineScales<(1 << Bits) - 1> {
  static constexpr int kBytes = 4 + 4 * Bits;

  HEADWISE_SHARED static void pack(const int8_t* levels, const GroupScale* groups, ByteWriter out) {
    out.half(groups->stored.step);
    out.half(groups->stored.base);
    pack_small_codes<Bits>(levels, 0, out);
  }
};

// Q8_0. It leaves out -128, which ggml never writes and its vector kernels cannot negate.
struct EightBit : SymmetricScales<EvenLevels<-127, 127>, 32> {
  static constexpr int kBytes = 34;

  HEADWISE_SHARED static void pack(const int8_t* levels, const GroupScale* groups, ByteWriter out) {
    out.half(groups->stored.step);
    out.bytes(32, [&](int i) { return levels[i]; });
  }
};

}  // namespace headwise
