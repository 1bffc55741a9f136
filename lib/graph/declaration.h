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

/// The range of a continuous node's values, in the data's units. Both ends are included.
struct Range {
  double low = 0;
  double high = 0;

  bool operator==(const Range&) const = default;
};

/// What the user declares about a node. Whatever is left open is inferred from the data.
struct Declaration {
  std::optional<NodeKind> kind;
  std::vector<std::string> levels;
  std::optional<Range> range;
};

/// Reads the attributes `kind`, `levels` ("a,b,c") and `range` ("low,high"). Each may be empty.
Declaration parse_declaration(std::string_view node, std::string_view kind, std::string_view levels,
                              std::string_view range);

/// Parses the value of `--node`, which is NAME:KIND[:levels or range], into the node's name and its
/// declaration.
std::pair<std::string, Declaration> parse_node_flag(std::string_view text);

}  // namespace causalgan
