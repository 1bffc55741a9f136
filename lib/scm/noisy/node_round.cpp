#include "causalgan/scm/noisy/node_round.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/full.h>
#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/linalg_solve.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include <numeric>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/noisy/moment_solver.h"
#include "causalgan/scm/regression/basis.h"

namespace causalgan {
namespace {

using Components = std::vector<NormalMixture::Component>;

bool has_location(const Variable& node) {
  return !node.is_discrete() && !node.traits.only_masses;
}

std::int64_t count_logits(const Variable& node) {
  return node.is_discrete() ? node.features() : std::ssize(node.traits.masses);
}

at::Tensor chances_of(const at::Tensor& logits) {
  return logits.size(0) == 1 ? logits.sigmoid() : logits.softmax(0);
}

/// Lays a regression out. Each of `fits` is [predictors, features], in the order of Rows. The last
/// predictor holds the constants of one component's mean, log deviation or logit, and so on.
Regression assemble(const Variable& node, std::vector<Feature> features, const Components& shape,
                    const at::Tensor& fits) {
  const auto count = static_cast<int>(shape.size());
  const auto size = static_cast<int>(features.size());
  Regression regression{.form = {count}, .features = std::move(features)};
  const Mixture mixture(node, regression.form);
  for (int k = 0; k < count_logits(node); ++k)
    regression.predictors.push_back(
        {{node.is_discrete() ? k : mixture.logit_output(count + k)}, size});
  for (const int first : {mixture.mean_output(0), mixture.deviation_output(0)}) {
    if (count == 0) break;
    std::vector<int>& outputs = regression.predictors.emplace_back(Predictor{{}, size}).outputs;
    outputs.resize(count);
    std::iota(outputs.begin(), outputs.end(), first);
  }
  std::vector<float> constants;
  const auto add_constant = [&](int output, double value) {
    regression.predictors.push_back({{output}, 1});
    constants.push_back(static_cast<float>(value));
  };
  for (int k = 0; k < count; ++k) {
    add_constant(mixture.mean_output(k), shape[k].mean);
    add_constant(mixture.deviation_output(k), std::log(shape[k].deviation));
    add_constant(mixture.logit_output(k), std::log(shape[k].weight));
  }
  if (!node.traits.outliers.empty()) add_constant(mixture.logit_output(mixture.pieces() - 1), -8);
  for (const at::Tensor& fit : fits.to(at::kFloat).unbind())
    std::ranges::copy(constants, std::back_inserter(regression.fits.emplace_back(values_of(fit))));
  return regression;
}

/// The components that `assemble` was given.
Components shape_of(const Variable& node, const Regression& regression) {
  Components shape(regression.form.components);
  const float* constant =
      regression.fits.front().data() + (count_logits(node) + 2) * std::ssize(regression.features);
  for (NormalMixture::Component& component : shape) {
    component = {std::exp(constant[2]), constant[0], std::exp(constant[1])};
    constant += 3;
  }
  return shape;
}

double deviation_of(const Components& shape) {
  double squares = 0;
  for (const auto& [weight, mean, deviation] : shape)
    squares += weight * (mean * mean + deviation * deviation);
  return std::sqrt(squares);
}

/// The moments of a continuous node: whether it is at each mass, and then its value.
Moments continuous_moments(const Variable& node, const Components& shape,
                           const at::Tensor& predictors) {
  const auto count = static_cast<int>(shape.size());
  const Mixture mixture(node, {count});
  const auto masses = static_cast<int>(count_logits(node));
  const at::Tensor all =
      at::empty({3, masses + (count > 0 ? 1 : 0), predictors.size(1)}, at::kDouble);
  const auto in = predictors.accessor<double, 2>();
  auto out = all.accessor<double, 3>();
  in_parallel(predictors.size(1), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t r = begin; r < end; ++r) {
      Mixture::Head head{};
      head[mixture.logit_output(mixture.pieces() - 1)] = -8;
      for (int j = 0; j < masses; ++j) head[mixture.logit_output(count + j)] = in[j][r];
      for (int k = 0; k < count; ++k) {
        head[mixture.mean_output(k)] = in[masses][r] + shape[k].mean;
        head[mixture.deviation_output(k)] = in[masses + 1][r] + std::log(shape[k].deviation);
        head[mixture.logit_output(k)] = std::log(shape[k].weight);
      }
      for (int j = 0; j < masses; ++j) {
        const float value = node.standardise(node.traits.masses[j]);
        const double chance = out[0][j][r] = mixture.mass(head.data(), value, value);
        out[1][j][r] = out[2][j][r] = chance * (1 - chance);
      }
      if (count == 0) continue;
      std::tie(out[0][masses][r], out[1][masses][r]) = mixture.mean(head.data());
      out[2][masses][r] = std::pow(
          mixture.draw(head.data(), Random(1).at(r).fine_uniform()) - out[0][masses][r], 2);
    }
  });
  return {all[0], all[1], all[2]};
}

