#pragma once

#include <c10/core/GradMode.h>
#include "causalgan/scm/mechanisms/objective.h"

namespace causalgan {

/// While this object lives, backward passes run on the calling tower's thread. Otherwise autograd
/// would run those of all towers of a GPU on one thread of its own, and not on the thread that is
/// capturing a CUDA graph.
class OnThisThread {
 public:
  OnThisThread() { state_.set_multithreading_enabled(false); }
  OnThisThread(const OnThisThread&) = delete;
  OnThisThread& operator=(const OnThisThread&) = delete;
  ~OnThisThread() { state_.set_multithreading_enabled(before_); }

 private:
  c10::AutogradState& state_ = c10::AutogradState::get_tls_state();
  bool before_ = state_.get_multithreading_enabled();
};

/// A group's parameters as autograd leaves that share its memory. Each parameter is a separate
/// leaf. If they were slices of one flat leaf, autograd would allocate a buffer of the whole size
/// for each one's gradient.
class Leaves {
 public:
  Leaves(const ParameterLayout& layout, const at::Tensor& flat);

  /// Runs `mlp` on `x`. `first` is the index of the MLP's first parameter in the layout.
  at::Tensor run(const Mlp& mlp, std::size_t first, at::Tensor x) const;
  void add_gradient(const at::Tensor& loss, const at::Tensor& sums) const;

  /// Gives each of `rows` rows its own leaves, which still share the group's memory. After this,
  /// `add_gradient` gives each row's gradient, and takes `sums` of [rows, size]. A count of 0
  /// restores the shared leaves.
  void spread(std::int64_t rows);

 private:
  std::vector<at::Tensor> shared_;
  std::vector<at::Tensor> leaves_;
};

/// What the autograd steps of the default SCM and of the paper WGAN have in common:
/// loading the inputs, and the critic.
class AutogradReplica : public Replica {
 public:
  bool is_staged() const override { return true; }
  std::int64_t most_rows(bool clips) const override;
  Inputs load(const Batch& batch) const override;

  /// Runs `add_real_term` with separate leaves for each row, and clips the rows' gradients.
  void add_clipped_term(const Slice& slice, const TermInputs& inputs,
                        const ClippedSums& sums) override;

 protected:
  enum Input : std::size_t { kNoise, kValues, kMixing };  // generated rows have only kNoise

  AutogradReplica(const ScmObjective& objective, const ReplicaState& state);

  const ScmObjective& objective() const { return objective_; }
  const ScmModel& model() const { return objective_.model; }

  at::Tensor score(const at::Tensor& features) const;
  at::Tensor run_mechanism(int node, const at::Tensor& input) const;
  void train_mechanisms(const at::Tensor& loss, Sums& sums) const;
  void add_critic_term(const Slice& slice, const at::Tensor& real, const at::Tensor& fake,
                       const at::Tensor& mixing, Sums& sums) const;

 private:
  const ScmObjective& objective_;
  Leaves mechanisms_;
  Leaves critic_;
};

}  // namespace causalgan
