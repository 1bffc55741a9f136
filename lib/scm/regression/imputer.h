#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/scm/mechanisms/regression.h"

namespace causalgan {

/// Keeps a value for each missing one, and moves those values towards their posterior given the
/// rest of their row, by the Metropolis-Hastings method.
class Imputer {
 public:
  /// `data` must outlive this, and each of its columns must have a value in some row. Missing
  /// values start as those of random other rows.
  Imputer(const Labels& data, std::uint64_t seed);

  /// The completed table, [rows, nodes].
  const std::vector<float>& values() const { return values_; }

  /// Proposes new values from the SCM's regressions: a few times for all of a row's missing
  /// values together, and then for each on its own.
  void sweep(const Scm& scm, std::int64_t round);

 private:
  /// Nodes that are proposed together, and the rows that lack any of them.
  struct Block {
    std::vector<int> nodes;
    std::vector<int> children;
    std::vector<std::int64_t> rows;
  };

  Block block_of(std::vector<int> nodes) const;
  void propose(const Scm& scm, const Block& block, const Random& random);
  bool is_missing(std::int64_t row, int node) const { return std::isnan(data_.row(row)[node]); }

  const Labels& data_;
  std::uint64_t seed_;
  std::vector<float> values_;
  std::vector<Block> blocks_;
};

}  // namespace causalgan
