#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

// What the bodies of fused kernels are written with. A body is a plain struct that compiles for
// the CPU and for a GPU, so the tests run the very code that a GPU runs. There are two kinds.
//
// A *map* has `count`, and `operator()(i)` is called once for each i below that, in any order.
//
// A *reduction* has `groups` and `items`. For each group g, `term(g, i)` is called once for each
// item, and `finish(g, total)` gets the sum of the results. If the body has `apply(g, i, total)`,
// that is then called for each item. `kGroupsAreAdjacent` says whether neighbouring groups, rather
// than neighbouring items, lie side by side in memory.

#ifdef __CUDACC__
#define CAUSALGAN_ANYWHERE __host__ __device__ inline
#else
#define CAUSALGAN_ANYWHERE inline
#endif

namespace causalgan::kernels {

/// A GPU divides 32-bit numbers much faster than longer ones, so larger tensors go to LibTorch.
using Index = std::uint32_t;

/// Memory that holds float32 or bfloat16 numbers. The arithmetic is always in float32.
struct Values {
  void* data = nullptr;
  bool is_bf16 = false;

  CAUSALGAN_ANYWHERE float operator[](Index i) const {
    if (!is_bf16) return static_cast<const float*>(data)[i];
    const std::uint32_t bits = static_cast<std::uint32_t>(static_cast<std::uint16_t*>(data)[i])
                               << 16U;
    float value = 0;
    memcpy(&value, &bits, sizeof(value));
    return value;
  }

  CAUSALGAN_ANYWHERE void set(Index i, float value) const {
    if (!is_bf16) {
      static_cast<float*>(data)[i] = value;
      return;
    }
    std::uint32_t bits = 0;
    memcpy(&bits, &value, sizeof(bits));
    const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
    // This rounds to the nearest number, and a tie to the even one.
    bits = is_nan ? 0x7FC00000U : bits + 0x7FFFU + (bits >> 16U & 1U);
    static_cast<std::uint16_t*>(data)[i] = static_cast<std::uint16_t>(bits >> 16U);
  }

  CAUSALGAN_ANYWHERE void add(Index i, float value) const { set(i, (*this)[i] + value); }
};

/// The sums of a reduction. A body uses as many as it needs.
struct Total {
  float a;
  float b;
  float c;

  CAUSALGAN_ANYWHERE void operator+=(const Total& other) {
    a += other.a;
    b += other.b;
    c += other.c;
  }
};

/// The slope of a leaky ReLU at a value, which has the same sign before and after it.
CAUSALGAN_ANYWHERE float slope_at(float value, float leak) {
  return value > 0 ? 1 : leak;
}

template <typename Body>
concept Reduction = requires(const Body& body) { body.groups; };

template <typename Body>
concept Applies = requires(const Body& body) { body.apply(0, 0, Total()); };

}  // namespace causalgan::kernels