/// The least norm that takes only a small part off the rows, or a higher one if the `evidence`, the
/// rows for each unit of the noise's variance, can afford that.
double clip_for(const std::pair<at::Tensor, at::Tensor>& factors, double evidence, double rows) {
  const at::Tensor norms = factors.first.norm(2, {0}) * factors.second.norm(2, {0});
  const double most_lost = std::min(0.03, 1.5 / std::sqrt(rows)) * norms.sum().item<double>();
  const double highest = std::max(norms.max().item<double>(), 1e-6);
  double clip = highest;
  while (clip > 1e-6 && (norms - 0.95 * clip).clamp_min(0).sum().item<double>() < most_lost)
    clip *= 0.95;
  const auto variance = factors.first.square().mean().item<double>();
  return std::max(clip, std::min(0.35 * std::sqrt(evidence * variance), 10 * highest));
}

/// The sum of the rows' outer products, each cut down to the norm `clip` and then divided by it.
at::Tensor clipped_sum(const std::pair<at::Tensor, at::Tensor>& factors, double clip) {
  const auto& [left, right] = factors;
  const at::Tensor norms = left.norm(2, {0}) * right.norm(2, {0});
  const at::Tensor is_void = norms.isfinite().logical_not();
  return (left / norms.clamp_min(clip))
      .masked_fill(is_void, 0)
      .mm(right.masked_fill(is_void, 0).t());
}

}  // namespace

Regression blank_regression(const Variable& node) {
  const bool is_measured = has_location(node);
  return assemble(node, {{Feature::Kind::sum, {}, {1}}},
                  is_measured ? Components{{1, 0, 1}} : Components(),
                  at::zeros({1, count_logits(node) + (is_measured ? 2 : 0), 1}));
}

NodeRound::NodeRound(const Scm& before, int node, std::span<const float> simulated,
                     RoundShares shares, bool has_curves, RoundEvidence expected)
    : index_(node), node_(before.model.schema[node]), shares_(shares) {
  const auto evidence_of = [&](double share) {
    return share / (expected.rows * expected.noise * expected.noise + 1e-12);
  };
  const double evidence = evidence_of(shares.means);
  basis_ = fixed_basis(before, node, simulated,
                       !has_curves         ? 0
                       : evidence < 300    ? 3
                       : evidence < 3000   ? 7
                       : evidence < 10'000 ? 15
                                           : 40);
  const Rows rows = rows_of(before, simulated);
  choose_whitening(rows, evidence);
  units_ = at::ones({rows.residuals.size(0), 1}, at::kDouble);
  if (has_location(node_)) {
    const at::Tensor residuals = rows.residuals[-1];
    units_[-1] = residuals.square().mean().sqrt() + 1e-6;
    usual_size_ = (residuals.abs() / rows.predictors[-1].exp()).mean().item<double>() + 1e-6;
    spread_clip_ = clip_for(factors_of_spread(rows), evidence_of(shares.spread), expected.rows);
    const Mixture mixture(node_, {});
    const double bins = std::sqrt(expected.rows * evidence_of(shares.shape)) / 6;
    bins_.emplace(mixture.low() - rows.predictors[-2].max().item<double>(),
                  mixture.high() - rows.predictors[-2].min().item<double>(),
                  deviation_of(shape_of(node_, (*before.regressions)[node])),
                  static_cast<int>(std::clamp<double>(bins, 8, ResidualBins::kMostBins)));
  }
  const auto factors = factors_of_means(rows);
  means_clip_ = clip_for(factors, evidence, expected.rows);
  // An event that the model has all but ruled out must still be able to show.
  if (count_logits(node_) > 0)
    means_clip_ = std::max(means_clip_, 0.8 * factors.second.norm(2, {0}).median().item<double>());
}

