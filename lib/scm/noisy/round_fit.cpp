#include "causalgan/scm/noisy/round_fit.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/zeros.h>

#include "causalgan/scm/regression/basis.h"

namespace causalgan {
namespace {

/// Each round's parts, as shares of the budget. Curves and products come in with the third.
constexpr std::array<RoundShares, RoundFit::kRounds> kParts = {
    {{0.03, 0, 0}, {0.04, 0, 0}, {0, 0, 0.06}, {0.03, 0.04, 0.13}, {0.03, 0, 0.64}}};
constexpr int kFirstWithCurves = 2;

/// Outcomes claim the most, as effects are read from their regressions.
RoundShares claims_of(const Schema& schema, int node) {
  const Variable& own = schema[node];
  const auto is_root = [&](int n) { return schema[n].parents == schema[n].proxies; };
  const double rank = is_root(node) ? 0.35 : std::ranges::all_of(own.parents, is_root) ? 1 : 3;
  const bool is_measured = !own.is_discrete() && !own.traits.only_masses;
  return {is_measured ? 1.0 : 0.0, is_measured && !is_root(node) ? 1.0 : 0.0,
          own.levels.size() == 1 ? 0 : rank * std::sqrt(count_round_coefficients(schema, node))};
}

double sum_of(const RoundShares& shares) {
  return shares.shape + shares.spread + shares.means;
}

/// The parts of a round that some node has a claim on.
double claimed(const RoundShares& parts, const RoundShares& totals) {
  return (totals.shape > 0 ? parts.shape : 0) + (totals.spread > 0 ? parts.spread : 0) +
         (totals.means > 0 ? parts.means : 0);
}

std::vector<Random> streams_of(const RoundFit::Setting& setting) {
  const std::int64_t rows =
      std::clamp<std::int64_t>(4'000'000 / std::ssize(setting.schema), 2000, 12'000);
  std::vector<Random> streams;
  streams.reserve(rows);
  for (std::int64_t r = 0; r < rows; ++r)
    streams.emplace_back(setting.seed, Purpose::generated_labels, 0, r);
  return streams;
}

Regressions first_regressions(const RoundFit::Setting& setting) {
  Regressions regressions = setting.known;
  regressions.resize(setting.schema.size());
  for (const int n : all_nodes(setting.schema)) {
    if (regressions[n].fits.empty()) regressions[n] = blank_regression(setting.schema[n]);
    regressions[n].fits.resize(1);
  }
  return regressions;
}

}  // namespace

std::int64_t count_round_coefficients(const Schema& schema, int node) {
  return std::int64_t{most_linear_fixed_features(schema, node)} *
         count_rich_predictors(schema[node]);
}

RoundFit::RoundFit(const Setting& setting)
    : setting_(setting), scm_(scm_of(setting.schema, first_regressions(setting))) {
  setting_.known.resize(setting.schema.size());
  for (const int n : all_nodes(setting.schema)) {
    if (!setting_.known[n].fits.empty()) continue;
    learnt_.push_back(n);
    const auto [shape, spread, means] = claims_of(setting.schema, n);
    totals_ = {totals_.shape + shape, totals_.spread + spread, totals_.means + means};
  }
}

double RoundFit::share(int round) const {
  double all = 1e-300;
  for (const RoundShares& parts : kParts) all += claimed(parts, totals_);
  return claimed(kParts.at(round), totals_) / all;
}

RoundShares RoundFit::weights(int round, int node) const {
  const RoundShares& parts = kParts.at(round);
  const RoundShares claims = claims_of(setting_.schema, node);
  const auto part = [&](double RoundShares::* of) {
    return claims.*of > 0 ? parts.*of * claims.*of / totals_.*of / claimed(parts, totals_) : 0;
  };
  return {part(&RoundShares::shape), part(&RoundShares::spread), part(&RoundShares::means)};
}

std::int64_t RoundFit::most_size() const {
  std::int64_t size = 0;
  for (const int n : learnt_) size += NodeRound::most_size(setting_.schema, n);
  return size;
}

void RoundFit::begin(int round) {
  const std::vector<Random> streams = streams_of(setting_);
  const std::vector<float> simulated =
      scm_.generate(std::ssize(streams), [&](std::int64_t r) { return streams[r]; });
  const RoundEvidence expected{setting_.units,
                               setting_.noise / std::sqrt(share(round)) / setting_.units};
  nodes_.clear();
  for (const int n : learnt_) {
    const RoundShares own = share(round) > 0 ? weights(round, n) : RoundShares();
    nodes_.emplace_back(scm_, n, simulated, own, round >= kFirstWithCurves && sum_of(own) > 0,
                        expected);
  }
}

std::int64_t RoundFit::size() const {
  std::int64_t size = 0;
  for (const NodeRound& node : nodes_) size += node.size();
  return size;
}

at::Tensor RoundFit::sum_over(std::span<const float> values) const {
  const std::size_t at_once = 4096 * setting_.schema.size();
  const at::Tensor sums = at::zeros({size()}, at::kDouble);
  for (std::size_t first = 0; first < values.size(); first += at_once) {
    for (std::int64_t start = 0; const NodeRound& node : nodes_) {
      node.add_rows(scm_, values.subspan(first, std::min(at_once, values.size() - first)),
                    sums.narrow(0, start, node.size()));
      start += node.size();
    }
  }
  return sums;
}

void RoundFit::finish(const at::Tensor& means, RoundEvidence evidence, int replicates) {
  const auto regressions = std::make_shared<Regressions>(*scm_.regressions);
  const Scm before = scm_;
  scm_.regressions = regressions;
  const std::vector<Random> streams = streams_of(setting_);
  std::vector<float> simulated(streams.size() * setting_.schema.size());
  std::int64_t start = 0;
  for (auto node = nodes_.begin(); const int n : all_nodes(setting_.schema)) {
    Regression& regression = (*regressions)[n];
    if (setting_.known[n].fits.empty()) {
      draw_from_regression(before, n, simulated, streams);
      regression = node->improved(before, simulated, means.narrow(0, start, node->size()), evidence,
                                  replicates, Random(setting_.seed).at(n).bits());
      start += node++->size();
    } else {
      regression = setting_.known[n];
      regression.fits.resize(1 + replicates, regression.fits.front());
    }
    draw_from_regression(scm_, n, simulated, streams);
  }
}

Regressions release_in_rounds(RoundFit::Setting setting, const Labels& labels,
                              std::span<const std::int64_t> rows, Release& release, double share,
                              int replicates) {
  setting.noise = release.noise() / std::sqrt(share);
  RoundFit fit(setting);
  const std::vector<float> values = labels.gather(rows);
  for (int round = 0; round < RoundFit::kRounds; ++round) {
    if (fit.share(round) == 0) continue;
    fit.begin(round);
    const at::Tensor sums = fit.sum_over(values);
    const double noise =
        release.add_noise({sums.data_ptr<double>(), static_cast<std::size_t>(sums.numel())},
                          /*sensitivity=*/1, share * fit.share(round));
    fit.finish(sums / setting.units, {setting.units, noise / setting.units},
               round + 1 == RoundFit::kRounds ? replicates : 0);
  }
  return *fit.scm().regressions;
}

}  // namespace causalgan
