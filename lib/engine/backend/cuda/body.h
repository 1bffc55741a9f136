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
// than neighbouring items, lie side by side in memory. A term may be of any type that has `+=`.

#ifdef __CUDACC__
#define CAUSALGAN_ANYWHERE __host__ __device__ inline
#else
#define CAUSALGAN_ANYWHERE inline
#endif

namespace causalgan::kernels {

/// A GPU divides 32-bit numbers much faster than longer ones, so larger tensors go to LibTorch.
using Index = std::uint32_t;

/// Four neighbouring numbers, which a GPU loads or stores in one instruction.
template <typename Number>
struct alignas(4 * sizeof(Number)) Four {
  Number a, b, c, d;
};

using Quad = Four<float>;

CAUSALGAN_ANYWHERE Quad operator+(const Quad& x, const Quad& y) {
  return {x.a + y.a, x.b + y.b, x.c + y.c, x.d + y.d};
}

CAUSALGAN_ANYWHERE Quad operator*(const Quad& x, const Quad& y) {
  return {x.a * y.a, x.b * y.b, x.c * y.c, x.d * y.d};
}

CAUSALGAN_ANYWHERE Quad four_of(float value) {
  return {value, value, value, value};
}

CAUSALGAN_ANYWHERE float from_bf16(std::uint16_t half) {
  const std::uint32_t bits = static_cast<std::uint32_t>(half) << 16U;
  float value = 0;
  memcpy(&value, &bits, sizeof(value));
  return value;
}

/// Rounds to the nearest number, and a tie to the even one.
CAUSALGAN_ANYWHERE std::uint16_t to_bf16(float value) {
  std::uint32_t bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  bits = is_nan ? 0x7FC00000U : bits + 0x7FFFU + (bits >> 16U & 1U);
  return static_cast<std::uint16_t>(bits >> 16U);
}

/// Memory that holds float32 or bfloat16 numbers. The arithmetic is always in float32.
struct Values {
  void* data = nullptr;
  bool is_bf16 = false;

  CAUSALGAN_ANYWHERE float operator[](Index i) const {
    return is_bf16 ? from_bf16(static_cast<std::uint16_t*>(data)[i]) : static_cast<float*>(data)[i];
  }

  CAUSALGAN_ANYWHERE void set(Index i, float value) const {
    if (is_bf16) {
      static_cast<std::uint16_t*>(data)[i] = to_bf16(value);
    } else {
      static_cast<float*>(data)[i] = value;
    }
  }

  CAUSALGAN_ANYWHERE void add(Index i, float value) const { set(i, (*this)[i] + value); }

  /// Returns the four numbers from 4 i on. The memory must be aligned to four numbers.
  CAUSALGAN_ANYWHERE Quad quad(Index i) const {
    if (!is_bf16) return static_cast<Quad*>(data)[i];
    const Four<std::uint16_t> x = static_cast<Four<std::uint16_t>*>(data)[i];
    return {from_bf16(x.a), from_bf16(x.b), from_bf16(x.c), from_bf16(x.d)};
  }

  CAUSALGAN_ANYWHERE void set_quad(Index i, const Quad& x) const {
    if (is_bf16) {
      static_cast<Four<std::uint16_t>*>(data)[i] = {to_bf16(x.a), to_bf16(x.b), to_bf16(x.c),
                                                    to_bf16(x.d)};
    } else {
      static_cast<Quad*>(data)[i] = x;
    }
  }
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

/// The same for four neighbouring channels.
struct QuadTotal {
  Quad a;
  Quad b;

  CAUSALGAN_ANYWHERE void operator+=(const QuadTotal& other) {
    a = a + other.a;
    b = b + other.b;
  }
};

/// The slope of a leaky ReLU at a value, which has the same sign before and after it.
CAUSALGAN_ANYWHERE float slope_at(float value, float leak) {
  return value > 0 ? 1 : leak;
}

CAUSALGAN_ANYWHERE Quad slope_at(const Quad& x, float leak) {
  return {slope_at(x.a, leak), slope_at(x.b, leak), slope_at(x.c, leak), slope_at(x.d, leak)};
}

template <typename Body>
concept Reduction = requires(const Body& body) { body.groups; };

template <typename Body>
concept Applies = requires(const Body& body) { body.apply(0, 0, Total()); };

}  // namespace causalgan::kernels
