#pragma once

#include <set>
#include <string>
#include "data/tables/labels.h"

namespace causalgan {

/// Records which combinations of each node's parents' values occur in the data often enough to
/// learn from. A continuous parent is binned into cells that are one standard deviation wide.
class Coverage {
 public:
  static constexpr std::int64_t kEnoughRows = 10;

  explicit Coverage(const Labels& data);
  /// Restores a saved coverage. Throws InputError unless `to_json_text` wrote `text` for this
  /// schema.
  Coverage(const Schema& schema, const std::string& text);
  std::string to_json_text() const;

  /// Returns a warning for each of the `used` nodes whose parents have rare values clearly more
  /// often in `values`, [rows, nodes], than in the data. The worst nodes come first.
  std::vector<std::string> gaps(std::span<const float> values, const std::vector<bool>& used) const;

 private:
  using Cells = std::vector<int>;
  struct Node {
    std::set<Cells> covered;
    double rare_share = 0;  // the share of the data's rows whose parent values are rare
  };

  Cells cells_of(std::size_t node, std::span<const float> row) const;
  std::string describe(std::size_t node, const Cells& cells) const;

  Schema schema_;
  std::vector<Node> nodes_;
};

}  // namespace causalgan
