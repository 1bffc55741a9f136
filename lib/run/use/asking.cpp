#include "run/use/asking.h"
#include <fmt/ranges.h>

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

}  // namespace

Answers ask(const TrainedRun& run, const Question& question) {
  const Schema& schema = run.record.schema;
  const std::vector<Target> targets = parse_targets(schema, question.targets);
  const Query query = parse_query(schema, question.interventions, question.evidence);
  std::optional<Query> against;
  if (!question.against.empty()) against = parse_query(schema, question.against, question.evidence);

  std::vector<int> wanted;
  for (const Assignment& condition : targets.front().conditions) wanted.push_back(condition.node);
  if (wanted.empty()) wanted.push_back(targets.front().node);
  run.warn_about(query, wanted);
  if (against) run.warn_about(*against, wanted);

  Answers result{
      describe_query(schema, query), against ? describe_query(schema, *against) : "", {}};
  for (const Target& target : targets) {
    std::vector<std::string> parts;
    parts.reserve(target.conditions.size());
    for (const Assignment& condition : target.conditions)
      parts.push_back(condition.describe(schema));
    Answer& answer = result.answers.emplace_back(
        parts.empty() ? schema[target.node].name : fmt::format("{}", fmt::join(parts, ", ")),
        parts.empty(), estimate(run.controller, query, target, question.sampling), std::nullopt);
    if (against) answer.against = estimate(run.controller, *against, target, question.sampling);
  }
  return result;
}

}  // namespace causalgan
