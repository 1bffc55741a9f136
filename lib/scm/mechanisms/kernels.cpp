#include "causalgan/scm/mechanisms/kernels.h"

#include <array>

#include "causalgan/scm/mechanisms/model.h"

#include "causalgan/engine/backend/cpu/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "causalgan/scm/mechanisms/kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "causalgan/engine/backend/cpu/multiply_add-inl.h"

HWY_BEFORE_NAMESPACE();
namespace causalgan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kTilePadding>;
using Vector = hn::Vec<Tag>;

// Each accumulator below is a variable of its own, because on some instruction sets a vector has no
// fixed size and cannot be an array's element.

enum class Gate { none, by_result, by_lines };

/// A local copy of a TileProduct as plain pointers. The compiler knows that no store changes it, so
/// it can keep the pointers in registers.
struct Operands {
  const float* matrix;
  std::ptrdiff_t out_stride;
  std::ptrdiff_t in_stride;
  const float* bias;
  const float* in;
  int inputs;
  float* out;
  const float* gate;
};

template <Gate kGate>
HWY_INLINE void store_gated(const Operands& p, int at, Vector value) {
  const Tag d;
  const Vector leaked = hn::Mul(value, hn::Set(d, kLeakySlope));
  if constexpr (kGate == Gate::by_result) value = hn::Max(value, leaked);
  if constexpr (kGate == Gate::by_lines)
    value = hn::IfThenElse(hn::Gt(hn::Load(d, p.gate + at), hn::Zero(d)), value, leaked);
  hn::Store(value, d, p.out + at);
}

template <Gate kGate, bool kTwoVectors>
HWY_INLINE void store_line(const Operands& p, int at, Vector first, Vector second) {
  store_gated<kGate>(p, at, first);
  if constexpr (kTwoVectors) store_gated<kGate>(p, at + static_cast<int>(hn::Lanes(Tag())), second);
}

/// Computes up to 5 output lines from `line` on, for two vectors of rows from `at` on, or for one.
template <Gate kGate, bool kTwoVectors, int kLines>
HWY_INLINE void product_block(const Operands& p, int line, int at) {
  const Tag d;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  const auto bias = [&](int o) { return p.bias == nullptr || o >= kLines ? 0 : p.bias[line + o]; };
  Vector a0 = hn::Set(d, bias(0)), a1 = hn::Set(d, bias(1)), a2 = hn::Set(d, bias(2));
  Vector a3 = hn::Set(d, bias(3)), a4 = hn::Set(d, bias(4));
  Vector b0 = a0, b1 = a1, b2 = a2, b3 = a3, b4 = a4;

  const float* column = p.matrix + line * p.out_stride;
  const float* in = p.in + at;
  for (int i = p.inputs; i > 0; --i, column += p.in_stride, in += kTile) {
    const Vector x = hn::Load(d, in);
    const Vector y = kTwoVectors ? hn::Load(d, in + lanes) : x;
    multiply_add<kTwoVectors>(column[0], x, y, a0, b0);
    if constexpr (kLines > 1) multiply_add<kTwoVectors>(column[p.out_stride], x, y, a1, b1);
    if constexpr (kLines > 2) multiply_add<kTwoVectors>(column[2 * p.out_stride], x, y, a2, b2);
    if constexpr (kLines > 3) multiply_add<kTwoVectors>(column[3 * p.out_stride], x, y, a3, b3);
    if constexpr (kLines > 4) multiply_add<kTwoVectors>(column[4 * p.out_stride], x, y, a4, b4);
  }

  at += line * kTile;
  store_line<kGate, kTwoVectors>(p, at, a0, b0);
  if constexpr (kLines > 1) store_line<kGate, kTwoVectors>(p, at + kTile, a1, b1);
  if constexpr (kLines > 2) store_line<kGate, kTwoVectors>(p, at + 2 * kTile, a2, b2);
  if constexpr (kLines > 3) store_line<kGate, kTwoVectors>(p, at + 3 * kTile, a3, b3);
  if constexpr (kLines > 4) store_line<kGate, kTwoVectors>(p, at + 4 * kTile, a4, b4);
}

/// Computes the output lines in blocks of five, and ends with blocks of four where that leaves no
/// single lines. A small block is slow, because each of its additions waits for the one before.
template <Gate kGate, bool kTwoVectors>
HWY_INLINE void product_lines(const Operands& p, int outputs, int at) {
  int line = 0;
  for (; outputs - line >= 5 && (outputs - line > 16 || (outputs - line) % 4 != 0); line += 5)
    product_block<kGate, kTwoVectors, 5>(p, line, at);
  for (; line + 4 <= outputs; line += 4) product_block<kGate, kTwoVectors, 4>(p, line, at);
  for (; line < outputs; ++line) product_block<kGate, kTwoVectors, 1>(p, line, at);
}

