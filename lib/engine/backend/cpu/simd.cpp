#include "causalgan/engine/backend/cpu/simd.h"

#include <algorithm>

#include "causalgan/engine/backend/cpu/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "causalgan/engine/backend/cpu/simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "causalgan/engine/backend/cpu/multiply_add-inl.h"

HWY_BEFORE_NAMESPACE();
namespace causalgan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Tag>;

HWY_INLINE int lanes() {
  return static_cast<int>(hn::Lanes(Tag()));
}

// Masked moves are slow on some CPUs, so only a partial vector takes them.
HWY_INLINE Vector load_some(const float* from, int count) {
  return count >= lanes() ? hn::LoadU(Tag(), from) : hn::LoadN(Tag(), from, count);
}

HWY_INLINE void store_some(Vector value, float* to, int count) {
  count >= lanes() ? hn::StoreU(value, Tag(), to) : hn::StoreN(value, Tag(), to, count);
}

HWY_INLINE void deliver(const PanelProduct& p, float* row, int column, Vector sum) {
  float* out = row + column;
  const Vector before =
      p.start != nullptr ? hn::LoadU(Tag(), p.start + column) : load_some(out, p.columns - column);
  store_some(hn::Add(before, sum), out, p.columns - column);
}

template <bool kTwoVectors>
HWY_INLINE void deliver_row(const PanelProduct& p, int row, Vector left, Vector right) {
  float* out = p.out + p.out_rows[row];
  if (kTwoVectors && p.columns == 2 * lanes()) {  // by far the most common
    const Tag d;
    const float* before = p.start != nullptr ? p.start : out;
    hn::StoreU(hn::Add(hn::LoadU(d, before), left), d, out);
    hn::StoreU(hn::Add(hn::LoadU(d, before + lanes()), right), d, out + lanes());
    return;
  }
  deliver(p, out, 0, left);
  if constexpr (kTwoVectors) deliver(p, out, lanes(), right);
}

/// Computes `kRows` rows of the product, from `first` on. The sums of six rows by two vectors fill
/// AVX2's registers. Each sum is a variable of its own, because on some instruction sets a vector
/// has no fixed size and cannot be an array's element.
template <int kRows, bool kTwoVectors>
HWY_INLINE void multiply_rows(const PanelProduct& p, int first) {
  const Tag d;
  const int count = std::min(kRows, static_cast<int>(p.a_rows.size()) - first);
  const auto row = [&](int i) { return p.a + p.a_rows[first + std::min(i, count - 1)]; };
  const float *a0 = row(0), *a1 = row(1), *a2 = row(2), *a3 = row(3), *a4 = row(4), *a5 = row(5);
  Vector l0 = hn::Zero(d), l1 = l0, l2 = l0, l3 = l0, l4 = l0, l5 = l0;
  Vector r0 = l0, r1 = l0, r2 = l0, r3 = l0, r4 = l0, r5 = l0;
  const float* panel = p.panel;
  const std::ptrdiff_t step = p.step;
  for (int run = 0; run < p.runs; ++run) {
    const float* end = panel + 2 * lanes() * p.run_length;
    for (std::ptrdiff_t at = run * p.run_stride; panel != end; at += step, panel += 2 * lanes()) {
      const Vector x = hn::LoadU(d, panel);
      const Vector y = kTwoVectors ? hn::LoadU(d, panel + lanes()) : x;
      multiply_add<kTwoVectors>(a0[at], x, y, l0, r0);
      multiply_add<kTwoVectors>(a1[at], x, y, l1, r1);
      multiply_add<kTwoVectors>(a2[at], x, y, l2, r2);
      multiply_add<kTwoVectors>(a3[at], x, y, l3, r3);
      if constexpr (kRows > 4) {
        multiply_add<kTwoVectors>(a4[at], x, y, l4, r4);
        multiply_add<kTwoVectors>(a5[at], x, y, l5, r5);
      }
    }
  }
  // Rows are stored one after the other. Where they overlap, the order of the additions then does
  // not depend on `first`.
  deliver_row<kTwoVectors>(p, first, l0, r0);
  if (count > 1) deliver_row<kTwoVectors>(p, first + 1, l1, r1);
  if (count > 2) deliver_row<kTwoVectors>(p, first + 2, l2, r2);
  if (count > 3) deliver_row<kTwoVectors>(p, first + 3, l3, r3);
  if (count > 4) deliver_row<kTwoVectors>(p, first + 4, l4, r4);
  if (count > 5) deliver_row<kTwoVectors>(p, first + 5, l5, r5);
}

