#include "causalgan/run/use/asking.h"
#include <ATen/ops/tensor.h>
#include <fmt/ranges.h>
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/run/plan/regression_plan.h"
#include "causalgan/run/store/rows_file.h"
#include "causalgan/run/use/unidentified.h"
#include "causalgan/scm/effects/doubly_robust.h"
#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/query/changes.h"
#include "causalgan/scm/query/intervals.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {
namespace {

/// An estimate, and how far each replicate moves it.
struct Shifted {
  Estimate estimate = {0, 0, /*is_exact=*/true, {}};
  std::vector<double> shifts = {};

  /// Adds `factor` times another that shares its noise and its replicates.
  void add(const Shifted& other, double factor) {
    Estimate term = other.estimate;
    term.value *= -factor;
    for (double& influence : term.influences) influence *= -factor;
    estimate = difference(estimate, term);
    shifts.resize(other.shifts.size());
    for (std::size_t i = 0; i < shifts.size(); ++i) shifts[i] += factor * other.shifts[i];
  }
};

/// The lowest and the highest number that a numeric node can have.
Range extent_of(const Variable& node) {
  std::vector<double> numbers = node.traits.outliers;
  for (const std::string& level : node.levels) numbers.push_back(parse_number(level).value_or(0));
  if (!node.is_discrete()) numbers.insert(numbers.end(), {node.range.low, node.range.high});
  return {std::ranges::min(numbers), std::ranges::max(numbers)};
}

/// The estimates under --do and under any --against, by either method.
struct Estimates {
  std::vector<Estimate> worlds;
  /// The 95% interval of first x worlds[0] + second x worlds[1], less its value.
  std::function<std::optional<Range>(double first, double second)> error_of;
};

/// `mean_of` is null for a probability.
Estimates of_model(const std::vector<Shifted>& worlds, const Variable* mean_of, std::int64_t rows) {
  const Range possible = mean_of != nullptr ? extent_of(*mean_of) : Range{0, 1};
  const bool is_measured = mean_of != nullptr && !mean_of->is_discrete();
  const double one_row =
      (is_measured ? 2 * mean_of->scale : possible.high - possible.low) / static_cast<double>(rows);
  Estimates estimates;
  for (const Shifted& world : worlds) estimates.worlds.push_back(world.estimate);
  estimates.error_of = [=](double first, double second) -> std::optional<Range> {
    Shifted sum;
    for (std::size_t w = 0; const double factor : {first, second}) {
      if (factor != 0 && worlds[w].shifts.empty()) return std::nullopt;
      if (factor != 0) sum.add(worlds[w], factor);
      ++w;
    }
    sum.estimate.value = 0;
    return interval_of(sum.estimate, sum.shifts,
                       one_row * std::max(std::abs(first), std::abs(second)));
  };
  return estimates;
}

Estimates of_rows(const DoublyRobust& found) {
  return {{{found.mean(0), 0, /*is_exact=*/true, {}}, {found.mean(1), 0, /*is_exact=*/true, {}}},
          [=](double first, double second) {
            const double margin = found.margin(first, second);
            return Range{-margin, margin};
          }};
}

/// The interval comes from that of the ratio's logarithm, to the first order.
std::optional<Ratio> ratio_of(const Estimates& estimates, bool of_odds) {
  const double first = estimates.worlds[0].value;
  const double second = estimates.worlds[1].value;
  const auto rest = [&](double p) { return of_odds ? 1 - p : 1; };
  Ratio ratio{first / rest(first) / (second / rest(second)), std::nullopt};
  if (!std::isnormal(ratio.value)) return std::nullopt;
  if (const auto error = estimates.error_of(1 / first / rest(first), -1 / second / rest(second));
      error && std::isfinite(ratio.value * std::exp(error->high)))
    ratio.interval = {ratio.value * std::exp(error->low), ratio.value * std::exp(error->high)};
  return ratio;
}

/// `mean_of` is null for a probability.
Answer make_answer(std::string subject, const Variable* mean_of, const Estimates& estimates) {
  const Range possible = mean_of != nullptr ? extent_of(*mean_of) : Range{0, 1};
  const std::vector<Estimate>& worlds = estimates.worlds;
  const auto interval = [&](double first, double second, Range limits) -> std::optional<Range> {
    const double value = first * worlds.front().value + second * worlds.back().value;
    const std::optional<Range> error = estimates.error_of(first, second);
    if (!error) return std::nullopt;
    // An action can set a node to a value outside its limits.
    if (value < limits.low || value > limits.high) limits = {-HUGE_VAL, HUGE_VAL};
    return Range{std::max(value + error->low, limits.low),
                 std::min(value + error->high, limits.high)};
  };
  Answer answer{std::move(subject), mean_of != nullptr, worlds[0], std::nullopt,
                interval(1, 0, possible)};
  if (worlds.size() == 1) return answer;
  answer.against = worlds[1];
  answer.against_interval = interval(0, 1, possible);
  const double width = possible.high - possible.low;
  answer.effect_interval = interval(1, -1, {-width, width});
  if (mean_of != nullptr) return answer;
  answer.ratio = ratio_of(estimates, /*of_odds=*/false);
  answer.odds_ratio = ratio_of(estimates, /*of_odds=*/true);
  return answer;
}

std::string subject_of(const Schema& schema, const Target& target) {
  std::vector<std::string> parts;
  parts.reserve(target.conditions.size());
  for (const Assignment& condition : target.conditions) parts.push_back(condition.describe(schema));
  return parts.empty() ? schema[target.node].name : fmt::to_string(fmt::join(parts, ", "));
}

void warn_of_outliers_in_mean(const Variable& node) {
  const std::vector<double>& outliers = node.traits.outliers;
  if (outliers.empty()) return;
  const std::string low = node.spell(node.range.low);
  const std::string high = node.spell(node.range.high);
  log_warning(
      R"(the mean of "{}" includes {} of the data, from {} to {}, while its other values run from {} to {}. For the mean of those, add --given {})",
      node.name, count_of(std::ssize(outliers), "outlier"), node.spell(outliers.front()),
      node.spell(outliers.back()), low, high,
      shell_word(fmt::format("{}={}..{}", node.name, low, high)));
}

/// The numbers that the targets' levels spell, if they are those of a categorical node and all do.
std::vector<double> numbers_of(const std::vector<Target>& targets) {
  std::vector<double> numbers;
  for (const Target& target : targets) {
    const auto number =
        targets.size() > 1 ? parse_number(target.conditions[0].spelling) : std::nullopt;
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

void answer_by_model(const TrainedRun& run, const std::vector<Query>& queries,
                     const std::vector<Target>& targets, const Sampling& sampling,
                     Answers& result) {
  const Schema& schema = run.record.schema;
  const Schema after = schema_after(schema, queries.front());
  const std::vector<double> numbers = numbers_of(targets);
  std::vector<Shifted> means(queries.size());
  for (const Target& target : targets) {
    std::vector<Shifted> worlds;
    worlds.reserve(queries.size());
    for (const Query& query : queries) {
      worlds.push_back({estimate(run.scm, query, target, sampling),
                        replicate_shifts(run.scm, query, target, sampling, run.record.rows)});
    }
    for (std::size_t w = 0; w < worlds.size() && !numbers.empty(); ++w)
      means[w].add(worlds[w], numbers[result.answers.size()]);
    const Variable* mean_of = target.conditions.empty() ? &after[target.node] : nullptr;
    result.answers.push_back(make_answer(subject_of(schema, target), mean_of,
                                         of_model(worlds, mean_of, run.record.rows)));
  }
  if (const Variable& node = schema[targets[0].node]; !numbers.empty())
    result.mean = make_answer(node.name, &node, of_model(means, &node, run.record.rows));
}

void answer_by_rows(const ObservedRows& data, const BackDoor& back_door,
                    const std::vector<Target>& targets, Answers& result) {
  const Schema& schema = data.labels.schema;
  const ArmWeights arms(data, back_door);
  const Variable& node = schema[targets[0].node];
  std::vector<Estimates> all;
  std::array<double, 2> totals{};
  for (const Target& target : targets) {
    const bool is_mean = target.conditions.empty();
    all.push_back(of_rows({arms,
                           is_mean ? data.column(target.node).mul(node.scale).add(node.mean)
                                   : data.meets(target.conditions),
                           !is_mean}));
    for (const int arm : {0, 1}) totals[arm] += all.back().worlds[arm].value;
  }
  for (const Target& target : targets) {
    Estimates& own = all[result.answers.size()];
    // The levels' probabilities come from separate regressions, and must add up to 1.
    for (int arm = 0; arm < 2 && targets.size() > 1; ++arm) own.worlds[arm].value /= totals[arm];
    result.answers.push_back(
        make_answer(subject_of(schema, target), target.conditions.empty() ? &node : nullptr, own));
  }
  if (const std::vector<double> numbers = numbers_of(targets); !numbers.empty()) {
    const at::Tensor outcome = at::tensor(numbers, at::kDouble)
                                   .index_select(0, data.column(targets[0].node).to(at::kLong));
    result.mean = make_answer(node.name, &node, of_rows({arms, outcome, /*is_binary=*/false}));
  }
  Adjustment& adjustment = result.adjustment.emplace(Adjustment{{}, arms.overlap, arms.balance()});
  for (const int n : back_door.covariates) adjustment.covariates.push_back(schema[n].name);
}

}  // namespace

std::vector<Target> parse_targets(const Schema& schema, const std::vector<std::string>& texts) {
  const bool is_name =
      texts.size() == 1 && (texts[0].find_first_of("=<>") == std::string::npos ||
                            std::ranges::count(schema, texts[0], &Variable::name) > 0);
  if (!is_name) {
    Target all;
    for (const std::string& text : texts)
      std::ranges::copy(parse_condition(schema, "", text), std::back_inserter(all.conditions));
    return {all};
  }
  const int n = find_node(schema, texts[0], texts[0]);
  const Variable& node = schema[n];
  if (!node.is_discrete()) return {{{}, n}};
  std::vector<Target> levels;
  for (std::size_t k = node.kind == NodeKind::binary ? 1 : 0; k < node.levels.size(); ++k)
    levels.push_back({{{n, static_cast<float>(k), node.levels[k]}}, n});
  return levels;
}

Answers ask(const TrainedRun& run, const Question& question) {
  const Schema& schema = run.record.schema;
  const std::vector<Target> targets = parse_targets(schema, question.targets);
  const auto& [before, kept, allows_unidentified] = question.scenario;
  const auto under = [&](const std::vector<std::string>& actions) {
    return parse_scenario(
        schema, {actions, question.evidence, before, kept, question.against, allows_unidentified});
  };
  const Query query = under(question.interventions);
  std::optional<Query> against;
  if (!question.against.empty()) against = under(question.against);

  const std::vector<int> wanted = targets.front().nodes();
  const auto is_identified = [&](const Query& asked) {
    return require_identified(schema, asked, obstacle_to(schema, asked, wanted)).empty();
  };
  Answers result{
      describe_query(schema, query), against ? describe_query(schema, *against) : "", {}};
  result.is_identified = is_identified(query) && (!against || is_identified(*against));
  if (targets[0].conditions.empty())
    warn_of_outliers_in_mean(schema_after(schema, query)[targets[0].node]);

  const std::optional<BackDoor> back_door =
      against && run.scm.regressions && !run.ledger && result.is_identified
          ? find_back_door(schema, query, *against, wanted)
          : std::nullopt;
  const std::optional<ObservedRows> rows = back_door ? load_rows(run.folder, schema) : std::nullopt;
  const bool is_robust = back_door && rows && suits_doubly_robust(*rows, *back_door, wanted);
  run.warn_about(query, against, wanted, is_robust);
  if (is_robust) {
    answer_by_rows(*rows, *back_door, targets, result);
  } else {
    answer_by_model(run, against ? std::vector{query, *against} : std::vector{query}, targets,
                    question.sampling, result);
  }

  const Answer& first = result.answers.front();
  if (!(against ? first.effect_interval : first.interval)) {
    result.why_no_intervals = count_replicates(run.scm) > 0
                                  ? "the evidence is too rare for the replicates to meet it"
                                  : why_no_intervals(run.record.options);
  }
  return result;
}

}  // namespace causalgan
