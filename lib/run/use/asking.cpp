#include "causalgan/run/use/asking.h"
#include <fmt/ranges.h>
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/run/plan/regression_plan.h"
#include "causalgan/run/use/unidentified.h"
#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/query/changes.h"
#include "causalgan/scm/query/intervals.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {
namespace {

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

/// `mean_of` is null for a probability. `worlds` has the answer under --do, and then any under
/// --against.
Answer make_answer(std::string subject, const Variable* mean_of, const std::vector<Shifted>& worlds,
                   std::int64_t rows) {
  const Range possible = mean_of != nullptr ? extent_of(*mean_of) : Range{0, 1};
  const double width = possible.high - possible.low;
  const bool is_measured = mean_of != nullptr && !mean_of->is_discrete();
  const double one_row = (is_measured ? 2 * mean_of->scale : width) / static_cast<double>(rows);
  const auto interval = [&](const Shifted& of, Range limits) {
    std::optional<Range> range = interval_of(of.estimate, of.shifts, one_row);
    // An action can set a node to a value outside its limits.
    if (range && of.estimate.value >= limits.low && of.estimate.value <= limits.high)
      range = {std::max(range->low, limits.low), std::min(range->high, limits.high)};
    return range;
  };
  Answer answer{std::move(subject), mean_of != nullptr, worlds[0].estimate, std::nullopt,
                interval(worlds[0], possible)};
  if (worlds.size() == 1) return answer;
  answer.against = worlds[1].estimate;
  answer.against_interval = interval(worlds[1], possible);
  Shifted effect = worlds[0];
  effect.add(worlds[1], -1);
  if (answer.interval) answer.effect_interval = interval(effect, {-width, width});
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
  log_warning(
      R"(the mean of "{}" includes {} of the data, from {} to {}, while its other values run from {} to {}. For the mean of those, add --given {})",
      node.name, count_of(std::ssize(outliers), "outlier"), outliers.front(), outliers.back(),
      node.range.low, node.range.high,
      shell_word(fmt::format("{}={}..{}", node.name, node.range.low, node.range.high)));
}

}  // namespace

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
  run.warn_about(query, against, wanted);

  const Schema after = schema_after(schema, query);
  std::vector<Shifted> means(against ? 2 : 1);
  bool has_mean = targets.size() > 1;
  for (const Target& target : targets) {
    std::vector<Shifted> worlds;
    for (const Query& world : against ? std::vector{query, *against} : std::vector{query}) {
      worlds.push_back(
          {estimate(run.scm, world, target, question.sampling),
           replicate_shifts(run.scm, world, target, question.sampling, run.record.rows)});
    }
    const Variable* mean_of = target.conditions.empty() ? &after[target.node] : nullptr;
    if (mean_of != nullptr) warn_of_outliers_in_mean(*mean_of);
    result.answers.push_back(
        make_answer(subject_of(schema, target), mean_of, worlds, run.record.rows));
    const auto number = has_mean ? parse_number(target.conditions[0].spelling) : std::nullopt;
    has_mean = number.has_value();
    for (std::size_t w = 0; w < worlds.size() && number; ++w) means[w].add(worlds[w], *number);
  }
  if (const Variable& node = schema[targets[0].node]; has_mean)
    result.mean = make_answer(node.name, &node, means, run.record.rows);

  const Answer& first = result.answers.front();
  if (!(against ? first.effect_interval : first.interval)) {
    result.why_no_intervals = count_replicates(run.scm) > 0
                                  ? "the evidence is too rare for the replicates to meet it"
                                  : why_no_intervals(run.record.options);
  }
  return result;
}

}  // namespace causalgan
