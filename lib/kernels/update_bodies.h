#pragma once

#include "kernels/body.h"

// The kernels that add up gradients and update the weights.
namespace causalgan::kernels {

/// Adds many parameters' gradients to their sums at once. No two parts may share a target.
struct AddToSums {
  /// A part adds the sum of its `rows` rows of `source` to `target`.
  struct Part {
    Values source;
    float* target;
    Index end;  ///< where the part ends, if all targets are laid end to end
    Index rows, row_stride;
  };
  static constexpr int kMostParts = 48;

  Index count;
  Part parts[kMostParts];  // NOLINT(*-avoid-c-arrays): a GPU cannot call std::array's functions

  CAUSALGAN_ANYWHERE void operator()(Index i) const {
    int p = 0;
    while (i >= parts[p].end) ++p;
    const Index own = p == 0 ? i : i - parts[p - 1].end;
    float sum = 0;
    for (Index r = 0; r < parts[p].rows; ++r) sum += parts[p].source[r * parts[p].row_stride + own];
    parts[p].target[own] += sum;
  }
};

/// A step of Adam and of the moving average, which also writes the weights' bfloat16 copy. The
/// `rates`, the `average` and that copy may each be absent.
struct AdamStep {
  Index count;
  Values gradient, weights, first_moment, second_moment, rates, average, rounded;
  float rate, correction, gain1, gain2, epsilon, average_share;

  CAUSALGAN_ANYWHERE void operator()(Index i) const {
    const float g = gradient[i];
    const float m = first_moment[i] + gain1 * (g - first_moment[i]);
    const float v = second_moment[i] + gain2 * (g * g - second_moment[i]);
    const float own_rate = rates.data == nullptr ? rate : rate * rates[i];
    const float w = weights[i] - own_rate * m / (sqrtf(v * correction) + epsilon);
    first_moment.set(i, m);
    second_moment.set(i, v);
    weights.set(i, w);
    if (average.data != nullptr) average.add(i, average_share * (w - average[i]));
    if (rounded.data != nullptr) rounded.set(i, w);
  }
};

}  // namespace causalgan::kernels
