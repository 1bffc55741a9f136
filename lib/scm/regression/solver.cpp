#include "causalgan/scm/regression/solver.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cholesky_inverse.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linalg_cholesky_ex.h>

#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/tensor.h>
#include <cmath>
#include <ranges>

#include "causalgan/causalgan.h"

namespace causalgan {
namespace {

double dot_of(const at::Tensor& a, const at::Tensor& b) {
  return a.dot(b).item<double>();
}

at::Tensor precisions_of(const Solution& solution) {
  const at::Tensor precisions = at::empty(solution.coefficients.sizes(), at::kDouble);
  for (const Prior& prior : solution.priors) {
    for (const std::int64_t i : prior.members)
      precisions.data_ptr<double>()[i] = 1 / prior.variance;
  }
  return precisions;
}

/// Where a replicate's priors are centred.
at::Tensor draw_centre(const Solution& solution, const at::Tensor& precisions, Random random) {
  at::Tensor centre = precisions.rsqrt();
  for (std::int64_t i = 0; i < centre.numel(); ++i)
    centre.data_ptr<double>()[i] *= solution.design_effect_scales[i] * random.normal();
  return centre;
}

/// The loss with the prior's part, which both methods minimise.
struct Posterior {
  struct Point {
    at::Tensor coefficients;
    double height;
    at::Tensor gradient;
  };

  Point at(const at::Tensor& coefficients, const Likelihood::Value& value) const {
    const at::Tensor offset = coefficients - centre;
    const at::Tensor pull = precisions * offset;
    return {coefficients, value.loss + dot_of(offset, pull) / 2, value.gradient + pull};
  }

  /// Shortens `step` until it leads downhill. Returns nothing if it never does.
  std::optional<Point> descend(const Point& from, const at::Tensor& step) const {
    const double promised = dot_of(from.gradient, step);
    double length = 1;
    for (int tries = 0; tries < 16; ++tries, length /= 3) {
      const at::Tensor coefficients = from.coefficients.add(step, length);
      Point to = at(coefficients, likelihood.evaluate(coefficients, weights));
      if (to.height <= from.height + 0.05 * length * promised) return to;
    }
    return std::nullopt;
  }

