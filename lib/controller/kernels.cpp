#include "controller/kernels.h"

#include "controller/model.h"

// Highway includes this file again for each instruction set. These variants would add build time
// and no speed.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "controller/kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace causalgan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kTilePadding>;
using Vector = hn::Vec<Tag>;

// Sizeless vectors cannot be array elements, so each block names its accumulators.

HWY_INLINE void store_gated(const TileProduct& p, int line, int at, Vector value) {
  const Tag d;
  if (p.gate != nullptr) {
    const Vector gate = p.gate == p.out ? value : hn::Load(d, (*p.gate)[line] + at);
    value =
        hn::IfThenElse(hn::Gt(gate, hn::Zero(d)), value, hn::Mul(value, hn::Set(d, kLeakySlope)));
  }
  hn::Store(value, d, (*p.out)[line] + at);
}

/// Computes 1 or 4 output lines from `line` on, for 1 or 2 vectors of rows from `at` on.
template <bool kFourLines, bool kTwoVectors>
HWY_INLINE void product_block(const TileProduct& p, int line, int at) {
  const Tag d;
  const int next = at + static_cast<int>(hn::Lanes(d));
  const auto bias = [&](int o) {
    return p.bias == nullptr || (!kFourLines && o > 0) ? 0 : p.bias[line + o];
  };
  Vector a0 = hn::Set(d, bias(0)), a1 = hn::Set(d, bias(1));
  Vector a2 = hn::Set(d, bias(2)), a3 = hn::Set(d, bias(3));
  Vector b0 = a0, b1 = a1, b2 = a2, b3 = a3;

  const float* column = p.matrix + line * p.out_stride;
  const float* in = (*p.in)[0];
  const std::ptrdiff_t stride = p.out_stride;
  for (int i = p.in->count(); i > 0; --i, column += p.in_stride, in += kTile) {
    const Vector x = hn::Load(d, in + at);
    const Vector y = kTwoVectors ? hn::Load(d, in + next) : x;
    const Vector w0 = hn::Set(d, column[0]);
    a0 = hn::MulAdd(w0, x, a0), b0 = hn::MulAdd(w0, y, b0);
    if constexpr (kFourLines) {
      const Vector w1 = hn::Set(d, column[stride]);
      a1 = hn::MulAdd(w1, x, a1), b1 = hn::MulAdd(w1, y, b1);
      const Vector w2 = hn::Set(d, column[2 * stride]);
      a2 = hn::MulAdd(w2, x, a2), b2 = hn::MulAdd(w2, y, b2);
      const Vector w3 = hn::Set(d, column[3 * stride]);
      a3 = hn::MulAdd(w3, x, a3), b3 = hn::MulAdd(w3, y, b3);
    }
  }

  store_gated(p, line, at, a0);
  if constexpr (kTwoVectors) store_gated(p, line, next, b0);
  if constexpr (kFourLines) {
    store_gated(p, line + 1, at, a1), store_gated(p, line + 2, at, a2);
    store_gated(p, line + 3, at, a3);
  }
  if constexpr (kFourLines && kTwoVectors) {
    store_gated(p, line + 1, next, b1), store_gated(p, line + 2, next, b2);
    store_gated(p, line + 3, next, b3);
  }
}

template <bool kTwoVectors>
HWY_INLINE void product_lines(const TileProduct& p, int at) {
  int line = 0;
  for (; line + 4 <= p.out->count(); line += 4) product_block<true, kTwoVectors>(p, line, at);
  for (; line < p.out->count(); ++line) product_block<false, kTwoVectors>(p, line, at);
}

void product(const TileProduct& shared, int rows) {
  const TileProduct p = shared;  // a copy that no store can alias
  const auto lanes = static_cast<int>(hn::Lanes(Tag()));
  int at = 0;
  for (; at + lanes < rows; at += 2 * lanes) product_lines<true>(p, at);
  if (at < rows) product_lines<false>(p, at);
}

/// out[0 .. 3] += the sums of the lanes of a, b, c and d.
HWY_INLINE void add_four_sums(Vector a, Vector b, Vector c, Vector e, float* out) {
  const Tag d;
  out[0] += hn::ReduceSum(d, a);
  out[1] += hn::ReduceSum(d, b);
  out[2] += hn::ReduceSum(d, c);
  out[3] += hn::ReduceSum(d, e);
}

/// Adds the dot products of 1 or 2 lines from `delta` on with 4 lines from `in` on.
template <bool kTwoLines>
HWY_INLINE void outer_block(const float* delta, const float* in, float* weight, int stride,
                            int rows) {
  const Tag d;
  Vector a0 = hn::Zero(d), a1 = a0, a2 = a0, a3 = a0, b0 = a0, b1 = a0, b2 = a0, b3 = a0;
  for (int at = 0; at < rows; at += static_cast<int>(hn::Lanes(d))) {
    const Vector u = hn::Load(d, delta + at);
    const Vector v = kTwoLines ? hn::Load(d, delta + kTile + at) : u;
    const Vector x0 = hn::Load(d, in + at), x1 = hn::Load(d, in + kTile + at);
    const Vector x2 = hn::Load(d, in + 2 * kTile + at), x3 = hn::Load(d, in + 3 * kTile + at);
    a0 = hn::MulAdd(u, x0, a0), b0 = hn::MulAdd(v, x0, b0);
    a1 = hn::MulAdd(u, x1, a1), b1 = hn::MulAdd(v, x1, b1);
    a2 = hn::MulAdd(u, x2, a2), b2 = hn::MulAdd(v, x2, b2);
    a3 = hn::MulAdd(u, x3, a3), b3 = hn::MulAdd(v, x3, b3);
  }
  add_four_sums(a0, a1, a2, a3, weight);
  if constexpr (kTwoLines) add_four_sums(b0, b1, b2, b3, weight + stride);
}

