#pragma once

#include "causalgan/scm/effects/arm_weights.h"

namespace causalgan {

/// Whether the rows allow a doubly robust answer about `outcomes`: they lack none of the values,
/// enough of them are in the population, and they fall into enough groups to show their variation.
bool suits_doubly_robust(const ObservedRows& data, const BackDoor& question,
                         std::span<const int> outcomes);

/// An outcome's mean under each of two levels of a treatment, by augmented inverse probability
/// weighting (Robins, Rotnitzky and Zhao 1994). It averages a regression's predictions over the
/// population's rows, and adds the weighted residuals. So it is right if either the regression or
/// the weights are.
class DoublyRobust {
 public:
  /// `outcome` has a double for each row.
  DoublyRobust(const ArmWeights& arms, const at::Tensor& outcome, bool is_binary);

  double mean(int arm) const { return means_[arm]; }
  /// Half the width of the 95% interval of first x mean(0) + second x mean(1).
  double margin(double first, double second) const;

 private:
  std::array<double, 2> means_{};
  std::array<at::Tensor, 2> influences_;  // They say how far each row or group moves a mean.
  std::array<at::Tensor, 2> doubts_;      // These are further errors, which no residual shows.
};

}  // namespace causalgan
