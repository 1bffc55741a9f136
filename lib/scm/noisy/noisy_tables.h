#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/privacy/release.h"

// A node's *family* is its parents and itself. Where a family has few combinations of levels, a
// private run learns far more from their counts, released once, than from noisy gradients.
namespace causalgan {

/// Which counts a private run releases. It follows from the graph alone.
struct TablePlan {
  /// The counts of one node's family. A cell's number has a digit for each parent and then one for
  /// the node, which is the lowest.
  struct Counts {
    int node;
    std::int64_t cells;
    double share;  ///< of the release
  };

  /// A node is *counted* if its family is discrete, and it has no parents or at most `most_cells`
  /// cells. With a limit of 0, no node is.
  TablePlan(const Schema& schema, std::int64_t most_cells);

  std::int64_t counted_nodes() const { return std::ranges::count(is_counted, true); }

  /// The tables' share of the controller's budget.
  double share() const;

  std::vector<bool> is_counted;
  /// A family that lies within a larger table is read from that one, and has none of its own.
  std::vector<Counts> tables;
};

/// How many combinations of levels a node's family has, or 0 if a member is continuous.
double cells_of(const Schema& schema, int node);

/// Disjoint sets of roots that are all parents of one node. Relating them matters to that
/// node, and costs no privacy if it is counted. Larger sets are chosen first.
std::vector<std::vector<int>> roots_with_common_child(const Schema& schema, const TablePlan& plan);

/// Lists of counts, each with the layout of TablePlan::Counts.
using CountTables = std::vector<std::vector<float>>;

/// Counts `rows` in each of the plan's tables, and adds noise, within `share` of `release`.
CountTables release_tables(const TablePlan& plan, const Labels& labels,
                           std::span<const std::int64_t> rows, Release& release, double share = 1);

/// Estimates the counts of each node's family from the `noisy` tables, which were released with
/// `noise`. All estimates are positive. A node that is not counted gets an empty list.
CountTables estimate_families(const TablePlan& plan, const Schema& schema, const CountTables& noisy,
                              double noise);

}  // namespace causalgan
