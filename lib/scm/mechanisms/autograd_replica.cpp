#include "causalgan/scm/mechanisms/autograd_replica.h"
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/linear.h>
#include <torch/csrc/autograd/autograd.h>
#include "causalgan/engine/nn/row_gradients.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/towers/clipped_sums.h"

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

}  // namespace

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

AutogradReplica::AutogradReplica(const ScmObjective& objective, const ReplicaState& state)
    : objective_(objective),
      mechanisms_(objective.model.layout, state.weights[ScmObjective::kMechanisms]),
      critic_(objective.critic.layout, state.weights[ScmObjective::kCritic]) {}

std::int64_t AutogradReplica::most_rows(bool clips) const {
  constexpr std::int64_t kMostValues = 32'000'000;  // in the gradients of all rows together
  if (!clips) return Replica::most_rows(clips);
  return kMostValues / (model().layout.size() + objective_.critic.layout.size()) + 1;
}

void AutogradReplica::add_clipped_term(const Slice& slice, const TermInputs& inputs,
                                       const ClippedSums& sums) {
  const at::Tensor& like = inputs[kValues];
  Sums of_rows{{like.new_zeros({slice.count, model().layout.size()}),
                like.new_zeros({slice.count, objective_.critic.layout.size()})},
               like.new_zeros({std::ssize(objective_.scalar_names)})};
  Slice unweighted = slice;
  unweighted.weight = 1;
  for (Leaves* leaves : {&mechanisms_, &critic_}) leaves->spread(slice.count);
  add_real_term(unweighted, inputs, of_rows);
  for (Leaves* leaves : {&mechanisms_, &critic_}) leaves->spread(0);
  // The rate is 0 for the weights of counted nodes, and 1 for all others.
  if (const at::Tensor& rates = objective_.groups.front().rates; rates.defined())
    of_rows.gradients.front().mul_(rates.to(like.device()));

  RowGradients rows;
  for (const std::size_t g : objective_.phases[slice.phase].clipped_groups)
    rows.add(of_rows.gradients[g], sums.gradient(g));
  rows.add_clipped(slice.clip, slice.weight);
}

Inputs AutogradReplica::load(const Batch& batch) const {
  const Slice& real = batch.real;
  return {{draw_noise(model(), real, Purpose::paired_labels),
           to_tensor(objective_.labels.gather(real.rows), {real.count, model().nodes()}, at::kCPU),
           mixing_weights(real)},
          {draw_noise(model(), batch.generated, Purpose::generated_labels)}};
}

at::Tensor AutogradReplica::score(const at::Tensor& features) const {
  return critic_.run(objective_.critic.mlp, 0, features);
}

at::Tensor AutogradReplica::run_mechanism(int node, const at::Tensor& input) const {
  const Mlp& mlp = model().mechanisms[node];
  return mechanisms_.run(mlp, 2 * mlp.size() * node, input);
}

void AutogradReplica::train_mechanisms(const at::Tensor& loss, Sums& sums) const {
  mechanisms_.add_gradient(loss, sums.gradients[ScmObjective::kMechanisms]);
}

void AutogradReplica::add_critic_term(const Slice& slice, const at::Tensor& real,
                                      const at::Tensor& fake, const at::Tensor& mixing,
                                      Sums& sums) const {
  const at::Tensor between = fake.lerp(real, mixing).requires_grad_();
  const at::Tensor slope = torch::autograd::grad({score(between).sum()}, {between}, {},
                                                 /*retain_graph=*/true, /*create_graph=*/true)[0];
  const at::Tensor excess = model().is_paper_wgan() ? slope.norm(2, {1}) - 1 : slope;
  const at::Tensor penalty = slice.weight * excess.square().sum();
  const at::Tensor distance = slice.weight * (score(fake) - score(real)).sum();
  critic_.add_gradient(distance + objective_.options.penalty_weight * penalty,
                       sums.gradients[ScmObjective::kCritic]);
  if (!objective_.is_last(slice.phase)) return;
  sums.scalars[ScmObjective::kCriticLoss].add_(distance.detach());
  sums.scalars[ScmObjective::kPenalty].add_(penalty.detach());
}

}  // namespace causalgan
