#include "causalgan/scm/regression/node_fit.h"

#include <ATen/ops/zeros.h>

#include <cmath>
#include <map>
#include <numeric>

#include "causalgan/scm/regression/mean_calibration.h"
#include "causalgan/scm/regression/normal_mixture.h"

namespace causalgan {
namespace {

/// Lays out a regression's predictors, and gives each coefficient its prior.
class Design {
 public:
  /// What a predictor does. Predictors with the same role share their priors.
  enum class Role { logit, location, spread, share, offset, width };

  /// `unit` is the deviation of the node's noise, from which the priors of its location start.
  Design(const Basis& basis, MixtureForm form, double unit = 1)
      : basis_(basis), unit_(unit), regression_{.form = form, .features = basis.features} {}

  void add(Role role, std::vector<int> outputs, int features, double constant = 0) {
    regression_.predictors.push_back({std::move(outputs), features});
    for (int f = 0, block = 0; f < features; ++f) {
      while (f >= basis_.blocks[block].end) ++block;
      // Only locations and logits have enough evidence for a prior on each curve.
      const bool is_main = role == Role::logit || role == Role::location;
      const auto key = std::pair(role, is_main ? block : std::min(block, 2));
      Prior& prior = priors_.try_emplace(key, prior_of(role, block)).first->second;
      prior.members.push_back(std::ssize(start_));
      // Weak evidence that an effect varies does not show that it is the same for everyone.
      prior.is_optional =
          is_main && block > 1 && basis_.blocks[block].kind != Basis::Block::Kind::modifiers;
      start_.push_back(f == 0 ? constant : 0);
    }
  }

  NodeFit finish() const {
    Solution solution{at::zeros({std::ssize(start_)}, at::kDouble), {}};
    std::ranges::copy(start_, solution.coefficients.data_ptr<double>());
    for (const auto& [key, prior] : priors_) solution.priors.push_back(prior);
    return {regression_, solution};
  }

 private:
  /// The parents' own effects on a location or a logit have a prior so wide that it only keeps them
  /// finite. That is what keeps a treatment's effect from shrinking.
  Prior prior_of(Role role, int block) const {
    if (block == 0) return {{}, 100, 100, 100};
    if (block == 1 && role == Role::logit) return {{}, 4, 4, 400};
    if (block == 1 && role == Role::location) return {{}, 4, 4, 1e6};
    if (role == Role::location || role == Role::offset)
      return {{}, 0.01 * unit_ * unit_, 1e-14, 1e4};
    // A free spread would shrink to nothing around the few rows that the location happens to hit.
    if (role == Role::spread) return {{}, 0.003, 1e-8, block == 1 ? 0.1 : 0.01};
    return {{}, 0.01, 1e-8, 25};
  }

  const Basis& basis_;
  double unit_;
  Regression regression_;
  std::map<std::pair<Role, int>, Prior> priors_;
  std::vector<double> start_;
};

class NodeFitter {
  using enum Design::Role;

 public:
  NodeFitter(const Scm& scm, int node, const RowsView& table, Basis basis)
      : node_(scm.model.schema[node]),
        rows_(std::ssize(table.values) / scm.model.nodes()),
        basis_(std::move(basis)),
        design_(scm, node, {.features = basis_.features}, table.values),
        weights_(design_.merge(table.row_weights(rows_))),
        design_effect_scales_(basis_.features.size(), 1) {}

  NodeFit fit(std::span<const std::uint32_t> groups) {
    const std::vector<double> effects = design_effects(groups);
    const double row_weight =
        1 / *std::max_element(effects.begin(), effects.begin() + basis_.linear_end());
    for (double& weight : weights_) weight *= row_weight;
    // A feature that varies within groups is known better than that weight claims.
    for (int f = 0; f < all_features(); ++f)
      design_effect_scales_[f] = std::sqrt(std::min(effects[f] * row_weight, 1.0));
    NodeFit best = node_.is_discrete() || node_.traits.only_masses
                       ? solved(first_guess(false, all_features()))
                       : best_mixture(row_weight);
    best.row_weight = row_weight;
    best.calibrated_features = basis_.linear_end();
    if (!MeanCalibration(design_, best).suits(best.solution.coefficients, weights_))
      best.calibrated_features = 0;
    return best;
  }

  NodeFit start() const { return first_guess(false, all_features()); }

 private:
  int all_features() const { return static_cast<int>(basis_.features.size()); }

  NodeFit solved(NodeFit fit) const {
    for (const Predictor& predictor : fit.regression.predictors)
      std::copy_n(design_effect_scales_.begin(), predictor.features,
                  std::back_inserter(fit.solution.design_effect_scales));
    fit.solution = solve(Likelihood(design_, fit.regression), weights_, std::move(fit.solution));
    return fit;
  }

