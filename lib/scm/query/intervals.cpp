#include "causalgan/scm/query/intervals.h"

#include <numeric>

#include "causalgan/causalgan.h"
#include "causalgan/core/student.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/query/twin_mechanisms.h"
#include "causalgan/scm/query/weighting.h"

namespace causalgan {
namespace {

/// The share of weighted rows that count as if they had been drawn under the evidence.
double efficiency(const Scm& scm, const Query& query, std::uint64_t seed) {
  constexpr std::int64_t kRows = 4096;
  const std::vector<double> weights = Weighting(scm, query, seed).draw(0, kRows, {}).weights;
  const double total = std::reduce(weights.begin(), weights.end());
  const double squares = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  return squares > 0 ? total * total / squares / kRows : 0;
}

}  // namespace

std::vector<double> replicate_shifts(const Scm& scm, const Query& query, const Target& target,
                                     const Sampling& sampling, std::int64_t rows) try {
  std::vector<double> shifts(count_replicates(scm));
  if (shifts.empty()) return shifts;
  double wanted = std::clamp(40 * std::sqrt(static_cast<double>(rows)), 1500.0, 10'000.0);
  Sampling few = sampling;
  if (needs_twin_network(scm.model.schema, query)) {
    const Scm twin = twin_scm(scm, query, target.nodes());
    // Where each individual takes a long sum, fewer of them must do.
    wanted = std::min(wanted, std::max(100'000.0 / twin.twin_mechanisms->cost(), 1500.0));
    wanted /=
        std::max(efficiency(twin, twin.twin_mechanisms->twin_network().query, sampling.seed), 0.05);
  } else {
    wanted /= std::max(efficiency(scm, query, sampling.seed), 0.05);
  }
  few.samples = std::llround(wanted);
  few.most_combinations = 4 * few.samples;
  const double unshifted = estimate(scm, query, target, few).value;
  in_parallel(std::ssize(shifts), [&](std::int64_t begin, std::int64_t end) {
    Scm replicate = scm;
    for (std::int64_t i = begin; i < end; ++i) {
      replicate.replicate = static_cast<int>(1 + i);
      shifts[i] = estimate(replicate, query, target, few).value - unshifted;
    }
  });
  return shifts;
} catch (const InputError&) {
  return {};
}

std::optional<Range> interval_of(const Estimate& estimate, std::vector<double> shifts,
                                 double one_row) {
  constexpr std::size_t kEnoughForPercentiles = 100;
  if (shifts.empty()) return std::nullopt;
  const auto count = static_cast<double>(shifts.size());
  const double squares = std::inner_product(shifts.begin(), shifts.end(), shifts.begin(), 0.0);
  double below = student_975(count) * std::sqrt(squares / count);
  double above = below;
  if (shifts.size() >= kEnoughForPercentiles) {
    std::ranges::sort(shifts);
    const auto outside = static_cast<std::size_t>(0.025 * (count + 1)) - 1;
    below = std::max(-shifts[outside], 0.0);
    above = std::max(shifts[shifts.size() - 1 - outside], 0.0);
  }
  const double sampling = student_975(HUGE_VAL) * std::hypot(estimate.standard_error, one_row);
  return Range{estimate.value - std::hypot(below, sampling),
               estimate.value + std::hypot(above, sampling)};
}

}  // namespace causalgan