template <bool kTwoVectors>
HWY_INLINE void multiply_all_rows(const PanelProduct& p) {
  const auto rows = static_cast<int>(p.a_rows.size());
  int first = 0;
  // The last eight rows go as two blocks of four. Blocks of six and four would compute two in vain.
  for (; rows - first > 4 && rows - first != 8; first += 6) multiply_rows<6, kTwoVectors>(p, first);
  for (; first < rows; first += 4) multiply_rows<4, kTwoVectors>(p, first);
}

void multiply(const PanelProduct& shared) {
  const PanelProduct p = shared;  // the compiler knows that no store changes a local copy
  p.columns > lanes() ? multiply_all_rows<true>(p) : multiply_all_rows<false>(p);
}

int two_vectors() {
  return 2 * lanes();
}

void gather(const float* from, std::span<const int> rows, int columns, float* panel) {
  const Tag d;
  constexpr std::size_t kRowsAhead = 8;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i + kRowsAhead < rows.size()) hwy::Prefetch(from + rows[i + kRowsAhead]);
    const int row = rows[i];
    hn::StoreU(load_some(from + row, columns), d, panel);
    hn::StoreU(columns > lanes() ? load_some(from + row + lanes(), columns - lanes()) : hn::Zero(d),
               d, panel + lanes());
    panel += 2 * lanes();
  }
}

/// Transposes in blocks of 4 x 4 where those fit, and the rest value by value.
void transpose(const float* from, int columns, int depth, float* panel) {
  const std::ptrdiff_t width = 2 * lanes();
  const std::ptrdiff_t length = depth;
  std::ptrdiff_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  // It reads only four rows at a time, as more would evict each other from the cache.
  constexpr std::ptrdiff_t kStretch = 128;
  const hn::FixedTag<float, 4> d;
  while (columns % 4 == 0 && done + 4 <= length) {
    const std::ptrdiff_t end = std::min(done + kStretch, length / 4 * 4);
    if (columns < width) std::fill(panel + done * width, panel + end * width, 0.0F);
    for (std::ptrdiff_t c = 0; c < columns; c += 4) {
      for (std::ptrdiff_t k = done; k < end; k += 4) {
        const float* in = from + c * length + k;
        const auto a = hn::LoadU(d, in), b = hn::LoadU(d, in + length);
        const auto e = hn::LoadU(d, in + 2 * length), f = hn::LoadU(d, in + 3 * length);
        const auto low_ae = hn::InterleaveLower(d, a, e), high_ae = hn::InterleaveUpper(d, a, e);
        const auto low_bf = hn::InterleaveLower(d, b, f), high_bf = hn::InterleaveUpper(d, b, f);
        float* out = panel + k * width + c;
        hn::StoreU(hn::InterleaveLower(d, low_ae, low_bf), d, out);
        hn::StoreU(hn::InterleaveUpper(d, low_ae, low_bf), d, out + width);
        hn::StoreU(hn::InterleaveLower(d, high_ae, high_bf), d, out + 2 * width);
        hn::StoreU(hn::InterleaveUpper(d, high_ae, high_bf), d, out + 3 * width);
      }
    }
    done = end;
  }
#endif
  for (std::ptrdiff_t k = done; k < length; ++k) {
    for (std::ptrdiff_t c = 0; c < width; ++c)
      panel[k * width + c] = c < columns ? from[c * length + k] : 0;
  }
}

void weighted_rows(const float* rows, std::span<const float> factors, std::span<float> sum) {
  const auto size = static_cast<int>(sum.size());
  for (const float factor : factors) {
    for (int i = 0; i < size; i += lanes()) {
      store_some(hn::MulAdd(hn::Set(Tag(), factor), load_some(rows + i, size - i),
                            load_some(&sum[i], size - i)),
                 &sum[i], size - i);
    }
    rows += size;
  }
}

void channel_sums(const float* x, std::int64_t pixels, int channels, float* sums) {
  for (int c = 0; c < channels; c += lanes()) {
    const int count = channels - c;
    Vector sum = hn::Zero(Tag());
    for (std::int64_t at = c; at < pixels * channels; at += channels)
      sum = hn::Add(sum, load_some(x + at, count));
    store_some(hn::Add(sum, load_some(sums + c, count)), sums + c, count);
  }
}

void channel_products(const float* x, const float* a, const float* y, const float* b,
                      std::int64_t pixels, int channels, float* sums) {
  for (int c = 0; c < channels; c += lanes()) {
    const int count = channels - c;
    const Vector from_x = load_some(a + c, count), from_y = load_some(b + c, count);
    Vector sum = hn::Zero(Tag());
    for (std::int64_t at = c; at < pixels * channels; at += channels) {
      sum = hn::MulAdd(hn::Sub(load_some(x + at, count), from_x),
                       hn::Sub(load_some(y + at, count), from_y), sum);
    }
    store_some(hn::Add(sum, load_some(sums + c, count)), sums + c, count);
  }
}