template <Gate kGate>
void gated_product(const TileProduct& shared, int rows) {
  const Operands p = {shared.matrix,    shared.out_stride,
                      shared.in_stride, shared.bias,
                      (*shared.in)[0],  shared.in->count(),
                      (*shared.out)[0], kGate == Gate::none ? nullptr : (*shared.gate)[0]};
  const int outputs = shared.out->count();
  const auto lanes = static_cast<int>(hn::Lanes(Tag()));
  int at = 0;
  for (; at + lanes < rows; at += 2 * lanes) product_lines<kGate, true>(p, outputs, at);
  if (at < rows) product_lines<kGate, false>(p, outputs, at);
}

void product(const TileProduct& p, int rows) {
  if (p.gate == nullptr) return gated_product<Gate::none>(p, rows);
  p.gate == p.out ? gated_product<Gate::by_result>(p, rows)
                  : gated_product<Gate::by_lines>(p, rows);
}

/// The sum of a vector's blocks of four lanes.
template <typename D>
HWY_INLINE auto add_blocks(D /*d*/, hn::Vec<D> blocks) {
  if constexpr (hn::MaxLanes(D()) <= 4) {
    return blocks;
  } else {
    const hn::Half<D> half;
    return add_blocks(half, hn::Add(LowerHalf(half, blocks), UpperHalf(half, blocks)));
  }
}

/// Adds the sums of the lanes of a, b, c and e to the first `count` of `out`, four at most.
HWY_INLINE void add_four_sums(Vector a, Vector b, Vector c, Vector e, float* out, int count) {
  const Tag d;
  std::array<float, 4> sums;
#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE || HWY_TARGET_IS_SVE
  sums = {hn::ReduceSum(d, a), hn::ReduceSum(d, b), hn::ReduceSum(d, c), hn::ReduceSum(d, e)};
#else
  // A transposition and three additions leave the four sums of each block of lanes side by side.
  const Vector ac = hn::Add(hn::InterleaveLower(d, a, c), hn::InterleaveUpper(d, a, c));
  const Vector be = hn::Add(hn::InterleaveLower(d, b, e), hn::InterleaveUpper(d, b, e));
  const auto total =
      add_blocks(d, hn::Add(hn::InterleaveLower(d, ac, be), hn::InterleaveUpper(d, ac, be)));
  const hn::Full128<float> four;
  if (count >= 4) return hn::StoreU(hn::Add(total, hn::LoadU(four, out)), four, out);
  hn::StoreU(total, four, sums.data());
#endif
  for (int i = 0; i < 4; ++i) {
    if (i < count) out[i] += sums[i];
  }
}

/// Adds the dot products of 1 or 2 lines from `delta` on with `count` lines from `in` on, 4 at
/// most.
template <bool kTwoLines>
HWY_INLINE void outer_block(const float* delta, const float* in, int count, float* weight,
                            int stride, int rows) {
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
  add_four_sums(a0, a1, a2, a3, weight, count);
  if constexpr (kTwoLines) add_four_sums(b0, b1, b2, b3, weight + stride, count);
}

HWY_INLINE void add_line_sums(const float* lines, int count, float* out, int rows) {
  const Tag d;
  Vector a = hn::Zero(d), b = a, c = a, e = a;
  for (const float* in = lines; in < lines + rows; in += hn::Lanes(d)) {
    a = hn::Add(a, hn::Load(d, in)), b = hn::Add(b, hn::Load(d, in + kTile));
    c = hn::Add(c, hn::Load(d, in + 2 * kTile)), e = hn::Add(e, hn::Load(d, in + 3 * kTile));
  }
  add_four_sums(a, b, c, e, out, count);
}

void outer_sum(const Lines& delta, const Lines& in, float* weight, float* bias, int rows) {
  const int outputs = delta.count();
  const int inputs = in.count();
  const float* left = delta[0];
  const float* right = in[0];
  for (int o = 0; o < outputs; o += 2) {
    for (int i = 0; i < inputs; i += 4) {
      float* out = weight + o * inputs + i;
      o + 1 < outputs
          ? outer_block<true>(left + o * kTile, right + i * kTile, inputs - i, out, inputs, rows)
          : outer_block<false>(left + o * kTile, right + i * kTile, inputs - i, out, inputs, rows);
    }
  }
  for (int o = 0; o < outputs && bias != nullptr; o += 4)
    add_line_sums(left + o * kTile, outputs - o, bias + o, rows);
}

/// The result is kept between e^-60 and e^60, so that later steps meet neither an infinity nor a
/// subnormal number, which is slow.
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
