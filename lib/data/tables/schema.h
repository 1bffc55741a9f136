#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "causalgan/graph/causal_graph.h"

namespace causalgan {

/// The level that `--missing level` adds.
inline constexpr std::string_view kMissingLevel = "missing";

/// A node of the graph, with all that is known about its values.
///
/// Inside the program, a node's *value* is a float. It is 0 or 1 for a binary node, the index of a
/// level for a categorical node, and (x - mean) / scale for a continuous node. Networks read a
/// value as *features*, which for the three kinds are -1 or 1, a one-hot vector, and the value
/// itself.
struct Variable {
  std::string name;
  std::vector<int> parents;  ///< what its mechanism reads: its causes, and any `proxies`
  NodeKind kind = NodeKind::binary;
  std::vector<std::string> levels;  ///< "0" and "1" if binary, none if continuous
  Range range;
  double mean = 0;
  double scale = 1;
  bool conditions_image = true;
  ValueTraits traits = {};  ///< A continuous node's. Its range and scale leave its outliers out.
  std::vector<int> siblings = {};  ///< as CausalGraph::Node has them
  /// Those of `parents` that are no causes, but tell of hidden ones. A root's are the earlier
  /// roots that it is related to.
  std::vector<int> proxies = {};
  int decimals =
      -1;  ///< How many a continuous node's values are written with, or -1 for any number.

  /// Takes the name and the edges of a graph's node.
  void take_place_of(const CausalGraph::Node& node);

  /// Whether it is a root whose mechanism reads earlier roots, as they go together in the data.
  bool is_related_root() const {
    return !proxies.empty() && proxies == parents && siblings.empty();
  }
  bool is_discrete() const { return kind != NodeKind::continuous; }
  int features() const {
    return kind == NodeKind::categorical ? static_cast<int>(levels.size()) : 1;
  }
  float standardise(double x) const { return static_cast<float>((x - mean) / scale); }

  /// Returns the nearest value that lies within a continuous node's range.
  float clamp(float value) const {
    return std::clamp(value, standardise(range.low), standardise(range.high));
  }

  /// A continuous value as other nodes and the networks read it. An outlier would swamp them, so it
  /// is moved to two deviations outside the range.
  float winsorized(float value) const {
    if (traits.outliers.empty()) return value;
    return std::clamp(value, standardise(range.low) - 2, standardise(range.high) + 2);
  }

  /// The number that lies so many of the node's steps above the low end of its range.
  double step_value(double steps) const {
    return std::round((range.low + steps * traits.step) * 1e6) / 1e6;
  }

  /// The number of the point mass or the outlier that has this value, if any.
  std::optional<double> exact_number(float value) const;

  /// Whether this one value of a continuous node has a probability, and not only a density.
  bool has_probability(float value) const {
    return traits.step > 0 || traits.only_masses || exact_number(value).has_value();
  }

  /// Reads the number that a continuous node's text spells, which for a date is its days. A bare
  /// number is no date, because it could be a year or a spreadsheet's count of days.
  std::optional<double> number_in(std::string_view text) const;
  /// The text that `number_in` reads as this number.
  std::string spell(double number) const;
  /// The usual spelling of a value that `parse` accepts. A number keeps all its digits.
  std::string respell(std::string_view text) const;

  /// Converts `text` to a value, or returns nothing if it spells no value of this node. A
  /// continuous value may lie outside the node's range.
  std::optional<float> parse(std::string_view text) const;

  /// Spells a value as label files do. A continuous value is rounded to `digits` places after the
  /// leading digit of `scale`. The default is as many places as a float resolves.
  std::string format(float value, int digits = 5) const;

  /// Writes the value's features to out[0], out[stride], ...
  void encode(float value, float* out, std::ptrdiff_t stride = 1) const {
    if (kind == NodeKind::categorical) {
      for (int k = 0; k < features(); ++k) out[k * stride] = k == static_cast<int>(value) ? 1 : 0;
    } else {
      *out = kind == NodeKind::binary ? 2 * value - 1 : winsorized(value);
    }
  }

  /// Describes the node's kind as "binary", "categorical (a, b, c)" or "continuous (0 to 1)".
  std::string describe() const;

  bool operator==(const Variable&) const = default;
};

/// A form of a level that is equal for spellings which differ only in case, spaces or a final
/// point.
std::string twin_key(std::string_view level);

/// A graph's nodes, ordered so that parents come before their children.
using Schema = std::vector<Variable>;

std::vector<std::string> variable_names(const Schema& schema);

/// Returns the nodes that condition the image.
std::vector<int> shown_nodes(const Schema& schema);

bool has_hidden_causes(const Schema& schema);

/// Makes each root of each set read the earlier ones, so that they keep their joint distribution.
void relate_roots(Schema& schema, const std::vector<std::vector<int>>& sets);
/// Returns the sets that `relate_roots` was given.
std::vector<std::vector<int>> related_roots(const Schema& schema);
/// Returns the graph in which, beside the declared hidden causes, related roots share one.
MixedGraph graph_with_related_roots(const Schema& schema);

/// Returns the schema's causal edges and hidden causes.
MixedGraph mixed_graph_of(const Schema& schema);
/// The same with names, and without the nodes' declarations.
CausalGraph causal_graph_of(const Schema& schema);

/// Returns the index of every node: 0, 1, 2 and so on.
std::vector<int> all_nodes(const Schema& schema);

/// Returns where each node's features start in a row of features. One more entry at the end holds
/// the row's length.
std::vector<int> feature_offsets(const Schema& schema);

/// Turns values [rows, nodes] into features [rows, features].
std::vector<float> encode_rows(const Schema& schema, std::span<const float> values);

}  // namespace causalgan
