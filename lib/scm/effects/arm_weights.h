#pragma once

#include "causalgan/scm/effects/back_door.h"
#include "causalgan/scm/regression/observed_rows.h"
#include "causalgan/scm/regression/terms.h"

namespace causalgan {

/// How well the rows of each level of a treatment can stand for the population in question.
struct ArmOverlap {
  std::int64_t rows = 0;
  /// How many rows of equal weight would tell as much.
  double effective_rows = 0;
  /// The share of the population whose like these rows lack. The regression extrapolates to it.
  double uncovered = 0;
};

/// How far a covariate's mean differs between the two levels, in standard deviations.
struct Balance {
  std::string covariate;
  double before = 0;
  double after = 0;  ///< With the rows' weights.
};

/// Weights by which the rows of each of two levels of a treatment resemble a population. They come
/// from logistic regressions of the treatment, whose terms the data chooses. Tensors have a double
/// for each row.
struct ArmWeights {
  /// Both must outlive this. The rows must have all covariates and the treatment.
  ArmWeights(const ObservedRows& data, const BackDoor& question);
  ArmWeights(const ArmWeights&) = delete;
  ArmWeights& operator=(const ArmWeights&) = delete;
  ~ArmWeights() = default;

  /// The covariates' balance, with the worst first.
  std::vector<Balance> balance() const;

  const ObservedRows& data;
  const BackDoor& question;
  at::Tensor population;              ///< Each row's share of it.
  std::array<at::Tensor, 2> in_arm;   ///< Each row's own weight if it has the level, or else 0.
  std::array<at::Tensor, 2> weights;  ///< Those of an arm add up to about 1.
  std::array<ArmOverlap, 2> overlap;
  Terms terms;  ///< The terms that predict the treatment.
};

}  // namespace causalgan
