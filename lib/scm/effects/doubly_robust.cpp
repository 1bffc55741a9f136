#include "causalgan/scm/effects/doubly_robust.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include "causalgan/core/student.h"
#include "causalgan/scm/regression/term_search.h"

namespace causalgan {
namespace {

/// The covariates, and in the treatment's place, 1 for its first level and 0 for any other.
struct OutcomeTable {
  explicit OutcomeTable(const ArmWeights& arms)
      : treatment(arms.question.treatment), labels(arms.data.labels) {
    labels.schema[treatment].kind = NodeKind::binary;
    labels.schema[treatment].levels = {"0", "1"};
    for (std::size_t i = treatment; i < labels.values.size(); i += labels.schema.size())
      labels.values[i] = labels.values[i] == arms.question.levels[0] ? 1 : 0;
  }

  void put_all_in(int arm) {
    for (std::size_t i = treatment; i < labels.values.size(); i += labels.schema.size())
      labels.values[i] = arm == 0 ? 1 : 0;
  }

  int treatment;
  Labels labels;
};

/// How much of each row's own value is in its prediction.
at::Tensor leverages(const at::Tensor& features, const Glm& fit) {
  const at::Tensor all = at::empty({features.size(1)}, at::kDouble);
  for_each_chunk(features, [&](const at::Tensor& chunk, std::int64_t first) {
    all.narrow(0, first, chunk.size(1)).copy_((fit.inverse.mm(chunk) * chunk).sum(0));
  });
  return all * fit.curvatures;
}

}  // namespace

bool suits_doubly_robust(const ObservedRows& data, const BackDoor& question,
                         std::span<const int> outcomes) {
  constexpr double kFewestRows = 50;
  constexpr std::uint32_t kFewestGroups = 5;
  std::vector<int> nodes = question.covariates;
  nodes.push_back(question.treatment);
  nodes.insert(nodes.end(), outcomes.begin(), outcomes.end());
  const auto has_gap = [&](int n) { return data.column(n).isnan().any().item<bool>(); };
  const auto occurs = [&](float level) {
    return data.column(question.treatment).eq(level).sum().item<std::int64_t>() > 1;
  };
  return std::ranges::none_of(nodes, has_gap) && std::ranges::all_of(question.levels, occurs) &&
         data.meets(question.population).sum().item<double>() >= kFewestRows &&
         (data.groups.empty() || std::ranges::max(data.groups) + 1 >= kFewestGroups);
}

DoublyRobust::DoublyRobust(const ArmWeights& arms, const at::Tensor& outcome, bool is_binary) {
  // Where an arm has no rows, the regression is taken to be off by this many residual deviations.
  constexpr double kExtrapolation = 0.5;
  OutcomeTable table(arms);
  const std::span<const float> values = table.labels.values;
  std::vector<int> parents = arms.question.covariates;
  parents.push_back(table.treatment);
  // The last node is not among the parents, as the outcome comes after all that cause it.
  const int node = static_cast<int>(table.labels.schema.size()) - 1;
  const Scm frame = regression_frame(table.labels.schema, node, parents);

  const at::Tensor used = arms.in_arm[0] + arms.in_arm[1];
  const double centre = is_binary ? 0 : outcome.mean().item<double>();
  const double scale = is_binary ? 1 : std::max(outcome.std().item<double>(), 1e-300);
  const Response response{(outcome - centre) / scale, used, is_binary};
  FeatureList list(frame, node, values);
  list.add(choose_terms_with_score(list, values, response, arms.data.groups));
  list.add(arms.terms);
  const at::Tensor features = list.compute(values);
  const Glm fit(features, response);
  // A row's residual is what a fit without that row would leave.
  const at::Tensor residuals = fit.residuals / (1 - leverages(features, fit)).clamp_min(0.25);
  const at::Tensor slopes = fit.slopes(response.values - fit.residuals);
  const double deviation =
      std::sqrt((used.dot(fit.residuals.square()) / used.sum()).item<double>());
  const std::vector<std::int64_t> groups(arms.data.groups.begin(), arms.data.groups.end());

  for (const int arm : {0, 1}) {
    table.put_all_in(arm);
    const at::Tensor acted = list.compute(values);
    const at::Tensor predicted = fit.predict(acted);
    const at::Tensor& weights = arms.weights[arm];
    const auto plain = arms.population.dot(predicted).item<double>();
    means_[arm] = centre + scale * (plain + weights.dot(fit.residuals).item<double>());
    if (is_binary) means_[arm] = std::clamp(means_[arm], 0.0, 1.0);

    // As far as the weights leave the features unbalanced, the coefficients' errors remain.
    const at::Tensor imbalance =
        fit.inverse.mv(weighted_sums(acted, arms.population * fit.slopes(predicted)) -
                       weighted_sums(features, weights * slopes));
    influences_[arm] =
        scale * (arms.population * (predicted - plain) +
                 (weights + used * combine_features(features, imbalance)) * residuals);
    if (!groups.empty()) influences_[arm] = at::tensor(groups).bincount(influences_[arm]);

    const ArmOverlap& overlap = arms.overlap[arm];
    // No number of equal rows rules out that the next one differs.
    const double one_row = (is_binary ? 1.5 : deviation) / std::max(overlap.effective_rows, 3.0);
    std::vector<double> own(2);
    own[arm] = std::hypot(kExtrapolation * deviation * overlap.uncovered, one_row);
    doubts_[arm] = scale * at::cat({at::tensor(own, at::kDouble),
                                    std::sqrt(fit.ridge * fit.dispersion) * imbalance});
  }
}

// Student's t has fewer degrees of freedom where a few rows carry most of the variance
// (Satterthwaite 1946).
double DoublyRobust::margin(double first, double second) const {
  const at::Tensor squares = (first * influences_[0] + second * influences_[1]).square();
  const auto units = static_cast<double>(squares.numel());
  const auto variance = squares.sum().item<double>();
  const double unevenness = squares.dot(squares).item<double>() - variance * variance / units;
  const double degrees = unevenness > 0 ? 2 * variance * variance / unevenness : units;
  return std::hypot(
      student_975(std::clamp(degrees, 3.0, units - 1)) * std::sqrt(variance * units / (units - 1)),
      student_975(HUGE_VAL) * (first * doubts_[0] + second * doubts_[1]).norm().item<double>());
}

}  // namespace causalgan
