#include "causalgan/scm/regression/term_search.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_solve.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <cmath>
#include <set>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/regression/knot_search.h"

namespace causalgan {
namespace {

constexpr int kMostRounds = 14;
constexpr std::size_t kMostTerms = 100;
constexpr std::size_t kMostFactors = 3;
constexpr std::size_t kShortlist = 40;

Term times(Term term, const Factor& factor) {
  term.insert(std::ranges::upper_bound(term, factor), factor);
  return term;
}

/// Whether rows that are equal in `one` are always equal in `other`.
bool determines(const at::Tensor& one, const at::Tensor& other) {
  std::map<float, float> seen;
  return std::ranges::equal(floats_of(one), floats_of(other), [&](float key, float value) {
    return seen.try_emplace(key, value).first->second == value;
  });
}

class TermSearch {
 public:
  /// `linear` is [features, rows]. `groups` has each row's group, or is undefined.
  TermSearch(const FeatureList& list, at::Tensor linear, Response response, at::Tensor groups)
      : linear_(std::move(linear)), response_(std::move(response)), groups_(std::move(groups)) {
    std::set<int> nodes;
    for (const FeatureList::Axis& axis : list.axes()) {
      const at::Tensor column = linear_[list.feature_on(axis.line)];
      columns_[axis.name] = column;
      axes_.try_emplace(axis.name, axis.name, floats_of(column));
      nodes.insert(axis.name.node);
      if (list.is_caused(axis.name.node)) treatments_.insert(axis.name.node);
    }
    // A randomised treatment has no causes, but a doubly robust fit makes it the last parent.
    const auto is_parent = [](const FeatureList::Axis& axis) { return axis.name.node >= 0; };
    treatments_.insert(
        std::find_if(list.axes().rbegin(), list.axes().rend(), is_parent)->name.node);
    threshold_ = 2 * std::log(30.0 * static_cast<double>(nodes.size() * nodes.size()));
    most_terms_ = std::min<std::size_t>(
        kMostTerms, static_cast<std::size_t>(response_.weights.gt(0).sum().item<double>() / 10));
  }

  Terms run() {
    constexpr double kExactFit = 1e-8;
    constexpr int kRoundsBeforeLevels = 3;
    for (int round = 0; round < kMostRounds; ++round) {
      const at::Tensor design = with_columns(with_columns(linear_, levels_), terms_);
      const Glm fit(design, response_);
      if (fit.dispersion < kExactFit) break;
      const std::vector<Candidate> candidates = shortlist(fit);
      Terms found = candidates.empty() ? Terms() : best_of(candidates, design, fit);
      // Steps and hinges come first, because levels would fit any curve, at a higher cost.
      const bool has_levels = (found.empty() || round >= kRoundsBeforeLevels) && add_levels(fit);
      drop_needless(fit);
      if (has_levels) continue;
      if (found.empty()) break;
      tried_.insert(found.begin(), found.end());
      terms_.insert(terms_.end(), found.begin(), found.end());
    }
    terms_.insert(terms_.end(), levels_.begin(), levels_.end());
    return terms_;
  }

 private:
  struct Candidate {
    Term multiplier;
    Factor factor;
    double promise;
  };

  at::Tensor column_of(const Term& term) const {
    at::Tensor product = linear_[0];
    for (const auto& [axis, kind, low, high] : term) {
      const at::Tensor& x = columns_.at(axis);
      product = product * (kind == Factor::Kind::line    ? x
                           : kind == Factor::Kind::hinge ? (x - low).abs()
                                                         : x.gt(low).logical_and(x.le(high)));
    }
    return product;
  }

  at::Tensor with_columns(const at::Tensor& features, const Terms& terms) const {
    std::vector<at::Tensor> parts = {features};
    for (const Term& term : terms) parts.push_back(column_of(term).unsqueeze(0));
    return terms.empty() ? features : at::cat(parts);
  }