  const Likelihood& likelihood;
  std::span<const double> weights;
  at::Tensor precisions;
  at::Tensor centre;
};

/// The inverse of a Hessian. A mixture's need not be positive away from a minimum. Its negative
/// eigenvalues are then turned round, so that the step leads away from the saddle.
at::Tensor positive_inverse(const at::Tensor& hessian, const at::Tensor& precisions) {
  if (!hessian.isfinite().all().item<bool>())
    throw RunError("the refit of the controller has diverged. Train with --no-refit.");
  hessian.diagonal().mul_(1 + 1e-13);
  const auto [factor, failure] = at::linalg_cholesky_ex(hessian);
  if (failure.item<int>() == 0) return at::cholesky_inverse(factor);
  const at::Tensor scales = (hessian.diagonal().abs() + precisions).rsqrt().unsqueeze(1);
  const auto [values, vectors] = at::linalg_eigh(hessian * scales * scales.t());
  const at::Tensor root = vectors * scales * values.abs().clamp_min(1e-3).rsqrt();
  return root.mm(root.t());
}

/// MacKay's update of each variance. Returns the largest change in effective parameters that it
/// may cause, and counts those parameters in `solution.degrees`.
double update_priors(Solution& solution, bool tunes) {
  // Plain estimates often reach 0, which would claim that a curve is known to be absent. With this
  // term, each prior keeps at least half a parameter, and the intervals keep that doubt.
  constexpr double kKeptDegrees = 0.5;
  const auto coefficients = solution.coefficients.accessor<double, 1>();
  const auto covariance = solution.covariance.accessor<double, 2>();
  double largest_change = 0;
  solution.degrees = 0;
  for (Prior& prior : solution.priors) {
    double squares = 0;
    double degrees = 0;
    for (const std::int64_t i : prior.members) {
      squares +=
          prior.is_idle ? 0 : std::pow(coefficients[i] / solution.design_effect_scales[i], 2);
      degrees += std::max(1 - covariance[i][i] / prior.variance, 1e-9);
    }
    solution.degrees += degrees;
    if (!tunes) continue;
    const double factor =
        std::clamp((squares / prior.variance + kKeptDegrees) / degrees, 0.05, 20.0);
    const double variance = std::clamp(prior.variance * factor, prior.least, prior.most);
    largest_change = std::max(largest_change, std::abs(std::log(variance / prior.variance)));
    prior.variance = variance;
  }
  return largest_change;
}

/// How many nats more probable the rows are with the coefficients of these priors than without
/// them. This is the ratio of Savage and Dickey: the prior's density at zero over the posterior's.
double evidence_for(const Solution& solution, std::span<Prior* const> priors) {
  std::vector<std::int64_t> members;
  double log_variances = 0;
  double doubt = 0;
  for (const Prior* prior : priors) {
    for (const std::int64_t i : prior->members) {
      members.push_back(i);
      log_variances += std::log(prior->variance);
      doubt += std::pow(solution.design_effect_scales[i], 2);
    }
  }
  const at::Tensor index = at::tensor(members);
  const auto [factor, failure] =
      at::linalg_cholesky_ex(solution.covariance.index_select(0, index).index_select(1, index));
  if (failure.item<int>() != 0) return HUGE_VAL;
  const at::Tensor found = solution.coefficients.index_select(0, index);
  const double distance = dot_of(found, found.unsqueeze(1).cholesky_solve(factor).squeeze(1));
  return distance * static_cast<double>(members.size()) / doubt / 2 +
         factor.diagonal().log().sum().item<double>() - log_variances / 2;
}

/// Sets optional priors idle if the rows give little evidence for them, and returns whether it did.
/// Otherwise chance would often give a straight relation a curve, and its effect a wide interval.
bool set_priors_idle(Solution& solution) {
  constexpr double kLeastEvidence = 2;
  std::vector<Prior*> weak;
  std::pair<double, Prior*> weakest = {HUGE_VAL, nullptr};
  for (Prior& prior : solution.priors) {
    if (!prior.is_optional || prior.is_idle) continue;
    const double evidence = evidence_for(solution, std::array{&prior});
    if (!(evidence < kLeastEvidence)) continue;
    weak.push_back(&prior);
    if (evidence < weakest.first) weakest = {evidence, &prior};
  }
  // Priors that can stand in for each other all look weak, though one of them is needed.
  if (weak.size() > 1 && evidence_for(solution, weak) >= kLeastEvidence) weak = {weakest.second};
  for (Prior* prior : weak) prior->is_idle = true;
  return !weak.empty();
}

}  // namespace

Solution solve(const Likelihood& likelihood, std::span<const double> weights, Solution start,
               bool tunes_priors) {
  constexpr int kTuningSteps = 30;
  constexpr int kMostSteps = 60;
  Solution solution = std::move(start);
  double change = HUGE_VAL;  // It is that of the priors' variances in the last step.
  for (int step = 0;; ++step) {
    const Posterior posterior{likelihood, weights, precisions_of(solution),
                              solution.coefficients * 0};
    const Likelihood::Value value = likelihood.evaluate(solution.coefficients, weights, true);
    const Posterior::Point here = posterior.at(solution.coefficients, value);
    value.hessian.diagonal().add_(posterior.precisions);
    solution.covariance = positive_inverse(value.hessian, posterior.precisions);
    solution.loss = value.loss;

    const auto next = posterior.descend(here, -solution.covariance.mv(here.gradient));
    if (next) solution.coefficients = next->coefficients;
    const double gain = next ? here.height - next->height : 0;
    // Variances are estimated only near a minimum, where the Hessian means something.
    const bool is_near = gain < 2 + 0.05 * static_cast<double>(likelihood.size());
    const bool tunes = tunes_priors && step < kTuningSteps;
    const bool was_judged = tunes && is_near && change < 0.5;
    const bool has_idled = was_judged && set_priors_idle(solution);
    change = update_priors(solution, tunes && is_near);
    if (!is_near) change = HUGE_VAL;
    if ((gain < (tunes ? 0.1 : 0.01) && change < 0.15 && !has_idled && (was_judged || !tunes)) ||
        step == kMostSteps)
      return solution;
  }
}

FirstStep::FirstStep(const Likelihood& likelihood, const Solution& solution, std::int64_t rows)
    : likelihood_(likelihood),
      solution_(solution),
      precisions_(precisions_of(solution)),
      by_row_(likelihood.evaluate(solution.coefficients, std::vector<double>(rows, 1)).by_row) {}

at::Tensor FirstStep::operator()(std::span<const double> weights, Random random) const {
  const at::Tensor& start = solution_.coefficients;
  const at::Tensor gradient =
      likelihood_.gradient(by_row_ * at::tensor(at::ArrayRef(weights.data(), weights.size()))) +
      precisions_ * (start - draw_centre(solution_, precisions_, random));
  return start - solution_.covariance.mv(gradient);
}

// This is L-BFGS, with the inverse Hessian of the fit as its first guess.
at::Tensor solve_replicate(const Likelihood& likelihood, std::span<const double> weights,
                           const Solution& near, const at::Tensor& start, Random random) {
  constexpr int kMostSteps = 12;
  const at::Tensor precisions = precisions_of(near);
  const Posterior posterior{likelihood, weights, precisions, draw_centre(near, precisions, random)};

  struct Move {
    at::Tensor step;
    at::Tensor turn;  // The change of the gradient.
    double inverse_product;
    double share = 0;
  };
  std::vector<Move> moves;
  Posterior::Point here = posterior.at(start, likelihood.evaluate(start, weights));
  for (int i = 0; i < kMostSteps; ++i) {
    at::Tensor step = -here.gradient;
    for (Move& move : std::views::reverse(moves)) {
      move.share = move.inverse_product * dot_of(move.step, step);
      step.sub_(move.turn, move.share);
    }
    step = near.covariance.mv(step);
    for (const Move& move : moves)
      step.add_(move.step, move.share - move.inverse_product * dot_of(move.turn, step));
    // What is left is then about a twentieth of each coefficient's own uncertainty.
    if (-dot_of(step, here.gradient) < 0.003 * near.degrees) return here.coefficients + step;

    std::optional<Posterior::Point> next = posterior.descend(here, step);
    if (!next) break;
    Move move{next->coefficients - here.coefficients, next->gradient - here.gradient, 0};
    move.inverse_product = 1 / dot_of(move.step, move.turn);
    if (std::isfinite(move.inverse_product) && move.inverse_product > 0) moves.push_back(move);
    here = *std::move(next);
  }
  return here.coefficients;
}

}  // namespace causalgan
