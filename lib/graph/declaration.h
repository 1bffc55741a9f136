#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace causalgan {

enum class NodeKind { binary, categorical, continuous };

std::string_view kind_name(NodeKind kind);

/// Throws InputError unless `name` is a kind's name.
NodeKind parse_kind(std::string_view name);

/// The values of a continuous node, in the data's units, both ends included.
struct Range {
  double low = 0;
  double high = 0;

  bool operator==(const Range&) const = default;
};

/// What the user says about a node. The rest is inferred from the data.
struct Declaration {
  std::optional<NodeKind> kind;
  std::vector<std::string> levels;
  std::optional<Range> range;
};

/// Reads the attributes `kind`, `levels` ("a,b,c") and `range` ("low,high"). Each may be empty.
Declaration parse_declaration(std::string_view node, std::string_view kind, std::string_view levels,
                              std::string_view range);

/// Reads NAME:KIND[:levels or range].
std::pair<std::string, Declaration> parse_node_flag(std::string_view text);

}  // namespace causalgan
