#pragma once

#include <ATen/core/Tensor.h>

#include <map>

#include "causalgan/scm/mechanisms/regression.h"

namespace causalgan {

/// One way to read a node as a number: its value, its logarithm, or whether it has some level. A
/// negative `node` marks the *score* of a regression, which is a weighted sum of its other axes.
struct AxisName {
  int node = 0;
  int index = 0;  ///< It counts the node's axes.

  auto operator<=>(const AxisName&) const = default;
};

/// A function of one axis x.
struct Factor {
  enum class Kind {
    line,   ///< x itself.
    hinge,  ///< The distance of x from `low`.
    band,   ///< 1 if x is above `low` and at most `high`. A step is a band without an upper end.
  };
  static constexpr float kEndless = 1e30F;

  AxisName axis;
  Kind kind = Kind::line;
  float low = 0;
  float high = kEndless;

  auto operator<=>(const Factor&) const = default;
};

/// A product of factors, which are sorted. The empty term is the constant 1.
using Term = std::vector<Factor>;
using Terms = std::vector<Term>;

/// The features of one node's regression. They start with a constant and the parents' axes, which
/// are scaled to suit `values`, [rows, nodes].
class FeatureList {
 public:
  struct Axis {
    AxisName name;
    int line;
    bool is_numeric = false;
    bool is_main = true;  ///< It is false for the score, and for a skewed parent's plain value.
  };

  /// `scm` must outlive this. The parents that are `left_out` get no axes.
  FeatureList(const Scm& scm, int node, std::span<const float> values,
              std::span<const int> left_out = {});

  const std::vector<Feature>& features() const { return features_; }
  const std::vector<Axis>& axes() const { return axes_; }
  int size() const { return static_cast<int>(features_.size()); }
  /// Whether an axis's node has causes, as a treatment does.
  bool is_caused(int node) const {
    return node >= 0 && !scm_.model.schema[node].parents.empty() &&
           !scm_.model.schema[node].is_related_root();
  }
  /// The index of the feature on a line.
  int feature_on(int line) const { return line - static_cast<int>(parents_.size()); }

  /// Adds the sum of the features so far, times these weights, as the axis of the score.
  void add_score(std::span<const float> weights);
  /// Adds each term with its factors, unless it is there already or reads a node that is no parent.
  /// It stops once there are `most` features.
  void add(const Terms& terms, int most = INT_MAX);

  /// The features of each row of `values`, as floats [features, rows].
  at::Tensor compute(std::span<const float> values) const;

 private:
  /// Returns the new feature's line.
  int append(Feature feature);
  void add_axis(int parent, Feature feature, bool is_numeric, bool is_main = true);
  void add_parent(int parent, std::vector<float> column);
  void add_continuous_parent(int parent, std::vector<float> column);
  int line_of(const Term& term);

  const Scm& scm_;
  int node_;
  const std::vector<int>& parents_;
  std::vector<Feature> features_;
  std::vector<Axis> axes_;
  std::map<Term, int> lines_;
};

/// An SCM that serves only to make the features of `node` from these parents.
Scm regression_frame(Schema schema, int node, std::vector<int> parents);

/// The numbers that a categorical node's levels spell, if all of three or more do.
std::vector<float> level_numbers(const Variable& node);

}  // namespace causalgan
