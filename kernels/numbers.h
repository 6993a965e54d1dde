#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

// Always inlined: the kernels are compiled once for each instruction set, and the linker must have no copy to choose.
#ifdef __CUDACC__
#define HEADWISE_SHARED __host__ __device__ __forceinline__
#else
#define HEADWISE_SHARED __attribute__((always_inline)) inline
#endif

#if defined(__CUDA_ARCH__)
#define HEADWISE_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define HEADWISE_UNROLL
#else
#define HEADWISE_UNROLL _Pragma("GCC unroll 64")
#endif

// Scalar arithmetic for both devices. It has no branches and no library calls, so that loops over it vectorize.
namespace headwise {

enum class NumberType : uint8_t { f32, bf16, f16, i32, u8 };

constexpr int64_t size_of(NumberType type) {
  if (type == NumberType::u8) return 1;
  return type == NumberType::bf16 || type == NumberType::f16 ? 2 : 4;
}

struct Bf16 {
  uint16_t bits;
};

struct Half {
  uint16_t bits;
};

constexpr float kLargestHalf = 65504;
constexpr float kHuge = 3e38F;

template <class T>
HEADWISE_SHARED T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
HEADWISE_SHARED T greater(T a, T b) {
  return a < b ? b : a;
}

HEADWISE_SHARED float clamped(float x, float low, float high) { return lesser(greater(x, low), high); }
HEADWISE_SHARED float quotient_or_zero(float x, float divisor) { return divisor != 0 ? x / divisor : 0; }
HEADWISE_SHARED int64_t ceil_div(int64_t x, int64_t divisor) { return (x + divisor - 1) / divisor; }

HEADWISE_SHARED float load(float x) { return x; }
HEADWISE_SHARED float load(const Bf16& x) { return std::bit_cast<float>(static_cast<uint32_t>(x.bits) << 16); }

HEADWISE_SHARED float load(const Half& x) {
  const uint32_t bits = x.bits;
  const uint32_t magnitude = bits & 0x7fff;
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
  const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  return std::bit_cast<float>((magnitude < 0x400 ? subnormal : normal) | (bits & 0x8000) << 16);
}

HEADWISE_SHARED void store(float& to, float x) { to = x; }

HEADWISE_SHARED void store(Bf16& to, float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  const uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
  to.bits = static_cast<uint16_t>(((bits & 0x7fffffff) > 0x7f800000 ? 0x7fc00000 : rounded) >> 16);
}

HEADWISE_SHARED void store(Half& to, float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  const uint32_t magnitude = bits & 0x7fffffff;
  const uint32_t normal = (magnitude + 0xfff + (magnitude >> 13 & 1) - (112U << 23)) >> 13;
  // Floats next to one half are 2^-24 apart, as subnormal halves are, so the addition does the rounding.
  const uint32_t subnormal = std::bit_cast<uint32_t>(fabsf(x) + 0.5F) - 0x3f000000;
  const uint32_t finite = magnitude < 113U << 23 ? subnormal : lesser(normal, 0x7c00U);
  to.bits = static_cast<uint16_t>((magnitude > 0x7f800000 ? 0x7e00 : finite) | (bits >> 16 & 0x8000));
}

// The nearest finite value that fp16 can hold.
HEADWISE_SHARED float storable_half(float x) {
  Half half{};
  store(half, clamped(x, -kLargestHalf, kLargestHalf));
  return load(half);
}

// e^x to about one part in 10^7, saturating at the ends of the normal range.
HEADWISE_SHARED float exponential(float x) {
  x = clamped(x, -87, 87);
  const float power = rintf(x * 1.44269504F);
  const float r = x - power * 0.693359375F + power * 2.12194440e-4F;
  const float series =
      1 +
      r * (1 + r * (1.F / 2 + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120 + r * (1.F / 720 + r * (1.F / 5040)))))));
  return series * std::bit_cast<float>((static_cast<int32_t>(power) + 127) << 23);
}

HEADWISE_SHARED float sigmoid(float x) { return 1 / (1 + exponential(-x)); }

// A well-mixed function of its argument. Random draws are keyed by position, so they do not depend on batching.
HEADWISE_SHARED uint32_t scrambled(uint32_t x) {
  x = (x ^ x >> 16) * 0x85ebca6bU;
  x = (x ^ x >> 13) * 0xc2b2ae35U;
  return x ^ x >> 16;
}

}  // namespace headwise
