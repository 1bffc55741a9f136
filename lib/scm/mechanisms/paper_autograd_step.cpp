#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/linear.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

#include "causalgan/engine/nn/row_gradients.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/towers/clipped_sums.h"
#include "causalgan/scm/mechanisms/objective.h"

namespace causalgan {
namespace {

at::Tensor draw_noise(const ScmModel& model, const Slice& slice, Purpose purpose) {
  std::vector<float> host(slice.count * model.noise_size());
  for (std::int64_t r = 0; r < slice.count; ++r) {
    model.draw_noise(slice.random(purpose, r), &host[r * model.noise_size()], 1);
  }
  return to_tensor(host, {slice.count, model.noise_size()}, at::kCPU);
}

/// Where the penalty's point lies between each fake (0) and its real row (1), [rows, 1].
at::Tensor mixing_weights(const Slice& slice) {
  std::vector<float> host(slice.count);
  for (std::int64_t r = 0; r < slice.count; ++r) {
    host[r] = slice.random(Purpose::interpolation, r).uniform();
  }
  return to_tensor(host, {slice.count, 1}, at::kCPU);
}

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

Leaves::Leaves(const ParameterLayout& layout, const at::Tensor& flat) {
  for (const Parameter& parameter : layout.parameters()) {
    shared_.push_back(view_of(flat, parameter).detach().requires_grad_());
  }
  leaves_ = shared_;
}

void Leaves::spread(std::int64_t rows) {
  leaves_ = shared_;
  if (rows == 0) return;
  for (at::Tensor& leaf : leaves_) {
    std::vector<std::int64_t> shape = leaf.sizes().vec();
    shape.insert(shape.begin(), rows);
    leaf = leaf.detach().expand(shape).requires_grad_();
  }
}

at::Tensor Leaves::run(const Mlp& mlp, std::size_t first, at::Tensor x) const {
  const std::vector<at::Tensor>& leaves = c10::GradMode::is_enabled() ? leaves_ : shared_;
  for (const Dense& dense : mlp) {
    const at::Tensor& weight = leaves[first++];
    const at::Tensor bias = dense.bias ? leaves[first++] : at::Tensor();
    if (weight.dim() == 2) {
      x = at::linear(x, weight, bias);
    } else {
      x = (weight * x.unsqueeze(1)).sum(2);
      if (bias.defined()) x = x + bias;
    }
    if (&dense != &mlp.back()) x = at::leaky_relu(x, kLeakySlope);
  }
  return x;
}

void Leaves::add_gradient(const at::Tensor& loss, const at::Tensor& sums) const {
  std::vector<at::Tensor> gradients = torch::autograd::grad({loss}, leaves_);
  for (at::Tensor& gradient : gradients) gradient = gradient.flatten(sums.dim() - 1);
  sums.add_(at::cat(gradients, -1));
}

class PaperAutogradReplica final : public Replica {
  using enum ScmObjective::Group;
  enum Input : std::size_t { kNoise, kValues, kMixing };  // Generated rows have only kNoise.

 public:
  PaperAutogradReplica(const ScmObjective& objective, const ReplicaState& state)
      : objective_(objective),
        model_(objective.model),
        mechanisms_(model_.layout, state.weights[kMechanisms]),
        critic_(objective.critic.layout, state.weights[kCritic]) {}

  bool is_staged() const override { return true; }

  std::int64_t most_rows(bool clips) const override {
    constexpr std::int64_t kMostValues = 32'000'000;  // in the gradients of all rows together
    return clips ? kMostValues / objective_.critic.layout.size() + 1 : Replica::most_rows(clips);
  }

  Inputs load(const Batch& batch) const override {
    const Slice& real = batch.real;
    return {{draw_noise(model_, real, Purpose::paired_labels),
             to_tensor(objective_.labels.gather(real.rows), {real.count, model_.nodes()}, at::kCPU),
             mixing_weights(real)},
            {draw_noise(model_, batch.generated, Purpose::generated_labels)}};
  }

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const OnThisThread on_this_thread;
    const at::Tensor& real = inputs[kValues];
    const at::Tensor fake = generate(inputs[kNoise], /*recorded=*/false);
    const at::Tensor between = fake.lerp(real, inputs[kMixing]).requires_grad_();
    const at::Tensor slope = torch::autograd::grad({score(between).sum()}, {between}, {},
                                                   /*retain_graph=*/true, /*create_graph=*/true)[0];
    const at::Tensor penalty = slice.weight * (slope.norm(2, {1}) - 1).square().sum();
    const at::Tensor distance = slice.weight * (score(fake) - score(real)).sum();
    critic_.add_gradient(distance + objective_.options.penalty_weight * penalty,
                         sums.gradients[kCritic]);
    if (!objective_.is_last(slice.phase)) return;
    sums.scalars[ScmObjective::kCriticLoss].add_(distance.detach());
    sums.scalars[ScmObjective::kPenalty].add_(penalty.detach());
  }

  /// Runs `add_real_term` with separate leaves for each row, and clips the rows' gradients.
  void add_clipped_term(const Slice& slice, const TermInputs& inputs,
                        const ClippedSums& sums) override {
    const at::Tensor& like = inputs[kValues];
    Sums of_rows{{{}, like.new_zeros({slice.count, objective_.critic.layout.size()})},
                 like.new_zeros({std::ssize(objective_.scalar_names)})};
    Slice unweighted = slice;
    unweighted.weight = 1;
    critic_.spread(slice.count);
    add_real_term(unweighted, inputs, of_rows);
    critic_.spread(0);
    RowGradients rows;
    rows.add(of_rows.gradients[kCritic], sums.gradient(kCritic));
    rows.add_clipped(slice.clip, slice.weight);
  }

  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const OnThisThread on_this_thread;
    mechanisms_.add_gradient(
        -slice.weight * score(generate(inputs[kNoise], /*recorded=*/true)).sum(),
        sums.gradients[kMechanisms]);
  }

 private:
  at::Tensor score(const at::Tensor& labels) const {
    return critic_.run(objective_.critic.mlp, 0, labels);
  }

  at::Tensor generate(const at::Tensor& noise, bool recorded) const {
    const c10::AutoGradMode recording(recorded);
    const std::vector<at::Tensor> own_noise = noise.split(model_.wgan_noise, 1);
    std::vector<at::Tensor> outputs;
    for (int n = 0; n < model_.nodes(); ++n) {
      std::vector<at::Tensor> inputs = {own_noise[n]};
      for (const int parent : model_.schema[n].parents) inputs.push_back(outputs[parent]);
      const Mlp& mlp = model_.mechanisms[n];
      outputs.push_back(mechanisms_.run(mlp, 2 * mlp.size() * n, at::cat(inputs, 1)).sigmoid());
    }
    return at::cat(outputs, 1);
  }

  const ScmObjective& objective_;
  const ScmModel& model_;
  Leaves mechanisms_;
  Leaves critic_;
};

}  // namespace

std::unique_ptr<Replica> make_paper_autograd_replica(const ScmObjective& objective,
                                                     const ReplicaState& state) {
  return std::make_unique<PaperAutogradReplica>(objective, state);
}

}  // namespace causalgan