  /// How each row pulls on a shift of its prediction by `multiplier`.
  std::vector<BinnedAxis::Pull> pulls_of(const Term& multiplier, const Glm& fit) const {
    const at::Tensor column = column_of(multiplier);
    const auto* curvatures = fit.curvatures.const_data_ptr<double>();
    const auto* residuals = fit.residuals.const_data_ptr<double>();
    const auto* weights = response_.weights.const_data_ptr<double>();
    std::vector<BinnedAxis::Pull> pulls(column.numel());
    for (std::size_t r = 0; const float m : floats_of(column)) {
      pulls[r] = {static_cast<float>(curvatures[r] * m * m),
                  static_cast<float>(weights[r] * residuals[r] * m)};
      ++r;
    }
    return pulls;
  }

  bool is_new(const Term& term) const {
    return !tried_.contains(term) && (term.size() > 1 || term.front().kind != Factor::Kind::line);
  }

  std::vector<Candidate> shortlist(const Glm& fit) const {
    if (terms_.size() >= most_terms_) return {};
    Terms multipliers = {{}};
    for (const auto& [name, axis] : axes_) multipliers.push_back({{name}});
    std::ranges::copy_if(terms_, std::back_inserter(multipliers),
                         [](const Term& term) { return term.size() < kMostFactors; });
    std::vector<std::vector<Candidate>> found(multipliers.size());
    in_parallel(std::ssize(multipliers), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t m = begin; m < end; ++m) {
        const std::vector<BinnedAxis::Pull> pulls = pulls_of(multipliers[m], fit);
        for (const auto& [name, axis] : axes_) {
          for (const auto& [factor, gain] : axis.propose(pulls)) {
            const double promise = gain / fit.dispersion / cost_of(multipliers[m], factor);
            if (promise > 0.4 && is_new(times(multipliers[m], factor)))
              found[m].push_back({multipliers[m], factor, promise});
          }
        }
      }
    });
    std::vector<Candidate> all;
    for (const std::vector<Candidate>& some : found)
      all.insert(all.end(), some.begin(), some.end());
    std::ranges::stable_sort(all, std::greater(), &Candidate::promise);
    std::set<Term> seen;
    std::erase_if(all, [&](const Candidate& c) {
      return seen.size() == kShortlist || !seen.insert(times(c.multiplier, c.factor)).second;
    });
    for (auto& [multiplier, factor, promise] : all) {
      if (factor.kind == Factor::Kind::band && factor.high == Factor::kEndless)
        factor = axes_.at(factor.axis).refine_step(factor, pulls_of(multiplier, fit));
    }
    return all;
  }

  /// The gain that a term needs. A knot has many places to choose from, so chance gains more by it.
  double cost_of(const Term& multiplier, const Factor& factor) const {
    const double for_knot = factor.kind == Factor::Kind::line ? 0 : multiplier.empty() ? 4 : 8;
    return threshold_ + for_knot;
  }

  /// Whether the rows' own residuals, and those of whole groups, bear out a change of the
  /// predictions. A few outliers, or noise that varies, would otherwise pass for a term.
  bool is_borne_out(const at::Tensor& change, const Glm& fit) const {
    const at::Tensor scores = change * response_.weights * fit.residuals;
    const double square = std::pow(scores.sum().item<double>(), 2);
    if (square < 0.7 * threshold_ * scores.dot(scores).item<double>()) return false;
    if (!groups_.defined()) return true;
    const at::Tensor explained = groups_.bincount(change.square() * fit.curvatures);
    // A term that rests on a few groups fits their own offsets, and leaves no residual to tell it.
    const auto resting_on = (explained.sum().square() / explained.dot(explained)).item<double>();
    if (resting_on < std::min(10.0, static_cast<double>(explained.numel()) / 3)) return false;
    const at::Tensor of_groups = groups_.bincount(scores) - explained;
    return square > threshold_ * of_groups.dot(of_groups).item<double>();
  }

