#pragma once

#include <map>
#include <set>
#include <string>
#include "causalgan/data/tables/labels.h"

namespace causalgan {

/// Records which combinations of each node's parents' values occur in the data often enough to
/// learn from. A continuous parent is binned into cells that are one standard deviation wide.
class Overlap {
 public:
  static constexpr std::int64_t kEnoughRows = 10;

  explicit Overlap(const Labels& data);
  /// Restores a saved coverage. Throws InputError unless `to_json_text` wrote `text` for this
  /// schema.
  Overlap(const Schema& schema, const std::string& text);
  std::string to_json_text() const;

  /// Rows that an action has produced.
  struct Cases {
    std::span<const float> values;  ///< [rows, nodes]
    std::vector<bool> used;         ///< marks the nodes whose mechanisms the answer needs
    std::vector<bool> moved;        ///< marks the nodes that the action sets, and their descendants
  };

  /// Returns at most one warning for each used node, if one of the actions often gives a moved
  /// parent a value that the data lacks, either altogether or beside the other parents' values.
  /// Combinations that are rare only because the table is small do not count. The worst nodes come
  /// first.
  std::vector<std::string> gaps(std::span<const Cases> actions) const;

 private:
  using Cells = std::vector<int>;
  struct Node {
    std::set<Cells> covered;
    double rare_share = 0;  // the share of the data's rows whose parent values are rare
    // The number of rows with each combination. If there are very many combinations, only a sample
    // of the rows is counted. A file without counts leaves this and `singles` empty.
    std::map<Cells, std::int64_t> counts;
    std::vector<std::map<int, std::int64_t>> singles;  // the rows in each cell of each parent
  };
  class Search;

  Cells cells_of(std::size_t node, std::span<const float> row) const;

  Schema schema_;
  std::vector<Node> nodes_;
};

}  // namespace causalgan