  /// The warped values of the rows that no point mass explains, after `change(value, row)`. Those
  /// of a node with steps are spread over their step.
  template <typename Change>
  std::vector<double> body_values(bool logarithmic, const Change& change) const {
    const Mixture mixture(node_, {1, logarithmic});
    std::vector<double> numbers;
    Random random(0);
    for (const std::int32_t row : design_.of_row) {
      const float value = design_.values[row];
      if (mixture.locate(value).piece >= 0) continue;
      numbers.push_back(
          change(mixture.warp(value + mixture.step() * random.uniform(-0.5, 0.5)), row));
    }
    return numbers;
  }
  std::vector<double> body_values(bool logarithmic) const {
    return body_values(logarithmic, [](double x, std::int32_t /*row*/) { return x; });
  }

  /// A few outliers cannot show what they depend on, unless they share rare values of a parent.
  bool outliers_show_their_causes() const {
    constexpr std::size_t kEnough = 10;
    constexpr double kStandardErrors = 5;
    const auto count = static_cast<double>(node_.traits.outliers.size());
    if (count < 2 || count >= kEnough) return count >= kEnough;
    const auto features = design_.features.accessor<double, 2>();
    const auto rows = static_cast<double>(rows_);
    for (int f = 1; f < basis_.linear_end(); ++f) {
      double sum = 0;
      double squares = 0;
      double of_outliers = 0;
      for (const std::int32_t row : design_.of_row) {
        const double x = features[f][row];
        sum += x;
        squares += x * x;
        if (node_.clamp(design_.values[row]) != design_.values[row]) of_outliers += x;
      }
      const double variance = (squares - sum * sum / rows) / rows + 1e-12;
      if (std::abs(of_outliers - count * sum / rows) >
          kStandardErrors * std::sqrt(count * variance))
        return true;
    }
    return false;
  }

  /// A mixture's design. Its first two predictors are the components' common location and spread,
  /// which start as those of the first component.
  NodeFit mixture_design(bool logarithmic, const NormalMixture& start, int features) const {
    const int count = node_.traits.only_masses ? 0 : static_cast<int>(start.components.size());
    const MixtureForm form{count, logarithmic};
    const Mixture mixture(node_, form);
    const NormalMixture::Component& first = start.components.front();
    const int additive = std::min(features, basis_.additive_end());
    const int linear = basis_.linear_end();
    Design design(basis_, form, first.deviation);
    if (count > 0) {
      std::vector<int> outputs(count);
      std::iota(outputs.begin(), outputs.end(), mixture.mean_output(0));
      design.add(location, outputs, features, first.mean);
      std::iota(outputs.begin(), outputs.end(), mixture.deviation_output(0));
      constexpr std::int64_t kRowsForCurvedSpread = 1000;
      design.add(spread, outputs, rows_ < kRowsForCurvedSpread ? linear : additive,
                 std::log(first.deviation));
    }
    for (int piece = count; piece < mixture.pieces(); ++piece) {
      const bool is_mass = piece < count + std::ssize(node_.traits.masses);
      const int of_outliers = !is_mass && outliers_show_their_causes() ? linear : 1;
      design.add(logit, {mixture.logit_output(piece)}, is_mass ? features : of_outliers,
                 is_mass ? -1 : -5);
    }
    for (int k = 1; k < count; ++k) {
      const auto [weight, mean, deviation] = start.components[k];
      design.add(share, {mixture.logit_output(k)}, node_.traits.clustered ? additive : linear,
                 std::log(weight / first.weight));
      design.add(offset, {mixture.mean_output(k)}, linear, mean - first.mean);
      design.add(width, {mixture.deviation_output(k)}, 1, std::log(deviation / first.deviation));
    }
    return design.finish();
  }

  /// A design with at most one component.
  NodeFit first_guess(bool logarithmic, int features) const {
    if (!node_.is_discrete())
      return mixture_design(logarithmic, fit_normal_mixture(body_values(logarithmic), 1), features);
    Design design(basis_, {});
    for (int level = 0; level < node_.features(); ++level) design.add(logit, {level}, features);
    return design.finish();
  }

  /// For each feature, how many times larger the variance of its coefficient is between groups than
  /// it would be between independent rows.
  std::vector<double> design_effects(std::span<const std::uint32_t> groups) const {
    std::vector<double> effects(all_features(), 1);
    if (groups.empty()) return effects;
    const NodeFit linear = solved(first_guess(false, basis_.linear_end()));
    const at::Tensor slopes = Likelihood(design_, linear.regression)
                                  .evaluate(linear.solution.coefficients, weights_)
                                  .by_row;
    const auto by_row = slopes.accessor<double, 2>();
    const auto features = design_.features.accessor<double, 2>();
    for (int f = 0; f < all_features(); ++f) {
      const double centre = f == 0 ? 0 : design_.features[f].mean().item<double>();
      std::vector<double> sums(std::ranges::max(groups) + 1);
      double of_rows = 1e-12;
      for (std::size_t r = 0; r < groups.size(); ++r) {
        const std::int32_t row = design_.of_row[r];
        const double score = by_row[0][row] / weights_[row] * (features[f][row] - centre);
        sums[groups[r]] += score;
        of_rows += score * score;
      }
      effects[f] =
          std::max(std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / of_rows, 1.0);
    }
    return effects;
  }

  /// A fit with one component, and the mixture that its residuals suggest.
  struct Candidate {
    NodeFit single;
    NormalMixture residuals;
  };

