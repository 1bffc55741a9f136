#pragma once

#include "causalgan/graph/identification.h"
#include "causalgan/scm/query/conditional.h"

namespace causalgan {

/// Evaluates kernels on a controller's mechanisms.
///
/// A sum over discrete nodes is exact while it has few terms. Otherwise it runs over evenly spread
/// quantiles of the summed nodes.
class KernelAverage {
 public:
  /// `controller` must outlive this and its results. If the rows `vary` in a continuous value that
  /// the kernel reads, then each gets a few quantiles of its own, whose errors average out over the
  /// rows. If they do not, equal rows are evaluated once, on many quantiles.
  KernelAverage(const Controller& controller, bool vary) : controller_(controller), vary_(vary) {}

  /// The kernel's distribution for each of `rows`, which is [rows, the controller's nodes].
  std::vector<Conditional> conditionals(const Kernel& kernel, std::span<const float> rows) const;

  /// For each row, draws one of the rows that the node's own mechanism is evaluated on.
  std::vector<float> typical_inputs(const Kernel& kernel, std::vector<float> rows) const;

  /// About how many evaluations of a mechanism a row costs.
  int cost(const Kernel& kernel) const;

 private:
  /// The terms of each row's sum. Every row has `count` of them, one after another.
  struct Terms {
    std::vector<float> rows;
    std::vector<double> weights;
    std::size_t count = 1;
  };

  std::size_t quantiles(const Kernel& kernel) const;
  Terms expand(const Kernel& kernel, std::span<const float> rows) const;
  std::vector<Conditional> average(const Kernel& kernel, std::span<const float> rows) const;

  const Controller& controller_;
  bool vary_;
};

}  // namespace causalgan
