#include "causalgan/scm/regression/missing_values.h"

#include <cmath>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/regression/imputer.h"
#include "causalgan/scm/regression/mean_calibration.h"
#include "causalgan/scm/regression/resampling.h"

namespace causalgan {
namespace {

constexpr int kSettlingRounds = 50;
/// The rounds before which features, heads and priors are chosen again on the completed table.
constexpr std::array kChoosingRounds = {10, 30};

bool is_gap(float value) {
  return std::isnan(value);
}

class Chain {
 public:
  Chain(const ScmModel& model, const Labels& data, const RegressionFitOptions& options)
      : data_(data),
        options_(options),
        resampling_(data.rows(), options.view_of(data.values), options.seed),
        regressions_(std::make_shared<Regressions>(model.nodes())),
        scm_{model, {}, regressions_},
        imputer_(data, options.seed),
        chosen_(model.nodes()) {}

  FitWithGaps run() {
    for (int n = 0; n < scm_.model.nodes(); ++n) start_node(n);
    const int rounds =
        std::max(kLeastRounds, kSettlingRounds + kRoundsForEachReplicate * options_.replicates);
    // The fit is solved on as many completed tables as a few hundred thousand rows allow.
    const auto tables = static_cast<int>(std::clamp<std::int64_t>(200'000 / data_.rows(), 1, 25));
    for (int round = 0; round < rounds && !open_.empty(); ++round) {
      options_.check_for_stop();
      imputer_.sweep(scm_, round);
      const int left = rounds - 1 - round;
      if (left % ((rounds - kSettlingRounds) / tables) == 0 &&
          left / ((rounds - kSettlingRounds) / tables) < tables)
        std::ranges::copy(imputer_.values(), std::back_inserter(stacked_));
      const bool is_replicate = left % kRoundsForEachReplicate == 0 &&
                                left / kRoundsForEachReplicate < options_.replicates;
      for (OpenNode& open : open_) {
        if (std::ranges::count(kChoosingRounds, round) > 0)
          adopt(open, fit_node(scm_, open.node, options_.view_of(imputer_.values()), chosen_));
        redraw(open, round, is_replicate);
      }
    }
    for (OpenNode& open : open_) finish_node(open, tables);
    return {*regressions_, {data_.schema, imputer_.values()}};
  }

 private:
  /// A node that has missing values, itself or in a parent.
  struct OpenNode {
    int node;
    NodeFit fit = {};
    at::Tensor latest = {};
    std::vector<at::Tensor> replicates = {};
  };

  /// Starts from the rows in which the node and its parents are all there, if they are enough.
  void start_node(int node) {
    constexpr std::int64_t kEnoughRows = 30;
    const std::vector<int>& parents = data_.schema[node].parents;
    std::vector<std::int64_t> whole;
    for (std::int64_t r = 0; r < data_.rows(); ++r) {
      const std::span<const float> row = data_.row(r);
      if (!is_gap(row[node]) &&
          std::ranges::none_of(parents, [&](int p) { return is_gap(row[p]); }))
        whole.push_back(r);
    }
    if (std::ssize(whole) == data_.rows()) {
      (*regressions_)[node] =
          with_replicates(scm_, node, data_,
                          fit_node(scm_, node, options_.view_of(data_.values), chosen_), options_);
      return;
    }
    const std::vector<float> values =
        std::ssize(whole) < kEnoughRows ? imputer_.values() : data_.gather(whole);
    adopt(open_.emplace_back(node), fit_node(scm_, node, {values}, chosen_));
  }

  void adopt(OpenNode& open, NodeFit fit) {
    open.fit = std::move(fit);
    (*regressions_)[open.node] = open.fit.regression;
    use_coefficients(open, open.fit.solution.coefficients);
  }

  void use_coefficients(OpenNode& open, const at::Tensor& coefficients) {
    open.latest = coefficients;
    (*regressions_)[open.node].fits = {values_of(coefficients.to(at::kFloat))};
  }

  void redraw(OpenNode& open, int round, bool is_replicate) {
    const NodeFit& fit = open.fit;
    const DesignMatrix design(scm_, open.node, fit.regression, imputer_.values());
    const std::vector<double> weights = design.merge(resampling_.weights(round, fit.row_weight));
    use_coefficients(open,
                     solve_replicate(Likelihood(design, fit.regression), weights, fit.solution,
                                     open.latest, resampling_.random(round, open.node)));
    if (is_replicate)
      open.replicates.push_back(MeanCalibration(design, fit).apply(open.latest, weights));
  }

  void finish_node(OpenNode& open, int tables) {
    const NodeFit& fit = open.fit;
    const DesignMatrix design(scm_, open.node, fit.regression, stacked_);
    std::vector<double> weights =
        design.merge(options_.view_of(stacked_).row_weights(std::ssize(design.of_row)));
    for (double& weight : weights) weight *= fit.row_weight / tables;
    const Solution solution =
        solve(Likelihood(design, fit.regression), weights, fit.solution, /*tunes_priors=*/false);
    use_coefficients(open, MeanCalibration(design, fit).apply(solution.coefficients, weights));
    for (const at::Tensor& replicate : open.replicates) {
      (*regressions_)[open.node].fits.push_back(
          resampling_.widened(replicate, open.latest, solution.degrees));
    }
  }

  const Labels& data_;
  const RegressionFitOptions& options_;
  Resampling resampling_;
  std::shared_ptr<Regressions> regressions_;
  Scm scm_;
  Imputer imputer_;
  ChosenTerms chosen_;
  std::vector<OpenNode> open_;
  std::vector<float> stacked_;  // Completed tables, one after another.
};

}  // namespace

bool has_missing_values(const Labels& data) {
  return std::ranges::any_of(data.values, is_gap);
}

Labels complete_rows(const Labels& data) {
  Labels complete{data.schema, {}};
  for (std::int64_t r = 0; r < data.rows(); ++r) {
    if (std::ranges::none_of(data.row(r), is_gap))
      std::ranges::copy(data.row(r), std::back_inserter(complete.values));
  }
  return complete;
}

FitWithGaps fit_with_missing_values(const Labels& data, const RegressionFitOptions& options) {
  const ScmModel model(data.schema, {.node_layers = 0});
  // A row without any value tells nothing, and would only slow the chain down.
  std::vector<std::int64_t> telling;
  for (std::int64_t r = 0; r < data.rows(); ++r) {
    if (!std::ranges::all_of(data.row(r), is_gap)) telling.push_back(r);
  }
  const ObservedRows rows = select_rows(data.schema, options.view_of(data.values), telling);
  FitWithGaps fit = Chain(model, rows.labels, options.with(rows)).run();

  std::vector<float> values =
      Scm{model, {}, std::make_shared<Regressions>(fit.regressions)}.generate(
          data.rows(),
          [&](std::int64_t r) { return Random(options.seed, Purpose::generated_labels, 0, r); });
  for (std::int64_t i = 0; i < std::ssize(telling); ++i)
    std::ranges::copy(fit.completed.row(i), &values[telling[i] * model.nodes()]);
  fit.completed.values = std::move(values);
  return fit;
}

}  // namespace causalgan
