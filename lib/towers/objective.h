#pragma once

#include <ATen/core/Tensor.h>

#include <limits>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "nn/parameter_group.h"
#include "towers/slice.h"

namespace causalgan {

/// A scalar that training needs of real rows even in a private stage, and so gets with noise.
struct Statistic {
  std::size_t scalar;
  float bound;  ///< a row's value is clamped to between 0 and this
};

/// One update within a step. Phases run in order, and each sees the weights that the last left.
struct Phase {
  std::vector<std::size_t> groups;  ///< the parameter groups that it updates
  bool has_real_term = true;
  bool has_generated_term = true;
  /// In a private stage, all that the real term can add to. Exactly these get noise.
  std::vector<std::size_t> clipped_groups = {};
  std::vector<Statistic> statistics = {};
};

/// What a tower adds its rows to.
struct Sums {
  std::vector<at::Tensor> gradients;  ///< one for each parameter group, flat
  at::Tensor scalars;                 ///< one for each of the objective's scalar names
};

class ClippedSums;

/// What one term feeds the networks. The first dimension of each tensor is the row.
using TermInputs = std::vector<at::Tensor>;

struct Inputs {
  TermInputs real;
  TermInputs generated;
};

/// What a replica computes with. All of it is on the tower's device, and is kept current in place.
struct ReplicaState {
  std::vector<at::Tensor> weights;  ///< flat, one for each group; bfloat16 at that precision
  at::Tensor steering;
  at::Tensor resident;  ///< the objective's bulk data; undefined if it stays on the host
};

/// An objective's networks on one tower.
///
/// A *staged* replica does its work on the host, such as drawing random values, in `load`. Its
/// terms are then tensor operations that never wait for the device. They use only the slice's count
/// and weight, and its step only as far as Objective::variant tells, so they can be recorded once
/// and replayed on other inputs. A replica that is not staged runs on the CPU alone.
class Replica {
 public:
  virtual ~Replica() = default;

  virtual bool is_staged() const { return false; }
  /// The most rows that a term should get at a time.
  virtual std::int64_t most_rows(bool /*clips*/) const {
    return std::numeric_limits<std::int64_t>::max();
  }

  /// The inputs of a tower's rows, on the CPU. It runs a step ahead, on another thread.
  virtual Inputs load(const Batch& /*batch*/) const { return {}; }

  /// Adds `slice.weight` times each row's gradient and scalars. The slice is never empty, and
  /// `inputs` has its rows, on the device. Only this term may read real data.
  virtual void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) = 0;
  /// Takes its place in a private stage. A row's gradient, over all groups together, is first cut
  /// down to a norm of `slice.clip`. One that is not finite counts as zero.
  virtual void add_clipped_term(const Slice& /*slice*/, const TermInputs& /*inputs*/,
                                const ClippedSums& /*sums*/) {
    throw std::logic_error("this model cannot clip its rows");
  }

  /// As add_real_term, for generated rows.
  virtual void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) = 0;

  /// Updates the steering after a phase, from the scalars' means over the global batch. It may fill
  /// in scalars that follow from those. One replica on each device is asked to.
  virtual void steer(std::size_t /*phase*/, const at::Tensor& /*scalars*/) {}
};

/// What a stage trains, and how. It does not know how many towers there are.
class Objective {
 public:
  Objective() = default;
  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;
  virtual ~Objective() = default;

  virtual std::unique_ptr<Replica> make_replica(const ReplicaState& state) const = 0;

  /// Whether a step has this phase. Each step has one at least.
  virtual bool runs(std::int64_t /*step*/, std::size_t /*phase*/) const { return true; }

  /// Which of the plan's batches, from 1, a phase's real term reads. No two read the same.
  virtual std::int64_t real_batch(std::int64_t step, std::size_t /*phase*/) const { return step; }

  /// Steps of one variant run the same operations.
  virtual int variant(std::int64_t /*step*/) const { return 0; }

  /// Data on the host that is too large to copy at each step if a device can keep it.
  virtual at::Tensor bulk_data() const { return {}; }

  /// The learning rates' schedule, at a step from 1 to `steps`.
  virtual double rate_factor(std::int64_t /*step*/, std::int64_t /*steps*/) const { return 1; }

  std::vector<ParameterGroup> groups;
  std::vector<Phase> phases;
  std::vector<std::string> scalar_names;  ///< empty for a scalar that is not a loss to log
  /// The same in a private stage, where real rows add to no scalar but a Statistic.
  std::vector<std::string> private_scalar_names;
  at::Tensor steering;  ///< statistics that carry over to the next step; flat, or undefined
};

}  // namespace causalgan
