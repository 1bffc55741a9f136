#pragma once

#include "causalgan/engine/backend/cuda/body.h"

// The kernels of layers. Images are [rows, pixels, channels]. A `leak` of 1 means no activation.
//
// All but the norm's kernels take four channels at once, so their counts and places are in quads.
namespace causalgan::kernels {

/// output = leaky_relu(x + bias), where `output` may be `x`. If `channels` equals `count`, the bias
/// is a second image, as in a residual block.
struct BiasActivation {
  Index count, channels;
  Values x, bias, output;
  float leak;

  CAUSALGAN_ANYWHERE void operator()(Index i) const {
    const Quad value = x.quad(i) + bias.quad(i % channels);
    output.set_quad(i, value * slope_at(value, leak));
  }
};

/// A reduction over the pixels, with a group for each row and channel.
struct OverPixels {
  static constexpr bool kGroupsAreAdjacent = true;
  Index groups, items, channels;

  CAUSALGAN_ANYWHERE Index place(Index group, Index pixel) const {
    return (group / channels * items + pixel) * channels + group % channels;
  }
};

/// Takes a gradient back through the activation that gave `output`, scales each row by its factor,
/// and sums the `result` for the bias. The `output`, the factors and the `result` may be absent.
struct BiasActivationGradient : OverPixels {
  Values gradient, output, row_factors, result, sums;
  float leak;

  CAUSALGAN_ANYWHERE QuadTotal term(Index group, Index pixel) const {
    const Index i = place(group, pixel);
    Quad value = gradient.quad(i);
    if (output.data != nullptr) value = value * slope_at(output.quad(i), leak);
    if (row_factors.data != nullptr) value = value * four_of(row_factors[group / channels]);
    if (result.data != nullptr) result.set_quad(i, value);
    return {value, {}};
  }
  CAUSALGAN_ANYWHERE void finish(Index group, const QuadTotal& total) const {
    sums.set_quad(group, total.a);
  }
};

/// output = leaky_relu(x (1 + scale) + shift), where `by` has each row's scales and then its
/// shifts. It also stores each 1 + scale in `gain`.
struct Modulation {
  Index count, channels, row_size;
  Values x, by, gain, output;
  float leak;

  CAUSALGAN_ANYWHERE void operator()(Index i) const {
    const Index row = i / row_size;
    const Index scale = 2 * row * channels + i % channels;
    const Quad factor = four_of(1) + by.quad(scale);
    const Quad value = x.quad(i) * factor + by.quad(scale + channels);
    output.set_quad(i, value * slope_at(value, leak));
    if (i % row_size < channels) gain.set_quad(row * channels + i % channels, factor);
  }
};

/// The gradients of Modulation by `x` and by `by`.
struct ModulationGradient : OverPixels {
  Values gradient, output, x, gain, by_x, by_amounts;
  float leak;

  CAUSALGAN_ANYWHERE QuadTotal term(Index group, Index pixel) const {
    const Index i = place(group, pixel);
    Quad value = gradient.quad(i);
    if (output.data != nullptr) value = value * slope_at(output.quad(i), leak);
    const Quad input = x.quad(i);
    by_x.set_quad(i, value * gain.quad(group));
    return {value * input, value};
  }
  CAUSALGAN_ANYWHERE void finish(Index group, const QuadTotal& total) const {
    const Index scale = group + group / channels * channels;
    by_amounts.set_quad(scale, total.a);
    by_amounts.set_quad(scale + channels, total.b);
  }
};

/// A reduction with a group for each row and set of `width` channels.
struct OverNormGroups {
  static constexpr bool kGroupsAreAdjacent = false;
  Index groups, items, channels, width;

  CAUSALGAN_ANYWHERE Index channel(Index group, Index item) const {
    return group * width % channels + item % width;
  }
  CAUSALGAN_ANYWHERE Index place(Index group, Index item) const {
    const Index row = group * width / channels;
    return (row * (items / width) + item / width) * channels + channel(group, item);
  }
};

/// GroupNorm with its scale and shift, and then the activation.
struct NormActivation : OverNormGroups {
  Values x, weight, bias, output, means, inverse_deviations;
  float epsilon, leak;

  // The sums are taken around the group's first value, so that a large mean costs no digits.
  CAUSALGAN_ANYWHERE Total term(Index group, Index item) const {
    const float offset = x[place(group, item)] - x[place(group, 0)];
    return {offset, offset * offset, 0};
  }
  CAUSALGAN_ANYWHERE float mean(Index group, Total total) const {
    return x[place(group, 0)] + total.a / static_cast<float>(items);
  }
  CAUSALGAN_ANYWHERE float inverse_deviation(Total total) const {
    const auto count = static_cast<float>(items);
    return 1 / sqrtf(fmaxf((total.b - total.a * total.a / count) / count, 0) + epsilon);
  }
  CAUSALGAN_ANYWHERE void finish(Index group, Total total) const {
    means.set(group, mean(group, total));
    inverse_deviations.set(group, inverse_deviation(total));
  }
  CAUSALGAN_ANYWHERE void apply(Index group, Index item, Total total) const {
    const Index i = place(group, item);
    const Index c = channel(group, item);
    const float value =
        (x[i] - mean(group, total)) * inverse_deviation(total) * weight[c] + bias[c];
    output.set(i, value * slope_at(value, leak));
  }
};

/// GroupNorm's gradient by its input.
struct NormInputGradient : OverNormGroups {
  Values gradient, x, weight, means, inverse_deviations, result;

  /// Returns the gradient by the normalised value, its product with that value, and that value.
  CAUSALGAN_ANYWHERE Total term(Index group, Index item) const {
    const Index i = place(group, item);
    const float scaled = gradient[i] * weight[channel(group, item)];
    const float normalised = (x[i] - means[group]) * inverse_deviations[group];
    return {scaled, scaled * normalised, normalised};
  }
  CAUSALGAN_ANYWHERE void finish(Index /*group*/, Total /*total*/) const {}
  CAUSALGAN_ANYWHERE void apply(Index group, Index item, Total total) const {
    const Total own = term(group, item);
    const float shared = (total.a + own.c * total.b) / static_cast<float>(items);
    result.set(place(group, item), (own.a - shared) * inverse_deviations[group]);
  }
};

/// Each row's gradient of GroupNorm's scales and shifts.
struct NormWeightGradient : OverPixels {
  Index width;
  Values gradient, x, means, inverse_deviations, by_weight, by_bias;

  CAUSALGAN_ANYWHERE Total term(Index group, Index pixel) const {
    const Index i = place(group, pixel);
    return {gradient[i] * (x[i] - means[group / width]), gradient[i], 0};
  }
  CAUSALGAN_ANYWHERE void finish(Index group, Total total) const {
    by_weight.set(group, total.a * inverse_deviations[group / width]);
    by_bias.set(group, total.b);
  }
};

}  // namespace causalgan::kernels
