#include "causalgan/scm/effects/arm_weights.h"

#include <ATen/TensorOperators.h>

#include "causalgan/scm/regression/term_search.h"

namespace causalgan {
namespace {

/// The chance that the treatment meets a condition, given a row's covariates.
class Propensities {
 public:
  Propensities(const ObservedRows& data, const BackDoor& question, Terms& terms)
      : data_(data),
        treatment_(question.treatment),
        frame_(regression_frame(data.labels.schema, treatment_, question.covariates)),
        terms_(terms) {}

  /// `happened` is 1 in the rows that meet the condition, and otherwise 0.
  at::Tensor of(const at::Tensor& happened) {
    if (happened.min().item<double>() == 1) return happened;
    for (const auto& [event, chance] : known_) {
      if (event.equal(happened)) return chance;
      if (event.equal(1 - happened)) return 1 - chance;
    }
    const std::span<const float> values = data_.labels.values;
    const Response response{happened, data_.view().weight_tensor(happened.numel()), true};
    FeatureList list(frame_, treatment_, values);
    const Terms chosen = choose_terms(list, values, response, data_.groups);
    terms_.insert(terms_.end(), chosen.begin(), chosen.end());
    list.add(chosen);
    return known_.emplace_back(happened, happened - Glm(list.compute(values), response).residuals)
        .second;
  }

 private:
  const ObservedRows& data_;
  int treatment_;
  Scm frame_;
  Terms& terms_;
  std::vector<std::pair<at::Tensor, at::Tensor>> known_;
};

double effective_rows(const at::Tensor& weights) {
  const auto squares = weights.dot(weights).item<double>();
  return squares > 0 ? std::pow(weights.sum().item<double>(), 2) / squares : 0;
}

}  // namespace

ArmWeights::ArmWeights(const ObservedRows& data, const BackDoor& question)
    : data(data), question(question) {
  std::vector<Assignment> on_treatment;
  std::vector<Assignment> on_covariates;
  for (const Assignment& condition : question.population)
    (condition.node == question.treatment ? on_treatment : on_covariates).push_back(condition);
  const at::Tensor own = data.view().weight_tensor(data.labels.rows());
  const at::Tensor eligible = data.meets(on_covariates);
  const at::Tensor had_level = data.meets(on_treatment);
  population = own * eligible * had_level;
  const auto total = population.sum().item<double>();
  population /= total;

  double fewest = effective_rows(population);
  std::array<at::Tensor, 2> has_level;
  for (const int arm : {0, 1}) {
    has_level[arm] = data.meets({{question.treatment, question.levels[arm], ""}});
    in_arm[arm] = own * has_level[arm];
    overlap[arm].rows = (has_level[arm] * eligible).sum().item<std::int64_t>();
    fewest = std::min(fewest, effective_rows(in_arm[arm] * eligible));
  }
  // No one row may move the answer by more than about half of its error.
  const double cap =
      total * std::max(0.5 / std::sqrt(std::max(fewest, 1.0)), 2 / std::max(fewest, 1.0));

  Propensities propensities(data, question, terms);
  const at::Tensor wanted = eligible * propensities.of(had_level);
  for (const int arm : {0, 1}) {
    const at::Tensor ideal = wanted / propensities.of(has_level[arm]).clamp_min(1e-12);
    weights[arm] = in_arm[arm] * ideal.clamp_max(cap) / total;
    overlap[arm].effective_rows = effective_rows(weights[arm]);
    overlap[arm].uncovered =
        overlap[arm].rows == 0 ? 1 : population.dot(1 - cap / ideal.clamp_min(cap)).item<double>();
  }
}

std::vector<Balance> ArmWeights::balance() const {
  std::vector<Balance> all;
  const at::Tensor eligible = (weights[0] + weights[1]).gt(0);
  const auto mean = [](const at::Tensor& x, const at::Tensor& by) {
    return x.dot(by).item<double>() / std::max(by.sum().item<double>(), 1e-300);
  };
  const auto add = [&](std::string name, const at::Tensor& x) {
    const std::array plain = {in_arm[0] * eligible, in_arm[1] * eligible};
    const std::array means = {mean(x, plain[0]), mean(x, plain[1])};
    const double spread = std::sqrt(
        (mean((x - means[0]).square(), plain[0]) + mean((x - means[1]).square(), plain[1])) / 2);
    if (spread < 1e-9) return;
    all.push_back({std::move(name), (means[0] - means[1]) / spread,
                   (mean(x, weights[0]) - mean(x, weights[1])) / spread});
  };
  if (overlap[0].rows == 0 || overlap[1].rows == 0) return all;
  for (const int n : question.covariates) {
    const Variable& node = data.labels.schema[n];
    const at::Tensor column = data.column(n);
    if (node.kind != NodeKind::categorical) add(node.name, column);
    for (int k = 0; k < node.features() && node.kind == NodeKind::categorical; ++k)
      add(node.name + '=' + node.levels[k], column.eq(k).to(at::kDouble));
  }
  std::ranges::stable_sort(all, std::greater(), [](const Balance& b) { return std::abs(b.after); });
  return all;
}

}  // namespace causalgan