  Candidate candidate(bool logarithmic) const {
    NodeFit single = solved(first_guess(logarithmic, all_features()));
    const at::Tensor predicted =
        Likelihood(design_, single.regression).predict(single.solution.coefficients);
    const auto lines = predicted.accessor<double, 2>();
    NormalMixture residuals =
        fit_normal_mixture(body_values(logarithmic,
                                       [&](double x, std::int32_t row) {
                                         return (x - lines[0][row]) / (Mixture::kLeastDeviation +
                                                                       std::exp(lines[1][row]));
                                       }),
                           Mixture::kMostComponents);
    const double typical = predicted[1].median().exp().item<double>() + Mixture::kLeastDeviation;
    for (NormalMixture::Component& component : residuals.components) {
      component.mean *= typical;
      component.deviation *= typical;
    }
    return {std::move(single), std::move(residuals)};
  }

  /// The candidate's mixture, which starts from all that its single component has learnt.
  NodeFit with_components(const Candidate& candidate) const {
    const NodeFit& single = candidate.single;
    NodeFit fit =
        mixture_design(single.regression.form.logarithmic, candidate.residuals, all_features());
    const at::Tensor& learnt = single.solution.coefficients;
    fit.solution.coefficients.narrow(0, 0, learnt.size(0)).copy_(learnt);
    const NormalMixture::Component& first = candidate.residuals.components.front();
    const at::Tensor spreads = Likelihood(design_, single.regression).predict(learnt)[1];
    auto* coefficients = fit.solution.coefficients.data_ptr<double>();
    coefficients[0] += first.mean;
    coefficients[all_features()] += std::log(first.deviation) - spreads.median().item<double>();
    for (std::size_t i = 0; i < single.solution.priors.size(); ++i)
      fit.solution.priors[i].variance = single.solution.priors[i].variance;
    return solved(std::move(fit));
  }

  /// Whether a component has shrunk onto a few rows that the location runs through. That raises the
  /// likelihood without limit, and predicts nothing.
  bool has_collapsed(const NodeFit& fit, const NormalMixture& start) const {
    constexpr double kRowsForEachDegree = 5;
    const Likelihood likelihood(design_, fit.regression);
    const auto* coefficients = fit.solution.coefficients.data_ptr<double>();
    const auto common = likelihood.predict(fit.solution.coefficients)[1].median().item<double>();
    const std::size_t count = start.components.size();
    const auto rows = static_cast<double>(body_values(false).size());
    for (std::size_t k = 0; k < count; ++k) {
      // Each component after the first has three predictors, the last of which is its width.
      const std::size_t of_width = fit.regression.predictors.size() - 1 - 3 * (count - 1 - k);
      const double deviation =
          std::exp(common + (k == 0 ? 0 : coefficients[likelihood.start_of(of_width)]));
      if (deviation < start.components[k].deviation / 2 &&
          start.components[k].weight * rows <
              kRowsForEachDegree * std::min<double>(fit.solution.degrees, all_features()))
        return true;
    }
    return false;
  }

  NodeFit best_mixture(double row_weight) const {
    // A rival must beat the plainer model by this many nats.
    constexpr double kMargin = 3;
    const auto promise = [&](const Candidate& c) {
      return c.single.solution.score() - row_weight * c.residuals.gain;
    };
    std::vector candidates = {candidate(/*logarithmic=*/false)};
    if (node_.traits.skewed) candidates.push_back(candidate(/*logarithmic=*/true));
    NodeFit best = candidates.front().single;
    const auto beats_best = [&](double score) { return score < best.solution.score() - kMargin; };
    if (beats_best(candidates.back().single.solution.score())) best = candidates.back().single;
    const auto consider = [&](NodeFit rival, const NormalMixture& start) {
      if (beats_best(rival.solution.score()) && !has_collapsed(rival, start))
        best = std::move(rival);
    };
    std::ranges::sort(candidates, {}, promise);
    for (const Candidate& next : candidates) {
      if (next.residuals.components.size() > 1 && beats_best(promise(next)))
        consider(with_components(next), next.residuals);
    }
    // The parents may choose among clusters without moving them, which residuals do not show.
    if (node_.traits.clustered && !node_.parents.empty()) {
      const NormalMixture clusters =
          fit_normal_mixture(body_values(false), Mixture::kMostComponents);
      consider(solved(mixture_design(false, clusters, all_features())), clusters);
    }
    return best;
  }

  const Variable& node_;
  std::int64_t rows_;
  Basis basis_;
  DesignMatrix design_;
  std::vector<double> weights_;
  std::vector<double> design_effect_scales_;  // For each feature; see Solution.
};

}  // namespace

NodeFit fit_node(const Scm& scm, int node, const RowsView& table, ChosenTerms& chosen) {
  return NodeFitter(scm, node, table, choose_basis(scm, node, table, chosen)).fit(table.groups);
}

NodeFit linear_start(const Scm& scm, int node, const RowsView& table) {
  const FeatureList list(scm, node, table.values);
  return NodeFitter(scm, node, table, {list.features(), {{1}, {list.size()}}}).start();
}

}  // namespace causalgan
