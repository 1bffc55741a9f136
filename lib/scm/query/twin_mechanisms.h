#pragma once

#include "causalgan/scm/query/estimand_average.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {

/// The mechanisms of a TwinNetwork's nodes, which come from those of a trained SCM. In all of its
/// functions, `values` is [rows, the twin network's nodes].
class TwinMechanisms {
 public:
  /// `base` must outlive this.
  TwinMechanisms(const Scm& base, TwinNetwork twin_network);

  const TwinNetwork& twin_network() const { return twin_network_; }

  /// Whether the node has no distribution of its own, so that only `compute` can give its value.
  bool is_computed(int node) const;
  /// Gives such a node its value in each row. `noise` has a stream for each row.
  void compute(int node, std::span<float> values, std::span<const Random> noise) const;
  /// The distribution of any other node in each row.
  std::vector<Conditional> conditionals(int node, std::span<const float> values) const;

  /// Which of a row's streams the node takes. The first version of each of the model's nodes takes
  /// that node's, so that two queries share their noise.
  std::uint64_t stream_of(int node) const { return streams_[node]; }

  /// For a node with an estimand: rows of the model's nodes, such as its mechanism gets to read.
  std::vector<float> typical_inputs(int node, std::span<const float> values) const;
  /// About how many times more than usual the costliest node takes for a row.
  int cost() const;

  /// Returns the rows as the model's nodes have them after the actions. One that is not needed is
  /// 0.
  std::vector<float> project(std::span<const float> values) const;

 private:
  /// Fills `rows`, [rows, the model's nodes], with what the node's estimand reads.
  void gather_inputs(int node, std::span<const float> values, std::vector<float>& rows) const;

  const Scm& base_;
  TwinNetwork twin_network_;
  std::vector<bool> reads_varying_;  // whether a node reads a continuous value that differs by row
  std::vector<std::uint64_t> streams_;
};

/// Returns an SCM of which `twin_mechanisms->twin_network().query` is an ordinary query with the
/// same answer. `scm` must outlive it. Throws InputError if the query is not identifiable and does
/// not allow that, or if the SCM is the paper's.
Scm twin_scm(const Scm& scm, const Query& query, std::span<const int> wanted);

}  // namespace causalgan
