#pragma once

#include <optional>
#include <vector>

#include "data/schema.h"
#include "nn/layout.h"

namespace causalgan {

/// Of the leaky ReLU after each hidden layer.
inline constexpr float kLeakySlope = 0.2F;

struct Dense {
  int inputs = 0;
  int outputs = 0;
  Parameter weight;  ///< [outputs, inputs]
  std::optional<Parameter> bias;
};

/// Dense layers, with a leaky ReLU after all but the last.
using Mlp = std::vector<Dense>;

/// The shape of a controller: for each node an MLP from its parents' features to its head.
///
/// A head turns the MLP's outputs and the node's own noise into a value:
///   binary       1 if u < sigmoid(logit), with u uniform; the same as Gumbel-max over two levels
///   categorical  the arg max of logits + Gumbel noise
///   continuous   a monotone spline of one normal value (spline.h)
struct ControllerModel {
  ControllerModel(Schema schema, int node_width);

  int nodes() const { return static_cast<int>(schema.size()); }
  int features() const { return offsets.back(); }

  /// Writes one row's noise to out[0], out[stride], ... It has one value for each feature.
  void draw_noise(Random random, float* out, std::ptrdiff_t stride) const;

  Schema schema;
  std::vector<int> offsets;  ///< see feature_offsets
  std::vector<Mlp> mechanisms;
  ParameterLayout layout;
};

/// The shape of the Wasserstein critic, from a row's features to its score.
struct CriticModel {
  CriticModel(int features, int width);

  Mlp mlp;
  ParameterLayout layout;
};

}  // namespace causalgan
