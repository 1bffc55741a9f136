#include "causalgan/scm/noisy/round_objective.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/zeros.h>

#include "causalgan/data/batch_plan.h"
#include "causalgan/engine/towers/clipped_sums.h"

namespace causalgan {
namespace {

enum RecordField : std::int64_t { kStepCount, kNoiseVariance, kSamplingVariance, kMeans };

}  // namespace

class RoundObjective::Summer final : public Replica {
 public:
  explicit Summer(const RoundObjective& objective) : objective_(objective) {}

  void add_real_term(const Slice& slice, const TermInputs& /*inputs*/, Sums& sums) override {
    add(slice, slice.weight, sums.gradients.front());
  }
  void add_clipped_term(const Slice& slice, const TermInputs& /*inputs*/,
                        const ClippedSums& sums) override {
    add(slice, double{slice.weight} * slice.clip * kClipMargin, sums.gradient(0));
  }
  void add_generated_term(const Slice& /*slice*/, const TermInputs& /*inputs*/,
                          Sums& /*sums*/) override {}

  // Without momentum, Adam's first moment is the step's gradient.
  void adapt(std::size_t /*phase*/, const at::Tensor& /*scalars*/) override {
    objective_.add_step(objective_.groups.front().first_moment / objective_.steps_.clip);
  }

 private:
  void add(const Slice& slice, double factor, const at::Tensor& gradient) const {
    const at::Tensor sums = objective_.fit_->sum_over(objective_.labels_.gather(slice.rows));
    gradient.narrow(0, 0, sums.numel()).add_((factor * sums).to(at::kFloat));
  }

  const RoundObjective& objective_;
};

RoundObjective::RoundObjective(const Labels& labels, RoundFit::Setting setting, Steps steps)
    : labels_(labels), setting_(std::move(setting)), steps_(steps) {
  const std::int64_t size = RoundFit(setting_).most_size();
  ParameterLayout layout;
  layout.add("sums", {size}, 0, 0);
  groups.emplace_back(kGroup, layout, AdamOptions{.rate = 0, .beta1 = 0}, Random(0), at::kCPU);
  phases.push_back({.groups = {0}, .has_generated_term = false, .clipped_groups = {0}});
  private_scalar_names = scalar_names = {""};
  // The first value is the noise that the rounds are sized for, which a resumed run must keep.
  adaptive_state = at::zeros({1 + RoundFit::kRounds * (kMeans + size)});
  adaptive_state[0] = steps.noise / std::sqrt(steps.count) /
                      sample_rate(steps.batch_size, std::llround(setting_.units));
}

at::Tensor RoundObjective::record(int round) const {
  return adaptive_state.slice(0, 1).view({RoundFit::kRounds, -1})[round];
}

// The rounds share the steps as they would a budget. A round never comes back, and the last one
// takes any further steps.
int RoundObjective::round_of_next_step() const {
  double taken = 0.5;
  int next = 0;
  for (int round = 0; round < RoundFit::kRounds; ++round) {
    const auto count = record(round)[kStepCount].item<double>();
    taken += count;
    if (count > 0) next = round;
  }
  double end = 0;
  for (int round = 0; round + 1 < RoundFit::kRounds; ++round) {
    end += fit_->share(round) * static_cast<double>(steps_.count);
    if (round >= next && taken < end && fit_->share(round) > 0) return round;
  }
  return RoundFit::kRounds - 1;
}

void RoundObjective::finish_round(RoundFit& fit, int round, int replicates) const {
  const at::Tensor sums = record(round).to(at::kDouble);
  const auto count = sums[kStepCount].item<double>();
  if (count == 0) return;
  const double sampling = sums[kSamplingVariance].item<double>() / count / count;
  fit.finish(
      sums.slice(0, kMeans) / count,
      {1 / (1 / setting_.units + sampling), std::sqrt(sums[kNoiseVariance].item<double>()) / count},
      replicates);
}

void RoundObjective::advance_to(int round) const {
  if (!fit_) {
    RoundFit::Setting setting = setting_;
    setting.noise = adaptive_state[0].item<double>();
    fit_ = std::make_unique<RoundFit>(setting);
  }
  while (round_ < round) {
    if (round_ >= 0) finish_round(*fit_, round_, 0);
    ++round_;
    if (round_ == round || record(round_)[kStepCount].item<double>() > 0) fit_->begin(round_);
  }
}

void RoundObjective::add_step(const at::Tensor& means) const {
  const double rate = sample_rate(steps_.batch_size, std::llround(setting_.units));
  const double rows = rate * setting_.units;
  const at::Tensor sums = record(round_);
  sums[kStepCount] += 1;
  sums[kNoiseVariance] += std::pow(steps_.noise / rows, 2);
  sums[kSamplingVariance] += (1 - rate) / rows;
  sums.narrow(0, kMeans, means.numel()).add_(means);
  advance_to(round_of_next_step());
}

std::unique_ptr<Replica> RoundObjective::make_replica(const ReplicaState& /*state*/) const {
  advance_to(-1);
  advance_to(round_of_next_step());
  return std::make_unique<Summer>(*this);
}

void RoundObjective::take_steps_on(std::span<const float> values, std::int64_t count) {
  make_replica({});
  const std::size_t rows = values.size() / setting_.schema.size();
  at::Tensor means;
  for (int measured = -1; count > 0; --count) {
    if (std::exchange(measured, round_) != round_)
      means = fit_->sum_over(values) / static_cast<double>(rows);
    add_step(means.to(at::kFloat));
  }
}

Scm RoundObjective::scm(int replicates) const {
  int last = RoundFit::kRounds - 1;
  while (last > 0 && record(last)[kStepCount].item<double>() == 0) --last;
  advance_to(last);
  RoundFit fit = *fit_;
  if (round_ == last) finish_round(fit, last, last + 1 == RoundFit::kRounds ? replicates : 0);
  return fit.scm();
}

}  // namespace causalgan
