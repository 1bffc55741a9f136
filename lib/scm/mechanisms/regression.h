#pragma once

#include "causalgan/scm/mechanisms/mixture.h"
#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// A function of a node's parents. It reads *lines*: first the parents' values, then the network's
/// hidden units if the regression reads those, and then the features before this one.
struct Feature {
  enum class Kind {
    sum,        ///< The sum of number x line, plus the last number.
    hinge,      ///< The absolute value of such a sum.
    logarithm,  ///< numbers[1] x log(line - numbers[0]) + numbers[2].
    product,    ///< The product of the lines.
    match,      ///< 1 if every line equals its number, and otherwise 0.
    lookup,     ///< The number whose index is on the line.
    band,       ///< 1 if the line is above numbers[0] and at most numbers[1], and otherwise 0.
  };

  Kind kind = Kind::sum;
  std::vector<int> lines = {};
  std::vector<float> numbers = {};
};

/// A weighted sum of the first `features` features, which is added to each of some head outputs.
struct Predictor {
  std::vector<int> outputs;
  int features = 0;
};

/// A mechanism whose head outputs are linear in fixed features of the parents. A continuous
/// node's head is a Mixture.
struct Regression {
  bool reads_network = false;  ///< Only those of format 2 can.
  MixtureForm form = {};
  std::vector<Feature> features = {};
  std::vector<Predictor> predictors = {};
  /// The coefficients of all predictors in a row: first those of the fit, and then those of each
  /// replicate, which is a regression fit on reweighted rows.
  std::vector<std::vector<float>> fits = {};
};

/// An SCM whose mechanisms are these regressions, which read no network.
Scm scm_of(const Schema& schema, Regressions regressions);

/// How many outputs a node's head has under a regression of this form.
int head_size(const Variable& node, MixtureForm form);

/// How many lines there are before the features'.
int input_lines(const ScmModel& model, int node, bool reads_network);

/// How many replicates each of the SCM's regressions has; 0 if it has no regressions.
int count_replicates(const Scm& scm);

// In these, `values` is [rows, nodes], of which only the node's parents are read.

/// Writes the features of `regression`, as [features, rows].
void compute_features(const Scm& scm, int node, const Regression& regression,
                      std::span<const float> values, std::span<float> features);

/// The head's outputs under the SCM's regression for the node, as [rows, outputs].
std::vector<double> regression_heads(const Scm& scm, int node, std::span<const float> values);

/// Gives the node a new value in each row. `noise` has a stream for each row.
void draw_from_regression(const Scm& scm, int node, std::span<float> values,
                          std::span<const Random> noise);

/// The log probability of a discrete node's level, given its logits. It also writes the derivatives
/// as Mixture::log_probability does.
double level_log_probability(std::span<const double> logits, float level,
                             double* gradient = nullptr, double* hessian = nullptr);

}  // namespace causalgan
