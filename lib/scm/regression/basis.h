#pragma once

#include "causalgan/scm/mechanisms/regression.h"

namespace causalgan {

/// The features that a node's regression may use, from the simplest to the most flexible, so that a
/// predictor can take the first so many.
struct Basis {
  /// Features whose coefficients share a prior. The first block is the constant, and the second has
  /// the parents themselves. All later ones are shrunk as far as the data asks.
  struct Block {
    int end;  ///< The index after its last feature.
    bool is_interaction = false;
  };

  int linear_end() const { return blocks[1].end; }
  /// The end of the features that do not combine parents.
  int additive_end() const;

  bool reads_network = false;
  std::vector<Feature> features;
  std::vector<Block> blocks;
};

/// Chooses features to suit the parents' values in `values`, [rows, nodes]. In order, they are:
///   - a constant, and each parent: its value, its logarithm too if it is skewed, or its levels
///   - the network's last hidden units, with `reads_network`
///   - for each numeric parent, a curve with hinges at its quantiles and jumps at its point masses
///   - the products of pairs of parents
///   - the combinations of the discrete parents' levels that occur
///   - hinges along fixed random directions, for any other interaction
/// Blocks that would take it beyond `most_features` are left out, but never the first two.
Basis choose_basis(const ScmModel& model, int node, std::span<const float> values,
                   bool reads_network, int most_features);

/// An upper bound on the features that `choose_basis` gives without a limit.
int bound_on_features(const Schema& schema, int node, std::int64_t rows);

}  // namespace causalgan