  /// Takes candidates one at a time, each by its exact gain beside the design and the earlier ones.
  /// One with a knot comes with its simpler relatives.
  Terms best_of(const std::vector<Candidate>& candidates, const at::Tensor& design,
                const Glm& fit) const {
    Terms offered;
    std::vector<std::set<std::int64_t>> families;
    for (const auto& [multiplier, factor, promise] : candidates) {
      std::set<std::int64_t>& family = families.emplace_back();
      for (const Term& term :
           {times(multiplier, factor), times(multiplier, {factor.axis}), {factor}}) {
        if (!is_new(term)) continue;
        const auto place = std::ranges::find(offered, term) - offered.begin();
        if (place == std::ssize(offered)) offered.push_back(term);
        family.insert(place);
      }
    }
    const std::int64_t known = design.size(0);
    const at::Tensor all = with_columns(design, offered);
    const at::Tensor whole = weighted_gram(all, fit.curvatures);
    const at::Tensor own = whole.slice(0, known).slice(1, known);
    const at::Tensor shared = whole.slice(0, 0, known).slice(1, known);
    const at::Tensor explained = fit.inverse.mm(shared);
    const at::Tensor gram = own - shared.t().mm(explained);
    gram.diagonal().add_(1e-7 * own.diagonal() + fit.ridge);
    const at::Tensor scores =
        weighted_sums(all.slice(0, known), response_.weights * fit.residuals) -
        fit.ridge * explained.t().mv(fit.coefficients);
    const auto solved = [&](const std::set<std::int64_t>& members) {
      const at::Tensor index = at::tensor(std::vector(members.begin(), members.end()), at::kLong);
      return at::zeros(scores.sizes(), at::kDouble)
          .index_copy_(0, index,
                       at::linalg_solve(gram.index_select(0, index).index_select(1, index),
                                        scores.index_select(0, index)));
    };

    std::set<std::int64_t> taken;
    at::Tensor coefficients = at::zeros(scores.sizes(), at::kDouble);
    // Much weaker candidates wait for the next round, which may explain them away.
    for (double least = 0; terms_.size() + taken.size() < most_terms_;) {
      std::pair<double, std::size_t> best = {least, families.size()};
      for (std::size_t c = 0; c < families.size(); ++c) {
        std::set<std::int64_t> more = families[c];
        more.insert(taken.begin(), taken.end());
        if (more.size() == taken.size()) continue;
        const double worth =
            (solved(more) - coefficients).dot(scores).item<double>() / fit.dispersion -
            cost_of(candidates[c].multiplier, candidates[c].factor) -
            2.0 * static_cast<double>(more.size() - taken.size() - 1);
        if (worth > best.first) best = {worth, c};
      }
      if (best.second == families.size()) break;
      std::set<std::int64_t> more = std::exchange(families[best.second], {});
      more.insert(taken.begin(), taken.end());
      const at::Tensor move = solved(more) - coefficients;
      if (!is_borne_out(combine_features(all, at::cat({-explained.mv(move), move})), fit)) continue;
      taken = std::move(more);
      coefficients += move;
      least = std::max(least, 0.08 * best.first);
    }
    Terms found;
    for (const std::int64_t place : taken) found.push_back(offered[place]);
    return found;
  }

  /// A measurement that is made once for each group, such as a patient's weight, has about as many
  /// values as there are groups. If whole groups are treated alike, its levels would stand in for
  /// the treatment.
  bool only_names_groups(const AxisName& axis, std::int64_t levels) const {
    if (!groups_.defined() || 3 * levels < groups_.bincount().count_nonzero().item<std::int64_t>())
      return false;
    const at::Tensor& column = columns_.at(axis);
    return determines(column, response_.values.to(at::kFloat)) ||
           std::ranges::any_of(columns_, [&](const auto& other) {
             const auto& [name, values] = other;
             return name.node != axis.node && treatments_.contains(name.node) &&
                    determines(column, values);
           });
  }

  bool add_levels(const Glm& fit) {
    const std::vector<BinnedAxis::Pull> pulls = pulls_of({}, fit);
    const std::size_t before = levels_.size();
    for (const auto& [name, axis] : axes_) {
      const Terms levels = axis.levels_if_needed(pulls, fit.dispersion);
      if (!levels.empty() && !only_names_groups(name, std::ssize(levels)) &&
          coded_.insert(name.node).second)
        levels_.insert(levels_.end(), levels.begin(), levels.end());
    }
    return levels_.size() > before;
  }

