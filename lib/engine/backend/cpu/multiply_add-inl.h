// Highway includes this file once for each instruction set, so it has a guard that toggles, and no
// `#pragma once`.
#if defined(CAUSALGAN_MULTIPLY_ADD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CAUSALGAN_MULTIPLY_ADD_INL_H
#undef CAUSALGAN_MULTIPLY_ADD_INL_H
#else
#define CAUSALGAN_MULTIPLY_ADD_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace causalgan::HWY_NAMESPACE {

/// The innermost step of a matrix product. It adds value * x to `left`. With `kTwoVectors`, it also
/// adds value * y to `right`.
template <bool kTwoVectors, typename Vector>
HWY_INLINE void multiply_add(float value, Vector x, Vector y, Vector& left, Vector& right) {
  namespace hn = hwy::HWY_NAMESPACE;
  const Vector factor = hn::Set(hn::DFromV<Vector>(), value);
  left = hn::MulAdd(factor, x, left);
  if constexpr (kTwoVectors) right = hn::MulAdd(factor, y, right);
}

}  // namespace causalgan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
