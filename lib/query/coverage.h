#pragma once

#include <set>
#include <string>
#include "data/tables/labels.h"

namespace causalgan {

/// Which values of each node's parents the data shows often enough to learn from. A continuous
/// parent counts in cells that are one deviation wide.
class Coverage {
 public:
  static constexpr std::int64_t kEnoughRows = 10;

  explicit Coverage(const Labels& data);
  /// Throws InputError unless `text` comes from `to_json_text`, for this schema.
  Coverage(const Schema& schema, const std::string& text);
  std::string to_json_text() const;

  /// A sentence for each of the `used` nodes whose parents have rare values in clearly more of
  /// `values`, [rows, nodes], than of the data. The worst come first.
  std::vector<std::string> gaps(std::span<const float> values, const std::vector<bool>& used) const;

 private:
  using Cells = std::vector<int>;
  struct Node {
    std::set<Cells> covered;
    double rare_share = 0;  // of the data's rows
  };

  Cells cells_of(std::size_t node, std::span<const float> row) const;
  std::string describe(std::size_t node, const Cells& cells) const;

  Schema schema_;
  std::vector<Node> nodes_;
};

}  // namespace causalgan