// Noise is equal in all directions, so the features are made uncorrelated and then weighted: the
// treatments count more, and curves and products count only as far as the evidence allows.
void NodeRound::choose_whitening(const Rows& rows, double evidence) {
  const at::Tensor weights = node_.is_discrete()
                                 ? (rows.expected * (1 - rows.expected)).sum(0) + 1e-9
                                 : at::ones({rows.features.size(1)}, at::kDouble);
  const at::Tensor gram = (rows.features * (weights / weights.sum())).mm(rows.features.t());
  gram.diagonal().add_(std::clamp(3 / evidence, 1e-3, 0.03));
  const std::int64_t size = gram.size(0);
  whitening_ = at::linalg_solve_triangular(at::linalg_cholesky(gram), at::eye(size, at::kDouble),
                                           /*upper=*/false);
  for (const int f : basis_.treatments) whitening_[f].mul_(1.5);
  const double energy = std::max(evidence / 15 / rows.expected.size(0), 0.3 * basis_.linear);
  whitening_.slice(0, basis_.linear)
      .mul_(std::sqrt(std::min(energy / std::max<double>(size - basis_.linear, 1), 1.0)));
}

NodeRound::Rows NodeRound::rows_of(const Scm& before, std::span<const float> values) const {
  const std::int64_t nodes = before.model.nodes();
  const auto features_of = [&](const Regression& regression) {
    const at::Tensor features =
        at::empty({std::ssize(regression.features), std::ssize(values) / nodes}, at::kFloat);
    compute_features(before, index_, regression, values, floats_of(features));
    return features.to(at::kDouble);
  };
  const Regression& old = (*before.regressions)[index_];
  const std::int64_t logits = count_logits(node_);
  const std::int64_t count = logits + (has_location(node_) ? 2 : 0);
  Rows rows{features_of({.features = basis_.features}),
            to_tensor(std::span(old.fits.front()).first(count * old.features.size()), {count, -1},
                      at::kCPU)
                .to(at::kDouble)
                .mm(features_of(old))};
  rows.expected = node_.is_discrete()
                      ? chances_of(rows.predictors)
                      : continuous_moments(node_, shape_of(node_, old), rows.predictors).means;
  std::vector<float> column;
  for (std::size_t i = index_; i < values.size(); i += nodes) column.push_back(values[i]);
  const at::Tensor own = to_tensor(column, {1, -1}, at::kCPU);
  std::vector<at::Tensor> lines;
  lines.reserve(logits + 1);
  for (std::int64_t k = 0; k < logits; ++k) {
    lines.push_back(own.eq(node_.kind == NodeKind::binary ? 1
                           : node_.is_discrete() ? static_cast<float>(k)
                                                 : node_.standardise(node_.traits.masses[k])));
  }
  if (has_location(node_)) {
    rows.noise = (own[0] - rows.predictors[-2]) / rows.predictors[-1].exp();
    for (const at::Tensor& is_at_mass : lines) rows.noise.masked_fill_(is_at_mass[0], NAN);
    lines.push_back(own);
  }
  rows.residuals = (at::cat(lines).to(at::kDouble) - rows.expected).masked_fill_(own.isnan(), NAN);
  return rows;
}