/// The sum of a * b over the rows, or of a alone if b is null.
HWY_INLINE float line_sum(const float* a, const float* b, int rows) {
  const Tag d;
  Vector sum = hn::Zero(d);
  for (int at = 0; at < rows; at += static_cast<int>(hn::Lanes(d))) {
    sum = hn::MulAdd(hn::Load(d, a + at), b == nullptr ? hn::Set(d, 1) : hn::Load(d, b + at), sum);
  }
  return hn::ReduceSum(d, sum);
}

void outer_sum(const Lines& delta, const Lines& in, float* weight, float* bias, int rows) {
  const int outputs = delta.count();
  const int inputs = in.count();
  const int blocked = inputs / 4 * 4;
  for (int o = 0; o < outputs; o += 2) {
    for (int i = 0; i < blocked; i += 4) {
      if (o + 1 < outputs) {
        outer_block<true>(delta[o], in[i], weight + o * inputs + i, inputs, rows);
      } else {
        outer_block<false>(delta[o], in[i], weight + o * inputs + i, inputs, rows);
      }
    }
  }
  for (int o = 0; o < outputs; ++o) {
    for (int i = blocked; i < inputs; ++i)
      weight[o * inputs + i] += line_sum(delta[o], in[i], rows);
    if (bias != nullptr) bias[o] += line_sum(delta[o], nullptr, rows);
  }
}

/// Kept within e^-60 and e^60, so that nothing later meets an infinity or a slow subnormal.
HWY_INLINE Vector exp_of(Vector x) {
  const Tag d;
  return hn::Exp(d, hn::Clamp(x, hn::Set(d, -60), hn::Set(d, 60)));
}

HWY_INLINE Vector log_of(Vector x) {
  return hn::Log(Tag(), x);
}

HWY_INLINE Vector sigmoid_of(Vector x) {
  const Vector one = hn::Set(Tag(), 1);
  return hn::Div(one, hn::Add(one, exp_of(hn::Neg(x))));
}

HWY_INLINE Vector softplus_of(Vector x) {
  const Tag d;
  return hn::Add(hn::Max(x, hn::Zero(d)), hn::Log1p(d, exp_of(hn::Neg(hn::Abs(x)))));
}

template <Vector (*kFunction)(Vector)>
HWY_INLINE void map_line(const float* in, float* out, int rows) {
  const Tag d;
  for (int at = 0; at < rows; at += static_cast<int>(hn::Lanes(d))) {
    hn::Store(kFunction(hn::Load(d, in + at)), d, out + at);
  }
}

void exp_line(const float* in, float* out, int rows) {
  map_line<exp_of>(in, out, rows);
}
void log_line(const float* in, float* out, int rows) {
  map_line<log_of>(in, out, rows);
}
void sigmoid_line(const float* in, float* out, int rows) {
  map_line<sigmoid_of>(in, out, rows);
}
void softplus_line(const float* in, float* out, int rows) {
  map_line<softplus_of>(in, out, rows);
}

const char* target_name() {
  return hwy::TargetName(HWY_TARGET);
}

}  // namespace
}  // namespace causalgan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace causalgan {

HWY_EXPORT(product);
HWY_EXPORT(outer_sum);
HWY_EXPORT(exp_line);
HWY_EXPORT(log_line);
HWY_EXPORT(sigmoid_line);
HWY_EXPORT(softplus_line);
HWY_EXPORT(target_name);

void tile_product(const TileProduct& product, int rows) {
  HWY_DYNAMIC_DISPATCH(product)(product, rows);
}
void tile_outer_sum(const Lines& delta, const Lines& in, float* weight, float* bias, int rows) {
  HWY_DYNAMIC_DISPATCH(outer_sum)(delta, in, weight, bias, rows);
}
void tile_exp(const float* in, float* out, int rows) {
  HWY_DYNAMIC_DISPATCH(exp_line)(in, out, rows);
}
void tile_log(const float* in, float* out, int rows) {
  HWY_DYNAMIC_DISPATCH(log_line)(in, out, rows);
}
void tile_sigmoid(const float* in, float* out, int rows) {
  HWY_DYNAMIC_DISPATCH(sigmoid_line)(in, out, rows);
}
void tile_softplus(const float* in, float* out, int rows) {
  HWY_DYNAMIC_DISPATCH(softplus_line)(in, out, rows);
}
const char* simd_target_name() {
  return HWY_DYNAMIC_DISPATCH(target_name)();
}

}  // namespace causalgan
#endif
