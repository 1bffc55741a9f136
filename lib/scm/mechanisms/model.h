#pragma once

#include <optional>
#include <vector>

#include "causalgan/data/tables/schema.h"
#include "causalgan/engine/nn/layout.h"
#include "causalgan/scm/mechanisms/options.h"

namespace causalgan {

/// The slope, for negative inputs, of the leaky ReLU after each hidden layer.
inline constexpr float kLeakySlope = 0.2F;

/// Whether a network's head for the node is a spline.
inline bool has_spline(const Variable& node) {
  return !node.is_discrete() && node.traits.is_plain();
}

struct Dense {
  int inputs = 0;
  int outputs = 0;
  Parameter weight;  ///< [outputs, inputs]
  std::optional<Parameter> bias;
};

/// Dense layers, with a leaky ReLU after all but the last.
using Mlp = std::vector<Dense>;

/// The shape of an SCM's networks: an MLP for each node. Only the paper WGAN trains them. Runs of
/// formats 1 and 2 have them too, where an MLP leads from the parents' features to a head.
///
/// A head turns the MLP's outputs and the node's own noise into a value:
///   binary       1 if u < sigmoid(logit), with u uniform; the same as Gumbel-max over two levels
///   categorical  the arg max of logits + Gumbel noise
///   continuous   a monotone spline of one normal value (spline.h); or if the node has
///                ValueTraits, a Mixture, which reads one uniform value
///
/// The paper WGAN has only binary nodes and no such heads. An MLP reads uniform noise
/// and then its parents' outputs, and its own output is the sigmoid of its last layer.
struct ScmModel {
  ScmModel(Schema schema, const ScmOptions& options);

  int nodes() const { return static_cast<int>(schema.size()); }
  int features() const { return offsets.back(); }

  bool is_paper_wgan() const { return wgan_noise > 0; }
  /// How many noise values a row has: one for each feature, or in the paper WGAN, `wgan_noise` for
  /// each node.
  int noise_size() const { return is_paper_wgan() ? wgan_noise * nodes() : features(); }

  /// Writes one row's noise to out[0], out[stride], ...
  void draw_noise(Random random, float* out, std::ptrdiff_t stride) const;

  Schema schema;
  std::vector<int> offsets;  ///< see feature_offsets
  int wgan_noise;            ///< noise values for each node of the paper WGAN; 0 for other models
  std::vector<Mlp> mechanisms;
  ParameterLayout layout;
};

/// Throws InputError, for `--preset paper`, unless all nodes are binary.
void require_binary_nodes(const Schema& schema);

/// The shape of the Wasserstein critic, from a row's features to its score.
struct CriticModel {
  CriticModel(int features, const ScmOptions& options);

  Mlp mlp;
  ParameterLayout layout;
};

}  // namespace causalgan