std::pair<at::Tensor, at::Tensor> NodeRound::factors_of_means(const Rows& rows) const {
  return {rows.residuals / units_, whitening_.mm(rows.features)};
}

std::pair<at::Tensor, at::Tensor> NodeRound::factors_of_spread(const Rows& rows) const {
  const at::Tensor sizes = rows.residuals[-1].abs() / rows.predictors[-1].exp() / usual_size_;
  return {(sizes - 1).unsqueeze(0), whitening_.slice(0, 0, basis_.linear).mm(rows.features)};
}

std::int64_t NodeRound::size() const {
  return (shares_.shape > 0 && bins_ ? bins_->count() : 0) +
         (shares_.spread > 0 ? basis_.linear : 0) +
         (shares_.means > 0 ? units_.size(0) * whitening_.size(0) : 0);
}

std::int64_t NodeRound::most_size(const Schema& schema, int node) {
  const std::int64_t features = most_fixed_features(schema, node);
  return features * count_rich_predictors(schema[node]) +
         (has_location(schema[node]) ? ResidualBins::kMostBins + features : 0);
}

void NodeRound::add_rows(const Scm& before, std::span<const float> values,
                         const at::Tensor& sums) const {
  if (size() == 0) return;
  const Rows rows = rows_of(before, values);
  std::vector<at::Tensor> parts;
  if (shares_.shape > 0 && bins_) {
    auto* counts = parts.emplace_back(at::zeros({bins_->count()}, at::kDouble)).data_ptr<double>();
    for (const double residual : std::span(rows.noise.data_ptr<double>(), rows.noise.numel())) {
      if (!std::isnan(residual)) counts[bins_->bin_of(residual)] += std::sqrt(shares_.shape);
    }
  }
  if (shares_.spread > 0)
    parts.push_back(std::sqrt(shares_.spread) *
                    clipped_sum(factors_of_spread(rows), spread_clip_)[0]);
  if (shares_.means > 0) {
    parts.push_back(std::sqrt(shares_.means) *
                    clipped_sum(factors_of_means(rows), means_clip_).flatten());
  }
  sums.add_(at::cat(parts));
}

/// The precision of the whitened features' coefficients, for a predictor whose values vary by
/// `unit`.
at::Tensor NodeRound::prior(double unit) const {
  const at::Tensor deviations = at::full({whitening_.size(0)}, 0.5 * unit, at::kDouble);
  deviations.slice(0, 0, basis_.linear).fill_(2.5 * unit);
  deviations[0] = 6;
  return (whitening_ / deviations.square()).mm(whitening_.t());
}

/// The coefficients of `features` that come closest to `predictors`.
at::Tensor NodeRound::projected(const at::Tensor& predictors, const at::Tensor& features) {
  const at::Tensor gram = features.mm(features.t());
  gram.diagonal().add_(1e-7 * gram.diagonal().max());
  return at::linalg_solve(gram, features.mm(predictors.t())).t().contiguous();
}

