#pragma once

#include <array>

#include "causalgan/data/tables/schema.h"

namespace causalgan {

/// The choices that a mixture leaves open for a node.
struct MixtureForm {
  int components = 1;
  bool logarithmic = false;  ///< Whether the components are normal in the logarithm of the value.
  /// Whether each component's outputs are added to a start of its own. A network's outputs all
  /// begin near 0, and components that begin alike would stay alike.
  bool staggered = false;
};

/// The form of the head that a network has for a node with traits.
MixtureForm network_form(const Variable& node);

/// The head of a continuous node as a choice among *pieces*: some normal components, each of the
/// node's point masses, and last, all of its outliers together.
///
/// A component's value is clamped to the node's range, and then rounded to the node's step if it
/// has one. The head's outputs are the components' means, the logarithms of their deviations, and a
/// logit for each piece. Values are standardised, as everywhere in the SCM.
class Mixture {
 public:
  static constexpr int kMostComponents = 6;
  static constexpr int kMostPieces = kMostComponents + ValueTraits::kMostMasses + 1;
  static constexpr int kMostOutputs = 2 * kMostComponents + kMostPieces;
  static constexpr double kLeastDeviation = 2e-5;  ///< It is added to each deviation.
  static constexpr double kLargestLogDeviation = 10;

  using Head = std::array<double, kMostOutputs>;

  /// `node` must outlive this object.
  Mixture(const Variable& node, MixtureForm form);

  int components() const { return form_.components; }
  int pieces() const { return pieces_; }
  int outputs() const { return 2 * components() + pieces_; }
  int mean_output(int component) const { return component; }
  int deviation_output(int component) const { return components() + component; }
  int logit_output(int piece) const { return 2 * components() + piece; }

  /// What `staggered` adds to a component's mean, and to every log deviation.
  double mean_start(int component) const;
  double deviation_start() const { return form_.staggered ? -0.5 : 0; }

  /// The scale on which the components are normal.
  double warp(double value) const;
  /// The value whose logarithm would be minus infinity.
  double origin() const { return origin_; }
  /// The ends of the components' values, and the step between them, which is 0 if there is none.
  float low() const { return low_; }
  float high() const { return high_; }
  double step() const { return step_; }

  /// How a value can come about, which does not depend on the head's outputs.
  struct Place {
    /// The warped values of a component that give it. If they are equal, it has only a density.
    double low = 0;
    double high = 0;
    bool in_components = false;
    double log_slope = 0;  ///< Of `warp`, for a density.
    int piece = -1;        ///< The point mass or the outliers that have the value, if any.
    double log_share = 0;  ///< The value's share of that piece.
  };
  Place locate(float value) const;

  /// The logarithm of a value's probability, or of its density if it has none. It also writes the
  /// derivatives by the outputs to those of `gradient` and `hessian`, [outputs, outputs], that are
  /// not null.
  double log_probability(const double* head, const Place& place, double* gradient = nullptr,
                         double* hessian = nullptr) const;

  /// The probability of the values from `low` to `high`, both included.
  double mass(const double* head, float low, float high) const;

  /// The mean of the values that are no outliers, and its derivative by a common shift of the
  /// components' means. Rounding to a step is accounted for only approximately.
  std::pair<double, double> mean(const double* head) const;

  /// Turns one uniform value into a draw. Its first digits choose the piece, and the rest the
  /// value.
  float draw(const double* head, double uniform) const;
  /// A draw from the values from `low` to `high`, for two uniform values.
  float draw(const double* head, float low, float high, double for_piece, double within) const;

  /// The value that has the same rank under `other` as `observed` has under `head`. `uniform`
  /// breaks the tie if the observed value has a probability of its own.
  float same_rank(const double* head, float observed, const double* other, double uniform) const;

 private:
  using Weights = std::array<double, kMostPieces>;
  struct Normal {
    double mean;
    double deviation;
  };

  Weights weights(const double* head) const;
  Normal component(const double* head, int k) const;
  /// The warped values that give those from `low` to `high`.
  std::pair<double, double> preimage(float low, float high) const;
  /// Each piece's probability of giving a value from `low` to `high`.
  Weights masses(const double* head, float low, float high) const;
  float value_in(const double* head, int piece, float low, float high, double uniform) const;
  float grid_value(double steps) const;

  const Variable* node_;
  MixtureForm form_;
  int pieces_;
  float low_;
  float high_;
  double step_;
  double origin_;
  double warped_low_;
  double warped_high_;
};

/// The standard normal value at the quantile `uniform` of those between `low` and `high`.
double normal_quantile_between(double low, double high, double uniform);

}  // namespace causalgan
