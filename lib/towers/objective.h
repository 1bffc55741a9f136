#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nn/parameter_group.h"
#include "towers/slice.h"

namespace causalgan {

/// One update within a step. Phases run in order, and each sees the weights that the last left.
struct Phase {
  std::vector<std::size_t> groups;  ///< the parameter groups that it updates
  bool has_real_term = true;
  bool has_generated_term = true;
};

/// What a tower adds its rows to.
struct Sums {
  std::vector<at::Tensor> gradients;  ///< one for each parameter group, flat
  at::Tensor scalars;                 ///< one for each of the objective's scalar names
};

/// An objective's networks on one tower. Only that tower's thread calls it.
class Replica {
 public:
  virtual ~Replica() = default;

  /// Announces this tower's rows of the coming phase and of the one after, so that it can load the
  /// latter in the background. The slices passed to the two terms then lie within `now`.
  virtual void prepare(const Batch& /*now*/, const Batch& /*next*/) {}

  /// Adds `slice.weight` times each row's gradient and scalars. The slice is never empty.
  /// Only this term may read real data.
  virtual void add_real_term(const Slice& slice, Sums& sums) = 0;

  /// The same for generated rows.
  virtual void add_generated_term(const Slice& slice, Sums& sums) = 0;
};

/// What a stage trains, and how. It does not know how many towers there are.
class Objective {
 public:
  Objective() = default;
  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;
  virtual ~Objective() = default;

  /// `weights` has a flat tensor for each group, on the tower's device, and is kept current.
  virtual std::unique_ptr<Replica> make_replica(const std::vector<at::Tensor>& weights) const = 0;

  /// Called after each phase with the scalars' means over the global batch, to update `steering`.
  virtual void observe(std::size_t /*phase*/, std::span<const float> /*scalars*/) {}

  /// The learning rates' schedule, at a step from 1 to `steps`.
  virtual double rate_factor(std::int64_t /*step*/, std::int64_t /*steps*/) const { return 1; }

  std::vector<ParameterGroup> groups;
  std::vector<Phase> phases;
  std::vector<std::string> scalar_names;  ///< empty for a scalar that is not a loss to log
  std::vector<float> steering;            ///< statistics that carry over to the next step
};

}  // namespace causalgan
