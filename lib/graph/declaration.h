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

/// What sets a continuous node's values apart from a smooth bell, in the data's units.
struct ValueTraits {
  static constexpr int kMostMasses = 16;
  static constexpr int kMostOutliers = 200;

  std::vector<double> masses = {};  ///< Values that many rows have exactly, in ascending order.
  bool only_masses = false;         ///< Whether there are no other values.
  double step = 0;                  ///< Values lie this far apart, such as 1; or 0 if they do not.
  bool skewed = false;              ///< Whether there is a long tail on the right, as of incomes.
  bool heavy_tailed = false;
  bool clustered = false;
  /// The value of each row that lies far outside the node's range, in ascending order.
  std::vector<double> outliers = {};
  bool is_date =
      false;  ///< Whether the values are days since 1970. Without a step, they have times.

  bool is_plain() const {
    return masses.empty() && outliers.empty() && step == 0 && !skewed && !heavy_tailed &&
           !clustered && !is_date;
  }
  bool operator==(const ValueTraits&) const = default;
};

/// Reads traits from words such as "whole mass=0,20 skewed". Throws InputError for an unknown one.
ValueTraits parse_traits(std::string_view words);
/// Those words. They leave the outliers out, which cannot be declared.
std::string traits_text(const ValueTraits& traits);

/// What the user declares about a node. Whatever is left open is inferred from the data.
struct Declaration {
  std::optional<NodeKind> kind;
  std::vector<std::string> levels;
  std::optional<Range> range;
  std::optional<ValueTraits> traits = std::nullopt;
};

/// Reads the attributes `kind`, `levels` ("a,b,c"), `range` ("low,high") and `traits`. Each may be
/// empty.
Declaration parse_declaration(std::string_view node, std::string_view kind, std::string_view levels,
                              std::string_view range, std::string_view traits = {});

/// Parses the value of `--node`, which is NAME:KIND[:levels or range][:traits], into the node's
/// name and its declaration.
std::pair<std::string, Declaration> parse_node_flag(std::string_view text);

}  // namespace causalgan