  /// Drops terms, the weakest first, while the fit hardly misses them.
  void drop_needless(const Glm& fit) {
    const auto count = std::ssize(terms_);
    if (count == 0) return;
    const at::Tensor inverse = fit.inverse.slice(0, -count).slice(1, -count).clone();
    const at::Tensor coefficients = fit.coefficients.slice(0, -count).clone();
    const at::Tensor dropped = at::zeros({count}, at::kBool);
    while (true) {
      const auto [loss, weakest] =
          (coefficients.square() / inverse.diagonal()).masked_fill(dropped, HUGE_VAL).min(0);
      if (!(loss.item<double>() < 0.4 * threshold_ * fit.dispersion)) break;
      const auto i = weakest.item<std::int64_t>();
      const at::Tensor along = inverse[i] / inverse[i][i];
      coefficients.sub_(along * coefficients[i]);
      inverse.sub_(along.outer(inverse[i]));
      dropped[i] = true;
      terms_[i].clear();
    }
    std::erase(terms_, Term());
  }

  at::Tensor linear_;
  Response response_;
  at::Tensor groups_;
  std::map<AxisName, at::Tensor> columns_;
  std::map<AxisName, BinnedAxis> axes_;
  std::set<int> treatments_;
  double threshold_;
  std::size_t most_terms_;
  Terms terms_;
  std::set<Term> tried_;  // A term that was dropped does not come back.
  Terms levels_;
  std::set<int> coded_;  // These nodes have their levels.
};

/// A response that whole groups share, such as a clinic's treatment, is one observation for each.
void keep_one_row_if_groups_agree(const Response& response, std::span<const std::uint32_t> groups,
                                  std::vector<std::int64_t>& rows) {
  const auto values = response.values.accessor<double, 1>();
  std::map<std::uint32_t, std::int64_t> first;
  for (const std::int64_t r : rows) {
    if (values[first.try_emplace(groups[r], r).first->second] != values[r]) return;
  }
  std::erase_if(rows, [&](std::int64_t r) { return first[groups[r]] != r; });
}

}  // namespace

Terms choose_terms(const FeatureList& linear, std::span<const float> values,
                   const Response& response, std::span<const std::uint32_t> groups) {
  // A round costs each row one addition for each pair of axes.
  constexpr std::int64_t kMostAdditions = 100'000'000;
  const std::int64_t axes = std::ssize(linear.axes());
  if (axes == 0) return {};
  const std::int64_t rows = response.values.numel();
  std::vector<std::int64_t> chosen =
      some_rows(rows, std::clamp<std::int64_t>(kMostAdditions / (axes * axes), 5000, 200'000));
  if (!groups.empty()) keep_one_row_if_groups_agree(response, groups, chosen);
  const std::int64_t nodes = std::ssize(values) / rows;
  std::vector<float> table;
  std::vector<std::int64_t> their_groups;
  for (const std::int64_t r : chosen) {
    std::ranges::copy(values.subspan(r * nodes, nodes), std::back_inserter(table));
    if (!groups.empty()) their_groups.push_back(groups[r]);
  }
  const at::Tensor index = at::tensor(chosen);
  return TermSearch(linear, linear.compute(table),
                    {response.values.index_select(0, index),
                     response.weights.index_select(0, index), response.is_binary},
                    groups.empty() ? at::Tensor() : at::tensor(their_groups))
      .run();
}

Terms choose_terms_with_score(FeatureList& linear, std::span<const float> values,
                              const Response& response, std::span<const std::uint32_t> groups) {
  constexpr std::size_t kFewestAxes = 4;
  if (response.is_binary || linear.axes().size() < kFewestAxes)
    return choose_terms(linear, values, response, groups);
  at::Tensor features = linear.compute(values);
  const at::Tensor weights = Glm(features, response).coefficients;
  const at::Tensor score = combine_features(std::exchange(features, {}), weights);
  weights[0].sub_(score.mean());
  const std::vector<float> scaled = values_of((weights / (score.std(false) + 1e-9)).to(at::kFloat));
  FeatureList with_score = linear;
  with_score.add_score(scaled);
  Terms terms = choose_terms(with_score, values, response, groups);
  const auto reads_score = [](const Term& term) { return term.front().axis.node < 0; };
  if (std::ranges::any_of(terms, reads_score)) linear.add_score(scaled);
  return terms;
}

}  // namespace causalgan
