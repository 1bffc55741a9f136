#pragma once

#include "causalgan/engine/backend/cuda/body.h"

// The kernels that add up gradients, and update the weights and the adaptive state.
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
  int used;                ///< how many of the parts are filled
  Part parts[kMostParts];  // NOLINT(*-avoid-c-arrays): a GPU cannot call std::array's functions

  CAUSALGAN_ANYWHERE void operator()(Index i) const {
    int p = 0;  // A binary search finds the first part that ends after i.
    for (int last = used - 1; p < last;) {
      const int middle = (p + last) / 2;
      if (parts[middle].end <= i) {
        p = middle + 1;
      } else {
        last = middle;
      }
    }
    const Index own = p == 0 ? i : i - parts[p - 1].end;
    float sum = 0;
    for (Index r = 0; r < parts[p].rows; ++r) sum += parts[p].source[r * parts[p].row_stride + own];
    parts[p].target[own] += sum;
  }
};

/// A step of Adam and of the EMA, which also writes the weights' bfloat16 copy. The
/// `rates`, the `ema` and that copy may each be absent.
struct AdamStep {
  Index count;
  Values gradient, weights, first_moment, second_moment, rates, ema, rounded;
  float rate, correction, gain1, gain2, epsilon, ema_share;

  CAUSALGAN_ANYWHERE void operator()(Index i) const {
    const float g = gradient[i];
    const float m = first_moment[i] + gain1 * (g - first_moment[i]);
    const float v = second_moment[i] + gain2 * (g * g - second_moment[i]);
    const float own_rate = rates.data == nullptr ? rate : rate * rates[i];
    const float w = weights[i] - own_rate * m / (sqrtf(v * correction) + epsilon);
    first_moment.set(i, m);
    second_moment.set(i, v);
    weights.set(i, w);
    if (ema.data != nullptr) ema.add(i, ema_share * (w - ema[i]));
    if (rounded.data != nullptr) rounded.set(i, w);
  }
};

/// A step of the rule in image/gan/modulated/ada.h, for which one thread is enough.
struct AdaStep {
  static constexpr float kLeastLoss = 0.95F;  // A discriminator that guesses has a loss of 1.39.
  static constexpr float kRate = 2e-3F;
  static constexpr float kLogFactorPerStrength = 5;
  static constexpr float kMostLogFactor = 3.5F;
  // The limit of the probability rises from 0 to its highest between these numbers of passes.
  static constexpr float kFirstPass = 10;
  static constexpr float kLastPass = 30;

  Index count;
  Values loss, new_passes, probability, log_factor, passes, shown_probability, shown_factor;
  float most_probability;

  CAUSALGAN_ANYWHERE void operator()(Index i) const {
    passes.set(i, fminf(passes[i] + new_passes[i], kLastPass));
    const float limit =
        fmaxf(passes[i] - kFirstPass, 0) * (most_probability / (kLastPass - kFirstPass));
    const float strength = fmaxf(
        probability[i] + log_factor[i] / kLogFactorPerStrength + kRate * (kLeastLoss - loss[i]), 0);
    probability.set(i, fminf(strength, limit));
    log_factor.set(i, fminf(kLogFactorPerStrength * (strength - probability[i]), kMostLogFactor));
    shown_probability.set(i, probability[i]);
    shown_factor.set(i, expf(log_factor[i]));
  }
};

}  // namespace causalgan::kernels
