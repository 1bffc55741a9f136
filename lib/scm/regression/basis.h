#pragma once

#include "causalgan/scm/regression/observed_rows.h"
#include "causalgan/scm/regression/terms.h"

namespace causalgan {

/// The features that a node's regression may use, from the simplest to the most flexible, so that a
/// predictor can take the first so many.
struct Basis {
  /// Features whose coefficients share a prior. The first block is the constant, and the second has
  /// the parents and the chosen terms. All later ones are shrunk as far as the data asks.
  struct Block {
    enum class Kind {
      additive,
      modifiers,  ///< These are the products with a parent whose effect most likely varies.
      interactions,
    };

    int end;  ///< The index after its last feature.
    Kind kind = Kind::additive;
  };

  int linear_end() const { return blocks[1].end; }
  /// The end of the blocks that do not combine parents.
  int additive_end() const;

  std::vector<Feature> features;
  std::vector<Block> blocks;
};

/// The terms that each node's own values have asked for.
using ChosenTerms = std::vector<Terms>;

/// Chooses features to suit the table, and notes the node's own terms in `chosen`. In
/// order, they are:
///   - a constant, and each parent: its value, its logarithm too if it is skewed, or its levels
///   - the terms that predict the node, and those that predict one of its parents from the others
///   - for each numeric parent, a curve with hinges at its quantiles and jumps at its point masses
///   - the products of pairs of parents
///   - the combinations of the discrete parents' levels that occur
/// The last three kinds catch what is too weak to be chosen. A kind that would cost too much is
/// left out whole, so that no parent is favoured for its name.
Basis choose_basis(const Scm& scm, int node, const RowsView& table, ChosenTerms& chosen);

/// How many features the constant and the parents themselves have, or for a related root, may have.
int count_linear_features(const Schema& schema, int node);
/// About how many features `choose_basis` gives.
int expected_features(const Schema& schema, int node, std::int64_t rows);

/// How many different rows a node and its parents can have, among so many.
double most_distinct_rows(const Schema& schema, int node, std::int64_t rows);

/// How many of a node's predictors read all of its features.
int count_rich_predictors(const Variable& node);

}  // namespace causalgan
