#pragma once

#include "causalgan/engine/backend/cuda/body.h"

// The kernels of the losses. image/gan/label_loss.h and image/gan/modulated/row_losses.h state
// them.
namespace causalgan::kernels {

CAUSALGAN_ANYWHERE float sigmoid(float x) {
  return 1 / (1 + expf(-x));
}

CAUSALGAN_ANYWHERE float softplus(float x) {
  return x > 20 ? x : log1pf(expf(x));
}

/// The loss of each of a labeler's outputs, and its gradient, with cross-entropy for binary nodes.
struct LabelLosses {
  enum class Kind : std::uint8_t { binary, categorical, continuous };
  /// The features of one categorical node, or of neighbouring nodes of another kind.
  struct Run {
    Index end;
    Kind kind;
  };
  static constexpr int kMostRuns = 64;

  Index count, features, output_stride;
  Values outputs, targets, losses, gradient;
  float row_weight, negligible;
  Run runs[kMostRuns];  // NOLINT(*-avoid-c-arrays): a GPU cannot call std::array's functions

  CAUSALGAN_ANYWHERE void operator()(Index i) const {
    const Index row = i / features;
    const Index feature = i % features;
    int r = 0;
    while (feature >= runs[r].end) ++r;
    const float x = outputs[row * output_stride + feature];
    const float goal = targets[2 * row * features + feature];
    float loss = 0;
    float slope = 0;
    if (runs[r].kind == Kind::binary) {
      loss = softplus(x) - goal * x;
      slope = sigmoid(x) - goal;
    } else if (runs[r].kind == Kind::categorical) {
      const Index first = row * output_stride + (r == 0 ? 0 : runs[r - 1].end);
      const Index end = row * output_stride + runs[r].end;
      float most = x;
      float sum = 0;
      for (Index k = first; k < end; ++k) most = fmaxf(most, outputs[k]);
      for (Index k = first; k < end; ++k) sum += expf(outputs[k] - most);
      loss = -goal * (x - most - logf(sum));
      slope = expf(x - most) / sum - goal;
    } else {
      slope = fabsf(x - goal) > 1 ? copysignf(1, x - goal) : x - goal;
      loss = slope * (x - goal - slope / 2);
    }
    const float weight = targets[(2 * row + 1) * features + feature] * row_weight;
    losses.set(i, loss * weight);
    gradient.set(i, (fabsf(slope) <= negligible ? 0 : slope) * weight);
  }
};

/// A reduction over the discriminator's output, in which each row has a logit and then `features`
/// readings of the labels.
struct OverLogits {
  static constexpr bool kGroupsAreAdjacent = false;
  Index groups, items, features;
  Values output, label_losses, by_readings, by_output;
};

/// The losses of real rows. `scalars` has the discriminator's loss, and then the labeler's.
struct RealLosses : OverLogits {
  Values scalars;
  float weight;

  CAUSALGAN_ANYWHERE Total term(Index /*group*/, Index i) const {
    const Index row = i / (features + 1);
    if (i % (features + 1) == 0) {
      by_output.set(i, -weight * sigmoid(-output[i]));
      return {weight * softplus(-output[i]), 0, 0};
    }
    by_output.set(i, by_readings[i - row - 1]);
    return {0, label_losses[i - row - 1], 0};
  }
  CAUSALGAN_ANYWHERE void finish(Index /*group*/, Total total) const {
    scalars.add(0, total.a);
    scalars.add(1, total.b);
  }
};

/// The losses of generated rows. `scalars` has those of the generator, the discriminator, the
/// labeler, which stays as it is, and the generated labels.
struct GeneratedLosses : OverLogits {
  Values natural, guided, scalars, shown, of_discriminator, of_generator;
  float weight, shown_weight, labeler_weight;

  CAUSALGAN_ANYWHERE Total term(Index /*group*/, Index i) const {
    const Index row = i / (features + 1);
    const float is_shown = natural[row] * shown_weight;
    if (i % (features + 1) > 0) {
      by_output.set(i, by_readings[i - row - 1] * (1 - natural[row]) * labeler_weight);
      return {0, 0, label_losses[i - row - 1] * is_shown};
    }
    const float by_logit = -sigmoid(-output[i]);
    by_output.set(i, natural[row] > 0 ? natural[row] : by_logit * (1 - guided[row]));
    shown.set(row, is_shown);
    of_discriminator.set(row, sigmoid(output[i]) * is_shown);
    of_generator.set(row, (natural[row] > 0 ? by_logit : 1) * weight);
    return {weight * softplus(-output[i]), softplus(output[i]) * is_shown, 0};
  }
  CAUSALGAN_ANYWHERE void finish(Index /*group*/, Total total) const {
    scalars.add(0, total.a);
    scalars.add(1, total.b);
    scalars.add(3, total.c);
  }
};

}  // namespace causalgan::kernels
