#include "causalgan/engine/backend/cpu/winograd_transforms.h"

#include <array>
#include <utility>

#include "causalgan/engine/backend/cpu/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "causalgan/engine/backend/cpu/winograd_transforms.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace causalgan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kWinogradRun>;
using Vector = hn::Vec<Tag>;

/// The matrix that lifts `side` values along one axis to the points 0, 1, -1, 2 and infinity.
struct Lifting {
  int side;
  std::array<std::array<float, kWinogradSide>, kWinogradSide> rows;
};

// Each point's row holds the coefficients of the polynomial that is zero at the other points.
constexpr Lifting kOfInput = {5,
                              {{{2, -1, -2, 1, 0},
                                {0, -2, -1, 1, 0},
                                {0, 2, -3, 1, 0},
                                {0, -1, 0, 1, 0},
                                {0, 2, -1, -2, 1}}}};
// Each point's row holds that point's powers.
constexpr Lifting kOfOutput = {
    4, {{{1, 0, 0, 0}, {1, 1, 1, 1}, {1, -1, 1, -1}, {1, 2, 4, 8}, {0, 0, 0, 1}}}};
// Each point's row holds its powers, divided by the value there of its polynomial in kOfInput.
constexpr Lifting kOfKernel = {
    2, {{{0.5F, 0}, {-0.5F, -0.5F}, {-1 / 6.0F, 1 / 6.0F}, {1 / 6.0F, 1 / 3.0F}, {0, 1}}}};

// The kernels of two channels lie too far apart for the processor to foresee the next one.
constexpr int kRunsAhead = 4;

HWY_INLINE void prefetch_kernel(const float* kernels, const Strides& strides, int run, int length) {
  for (int i = 0; i < length; i += kWinogradRun) {
    const float* corner = kernels + run * strides.next + i;
    for (const float* line : {corner, corner + strides.down}) {
      hwy::Prefetch(line);
      hwy::Prefetch(line + strides.across);
    }
  }
}

template <const Lifting& kLifting, bool kLowers>
struct Transformer {
  static constexpr int kFrom = kLowers ? kWinogradSide : kLifting.side;
  static constexpr int kTo = kLowers ? kLifting.side : kWinogradSide;

  static constexpr float factor(int to, int from) {
    return kLowers ? kLifting.rows[from][to] : kLifting.rows[to][from];
  }

  /// Returns `sum` plus the terms of result kResult, from input kAt on. The terms are unrolled at
  /// compile time, so those with a factor of zero cost nothing.
  template <int kResult, int kAt, bool kStarts, typename... Rest>
  static HWY_INLINE Vector add_terms(Vector sum, Vector x, Rest... rest) {
    constexpr float kFactor = factor(kResult, kAt);
    if constexpr (kFactor == 1) {
      sum = kStarts ? x : hn::Add(sum, x);
    } else if constexpr (kFactor == -1) {
      sum = hn::Sub(sum, x);
    } else if constexpr (kFactor != 0) {
      sum = hn::MulAdd(hn::Set(Tag(), kFactor), x, sum);
    }
    if constexpr (kAt + 1 < kFrom) {
      return add_terms<kResult, kAt + 1, (kStarts && kFactor == 0)>(sum, rest...);
    } else {
      return sum;
    }
  }

  template <bool kAdds, int kResult = 0, typename... Vectors>
  static HWY_INLINE void store_results(float* to, std::ptrdiff_t step, Vectors... inputs) {
    const Vector before = kAdds ? hn::LoadU(Tag(), to) : hn::Zero(Tag());
    hn::StoreU(add_terms<kResult, 0, !kAdds>(before, inputs...), Tag(), to);
    if constexpr (kResult + 1 < kTo) store_results<kAdds, kResult + 1>(to + step, step, inputs...);
  }

  template <bool kAdds, int... kInputs>
  static HWY_INLINE void along_axis(const float* from, std::ptrdiff_t from_step, float* to,
                                    std::ptrdiff_t to_step,
                                    std::integer_sequence<int, kInputs...> /*inputs*/) {
    store_results<kAdds>(to, to_step, hn::LoadU(Tag(), from + kInputs * from_step)...);
  }

  static void run(const WinogradTransform& shared) {
    const auto [from, in, to, out, length, runs] = shared;  // local, so no store changes them
    const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(Tag()));
    constexpr auto kInputs = std::make_integer_sequence<int, kFrom>();
    HWY_ALIGN std::array<float, kTo * kFrom * kWinogradRun> halfway;
    for (int r = 0; r < runs; ++r) {
      if constexpr (kLifting.side == kOfKernel.side) {
        if (r + kRunsAhead < runs)
          prefetch_kernel(kLowers ? to : from, kLowers ? out : in, r + kRunsAhead, length);
      }
      for (std::ptrdiff_t i = 0; i < length; i += lanes) {
        for (int x = 0; x < kFrom; ++x) {
          along_axis<false>(from + r * in.next + x * in.across + i, in.down, &halfway[x * lanes],
                            kFrom * lanes, kInputs);
        }
        for (int y = 0; y < kTo; ++y) {
          along_axis<kLowers>(&halfway[y * kFrom * lanes], lanes,
                              to + r * out.next + y * out.down + i, out.across, kInputs);
        }
      }
    }
  }
};

template <bool kLowers>
HWY_INLINE void transform_part(WinogradPart part, const WinogradTransform& transform) {
  if (part == WinogradPart::input) return Transformer<kOfInput, kLowers>::run(transform);
  if (part == WinogradPart::output) return Transformer<kOfOutput, kLowers>::run(transform);
  Transformer<kOfKernel, kLowers>::run(transform);
}

void lift(WinogradPart part, const WinogradTransform& transform) {
  transform_part<false>(part, transform);
}

void lower(WinogradPart part, const WinogradTransform& transform) {
  transform_part<true>(part, transform);
}

}  // namespace
}  // namespace causalgan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace causalgan {

HWY_EXPORT(lift);
HWY_EXPORT(lower);

void winograd_lift(WinogradPart part, const WinogradTransform& transform) {
  HWY_DYNAMIC_DISPATCH(lift)(part, transform);
}

void winograd_lower(WinogradPart part, const WinogradTransform& transform) {
  HWY_DYNAMIC_DISPATCH(lower)(part, transform);
}

}  // namespace causalgan
#endif