Regression NodeRound::improved(const Scm& before, std::span<const float> simulated,
                               const at::Tensor& means, RoundEvidence evidence, int replicates,
                               std::uint64_t seed) const {
  const Rows rows = rows_of(before, simulated);
  const at::Tensor features = whitening_.mm(rows.features);
  const std::int64_t count = features.size(1);
  Components shape = shape_of(node_, (*before.regressions)[index_]);
  at::Tensor predictors = rows.predictors.clone();
  at::Tensor unread = means;
  const auto take = [&](std::int64_t size, double share, double clip) {
    const at::Tensor part = std::exchange(unread, unread.slice(0, size)).slice(0, 0, size);
    return std::pair(part * (clip / std::sqrt(share)), evidence.noise * clip / std::sqrt(share));
  };

  if (shares_.shape > 0 && bins_) {
    const auto [counts, noise] = take(bins_->count(), shares_.shape, 1);
    if (const auto found =
            bins_->fit({counts.data_ptr<double>(), static_cast<std::size_t>(counts.numel())}, noise,
                       evidence.rows)) {
      shape = found->components;
      double centre = 0;
      for (const NormalMixture::Component& part : shape) centre += part.weight * part.mean;
      for (NormalMixture::Component& part : shape) part.mean -= centre;
      predictors[-2].add_(centre);
    }
  }
  if (shares_.spread > 0) {
    // Sizes that grow with a parent by more than the model's own do show how the spread follows it.
    constexpr double kPriorVariance = 0.02;
    const auto [sums, noise] = take(basis_.linear, shares_.spread, spread_clip_);
    const double error = noise * noise + 1 / evidence.rows + 1.0 / count;
    const at::Tensor own =
        clipped_sum(factors_of_spread(rows), spread_clip_)[0] * spread_clip_ / count;
    const at::Tensor slopes = (sums - own) / std::max(1 + sums[0].item<double>(), 0.3);
    for (const int f : basis_.treatments) slopes[f].div_(1.5 * 1.5);
    predictors[-1].add_(features.slice(0, 1, basis_.linear).t().mv(slopes.slice(0, 1)),
                        kPriorVariance / (kPriorVariance + error));
  }

  const at::Tensor fits = projected(predictors, features).repeat({1 + replicates, 1, 1});
  if (shares_.means > 0) {
    const auto [sums, own_noise] =
        take(units_.size(0) * features.size(0), shares_.means, means_clip_);
    // The simulated rows only resemble the real ones, so a move misses by a part of its length.
    const double miss = 0.4 * sums.square().mean().sqrt().item<double>();
    const double noise = std::hypot(own_noise, miss);
    // What clipping takes from the simulated rows is given back to the real ones.
    const auto factors = factors_of_means(rows);
    const at::Tensor lost =
        factors.first.mm(factors.second.t()) - means_clip_ * clipped_sum(factors, means_clip_);
    const at::Tensor target = (sums.view({units_.size(0), -1}) + lost / count) * units_ +
                              rows.expected.mm(features.t()) / count;
    MomentSolver solver{
        features, target, prior(1), noise, evidence.rows, [](const at::Tensor& logits) {
          const at::Tensor chances = chances_of(logits);
          const at::Tensor variances = chances * (1 - chances);
          return Moments{chances, variances, variances};
        }};
    if (node_.is_discrete()) fits.copy_(solver.solve(fits[0], replicates, seed));
    for (std::int64_t d = 0; d < units_.size(0) && !node_.is_discrete(); ++d) {
      solver.target = target.narrow(0, d, 1);
      solver.noise = noise * units_[d].item<double>();
      if (d == count_logits(node_)) {
        solver.prior =
            prior(std::hypot(deviation_of(shape), rows.expected[d].std().item<double>()));
      }
      solver.moments_of = [&](const at::Tensor& line) {
        predictors[d] = line[0];
        const auto [mean, slope, variance] = continuous_moments(node_, shape, predictors);
        return Moments{mean.narrow(0, d, 1), slope.narrow(0, d, 1), variance.narrow(0, d, 1)};
      };
      fits.narrow(1, d, 1).copy_(solver.solve(fits[0].narrow(0, d, 1), replicates, seed + d));
      predictors[d] = features.t().mv(fits[0][d]);
    }
  }
  if (has_location(node_)) {
    // What the location has now explained is no longer noise.
    const auto explained =
        (continuous_moments(node_, shape, predictors).means[-1] - rows.expected[-1])
            .var()
            .item<double>();
    const double left = std::sqrt(std::max(1 - explained / std::pow(deviation_of(shape), 2), 0.05));
    for (NormalMixture::Component& part : shape)
      part = {part.weight, left * part.mean, left * part.deviation};
  }
  return assemble(node_, basis_.features, shape, fits.matmul(whitening_));
}

}  // namespace causalgan
