#include "towers/towers.h"

#include <ATen/Parallel.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "nn/tensors.h"

namespace causalgan {
namespace {

bool all_finite(const at::Tensor& tensor) {
  if (!tensor.is_cpu()) return tensor.isfinite().all().item<bool>();
  int others = 0;  // counted without an early exit, so that the loop vectorises
  for (const float value : floats_of(tensor)) {
    others += std::abs(value) <= std::numeric_limits<float>::max() ? 0 : 1;
  }
  return others == 0;
}

}  // namespace

Towers::Towers(Objective& objective, BatchPlan plan, Placement placement)
    : objective_(objective),
      plan_(plan),
      placement_(std::move(placement)),
      step_scalars_(objective.scalar_names.size()),
      team_(placement_.towers) {
  // A thread takes this count for its own when it first asks for it.
  at::set_num_threads(placement_.threads_per_tower());
  team_.run([](int /*member*/) { at::get_num_threads(); });
  for (int i = 0; i < placement_.towers; ++i) {
    towers_.push_back(make_tower(placement_.devices[i % placement_.devices.size()]));
  }
}

Towers::Tower Towers::make_tower(c10::Device device) const {
  Tower tower;
  std::vector<std::int64_t> sizes;
  std::int64_t total = std::ssize(step_scalars_);
  for (const ParameterGroup& group : objective_.groups) {
    tower.weights.push_back(group.weights.to(device));
    total += sizes.emplace_back(group.layout.size());
  }
  sizes.push_back(std::ssize(step_scalars_));
  tower.buffer = at::zeros({total}, at::TensorOptions(device).dtype(at::kFloat));
  tower.sums.gradients = tower.buffer.split_with_sizes(sizes);
  tower.sums.scalars = tower.sums.gradients.back();
  tower.sums.gradients.pop_back();
  tower.replica = objective_.make_replica(tower.weights);
  return tower;
}

void Towers::plan_rows(std::int64_t step) {
  if (step == planned_step_) return;
  if (step == planned_step_ + 1) {
    std::swap(rows_[0], rows_[1]);
  } else {
    plan_.real_rows(step, rows_[0]);
  }
  plan_.real_rows(step + 1, rows_[1]);
  planned_step_ = step;
}

Batch Towers::batch(std::int64_t step, std::size_t phase) const {
  const auto whole = [&](std::int64_t count, std::span<const std::int64_t> rows) {
    const float weight = count > 0 ? 1 / static_cast<float>(count) : 0;
    return Slice{plan_.seed(), step, phase, 0, count, rows, weight};
  };
  const Phase& terms = objective_.phases[phase];
  std::span<const std::int64_t> rows;
  if (terms.has_real_term) rows = rows_[step - planned_step_];
  return {whole(std::ssize(rows), rows),
          whole(terms.has_generated_term ? plan_.generated_rows() : 0, {})};
}

void Towers::sum_rows(Tower& tower, const Batch& now, const Batch& next) const {
  for (std::size_t g = 0; g < tower.weights.size(); ++g) {
    const at::Tensor& current = objective_.groups[g].weights;
    if (!tower.weights[g].is_same(current)) tower.weights[g].copy_(current);
  }
  tower.buffer.zero_();
  tower.replica->prepare(now, next);
  for (int i = 0; i < placement_.microbatches; ++i) {
    const auto [real, generated] = now.part(i, placement_.microbatches);
    if (real.count == 0 && generated.count == 0) break;  // and so are all later ones
    if (real.count > 0) tower.replica->add_real_term(real, tower.sums);
    if (generated.count > 0) tower.replica->add_generated_term(generated, tower.sums);
  }
}

const Sums& Towers::reduce(std::int64_t step, std::size_t phase) {
  plan_rows(step);
  const Batch now = batch(step, phase);
  const Batch next =
      phase + 1 < objective_.phases.size() ? batch(step, phase + 1) : batch(step + 1, 0);
  team_.run([&](int i) {
    sum_rows(towers_[i], now.part(i, placement_.towers), next.part(i, placement_.towers));
  });
  // Always in the same order, so that a run can be repeated bit for bit.
  const at::Tensor& total = towers_.front().buffer;
  for (const Tower& tower : std::span(towers_).subspan(1))
    total.add_(tower.buffer.to(total.device()));
  return towers_.front().sums;
}

void Towers::require_finite(std::int64_t step, const Phase& phase,
                            std::span<const float> scalars) const {
  const auto fail = [&](const std::string& what) {
    throw RunError("training diverged: at step {}, {} is not finite. Try lower learning rates.",
                   step, what);
  };
  for (std::size_t i = 0; i < scalars.size(); ++i) {
    const std::string& name = objective_.scalar_names[i];
    if (!std::isfinite(scalars[i]) && !name.empty()) fail(fmt::format("the {} loss", name));
  }
  for (const std::size_t g : phase.groups) {
    if (!all_finite(towers_.front().sums.gradients[g])) {
      fail(fmt::format("the {}'s gradient", objective_.groups[g].name));
    }
  }
}

void Towers::run_step(std::int64_t step, std::int64_t steps) {
  std::ranges::fill(step_scalars_, 0.0F);
  for (std::size_t p = 0; p < objective_.phases.size(); ++p) {
    const Sums& sums = reduce(step, p);
    const at::Tensor host = sums.scalars.cpu();
    const std::span<const float> scalars = floats_of(host);
    require_finite(step, objective_.phases[p], scalars);
    for (const std::size_t g : objective_.phases[p].groups) {
      objective_.groups[g].step(sums.gradients[g], objective_.rate_factor(step, steps));
    }
    objective_.observe(p, scalars);
    std::ranges::transform(step_scalars_, scalars, step_scalars_.begin(), std::plus());
  }
}

}  // namespace causalgan