void mix(const float* x, const float* a, const float* y, const float* b, const float* c,
         std::int64_t pixels, int channels, float* out) {
  for (std::int64_t at = 0; at < pixels * channels; at += channels) {
    for (int i = 0; i < channels; i += lanes()) {
      const int count = channels - i;
      Vector value = hn::MulAdd(load_some(a + i, count), load_some(x + at + i, count),
                                load_some(c + i, count));
      if (y != nullptr)
        value = hn::MulAdd(load_some(b + i, count), load_some(y + at + i, count), value);
      store_some(value, out + at + i, count);
    }
  }
}

/// `value` times the slope of a leaky ReLU at `at`.
HWY_INLINE Vector leaked(Vector value, Vector at, float leak) {
  return hn::IfThenElse(hn::Gt(at, hn::Zero(Tag())), value, hn::Mul(value, hn::Set(Tag(), leak)));
}

void modulate(const ModulatedImage& image, const float* shifts, float* out) {
  const auto [x, gains, pixels, channels, leak] = image;
  for (std::int64_t at = 0; at < pixels * channels; at += channels) {
    for (int c = 0; c < channels; c += lanes()) {
      const int count = channels - c;
      const Vector value = hn::MulAdd(load_some(gains + c, count), load_some(x + at + c, count),
                                      load_some(shifts + c, count));
      store_some(leaked(value, value, leak), out + at + c, count);
    }
  }
}

void modulate_backward(const ModulatedImage& image, const float* out, const float* gradient,
                       float* by_x, float* by_amounts) {
  const auto [x, gains, pixels, channels, leak] = image;
  for (int c = 0; c < channels; c += lanes()) {
    const int count = channels - c;
    const Vector gain = load_some(gains + c, count);
    Vector by_gain = hn::Zero(Tag());
    Vector by_shift = by_gain;
    for (std::int64_t at = c; at < pixels * channels; at += channels) {
      const Vector value =
          leaked(load_some(gradient + at, count), load_some(out + at, count), leak);
      by_gain = hn::MulAdd(value, load_some(x + at, count), by_gain);
      by_shift = hn::Add(by_shift, value);
      store_some(hn::Mul(value, gain), by_x + at, count);
    }
    store_some(by_gain, by_amounts + c, count);
    store_some(by_shift, by_amounts + channels + c, count);
  }
}

}  // namespace
}  // namespace causalgan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace causalgan {

HWY_EXPORT(two_vectors);
HWY_EXPORT(multiply);
HWY_EXPORT(gather);
HWY_EXPORT(transpose);
HWY_EXPORT(weighted_rows);
HWY_EXPORT(channel_sums);
HWY_EXPORT(channel_products);
HWY_EXPORT(mix);
HWY_EXPORT(modulate);
HWY_EXPORT(modulate_backward);

int panel_width() {
  return HWY_DYNAMIC_DISPATCH(two_vectors)();
}

void multiply_panel(const PanelProduct& product) {
  HWY_DYNAMIC_DISPATCH(multiply)(product);
}

void gather_panel(const float* from, std::span<const int> rows, int columns, float* panel) {
  HWY_DYNAMIC_DISPATCH(gather)(from, rows, columns, panel);
}

void transpose_to_panel(const float* from, int columns, int depth, float* panel) {
  HWY_DYNAMIC_DISPATCH(transpose)(from, columns, depth, panel);
}

void add_weighted_rows(const float* rows, std::span<const float> factors, std::span<float> sum) {
  HWY_DYNAMIC_DISPATCH(weighted_rows)(rows, factors, sum);
}

void add_channel_sums(const float* x, std::int64_t pixels, int channels, float* sums) {
  HWY_DYNAMIC_DISPATCH(channel_sums)(x, pixels, channels, sums);
}

void add_channel_products(const float* x, const float* a, const float* y, const float* b,
                          std::int64_t pixels, int channels, float* sums) {
  HWY_DYNAMIC_DISPATCH(channel_products)(x, a, y, b, pixels, channels, sums);
}

void mix_channels(const float* x, const float* a, const float* y, const float* b, const float* c,
                  std::int64_t pixels, int channels, float* out) {
  HWY_DYNAMIC_DISPATCH(mix)(x, a, y, b, c, pixels, channels, out);
}

void modulate_channels(const ModulatedImage& image, const float* shifts, float* out) {
  HWY_DYNAMIC_DISPATCH(modulate)(image, shifts, out);
}

void modulate_channels_backward(const ModulatedImage& image, const float* out,
                                const float* gradient, float* by_x, float* by_amounts) {
  HWY_DYNAMIC_DISPATCH(modulate_backward)(image, out, gradient, by_x, by_amounts);
}

}  // namespace causalgan
#endif
