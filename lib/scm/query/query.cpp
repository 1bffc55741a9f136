#include "causalgan/scm/query/query.h"
#include <fmt/ranges.h>
#include <array>
#include <cmath>
#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/scm/query/constraints.h"

namespace causalgan {
namespace {

/// Longer signs come first, so that "<=" is not read as "<".
constexpr std::array<std::pair<std::string_view, Relation>, 6> kSigns = {
    {{"!=", Relation::other},
     {"<=", Relation::at_most},
     {">=", Relation::at_least},
     {"=", Relation::equal},
     {"<", Relation::below},
     {">", Relation::above}}};

/// If `text` starts with a comparison sign, removes the sign and returns its relation.
std::optional<Relation> take_sign(std::string_view& text) {
  for (const auto& [sign, relation] : kSigns) {
    if (!text.starts_with(sign)) continue;
    text = trim(text.substr(sign.size()));
    return relation;
  }
  return std::nullopt;
}

class ConditionReader {
 public:
  ConditionReader(const Schema& schema, std::string_view flag, std::string_view text)
      : schema_(schema),
        text_(text),
        source_(flag.empty() ? std::string(text) : fmt::format("{} {}", flag, text)) {}

  // Names and levels may themselves hold signs such as "<", so each sign in the text is tried in
  // turn as the end of the name.
  std::vector<Assignment> read() const {
    constexpr std::string_view kStarts = "=<>!";
    std::exception_ptr failure;
    for (auto at = text_.find_first_of(kStarts); at != std::string_view::npos;
         at = text_.find_first_of(kStarts, at + 1)) {
      const auto node = std::ranges::find(schema_, trim(text_.substr(0, at)), &Variable::name);
      std::string_view rest = text_.substr(at);
      const std::optional<Relation> relation = take_sign(rest);
      if (!relation || node == schema_.end()) continue;
      try {
        return read_value(static_cast<int>(node - schema_.begin()), *relation, rest);
      } catch (const InputError&) {
        failure = std::current_exception();  // A longer name may still fit, as "a=b" after "a".
      }
    }
    if (failure) std::rethrow_exception(failure);
    if (const auto at = text_.find_first_of(kStarts); at != std::string_view::npos)
      find_node(schema_, source_, trim(text_.substr(0, at)));
    throw InputError("{}: expected NAME=VALUE", source_);
  }

 private:
  std::vector<Assignment> read_value(int n, Relation relation, std::string_view text) const {
    if (relation != Relation::equal || schema_[n].parse(text)) return {assign(n, relation, text)};
    if (const auto inner = take_sign(text)) return {assign(n, *inner, text)};
    if (const auto dots = text.find(".."); dots != std::string_view::npos) {
      return {assign(n, Relation::at_least, trim(text.substr(0, dots))),
              assign(n, Relation::at_most, trim(text.substr(dots + 2)))};
    }
    return {assign(n, relation, text)};
  }

  Assignment assign(int n, Relation relation, std::string_view text) const {
    const Variable& node = schema_[n];
    const std::optional<double> number = parse_number(text);
    if (node.is_discrete() && relation != Relation::equal && relation != Relation::other) {
      if (number && std::ranges::all_of(node.levels, [](const std::string& level) {
            return parse_number(level).has_value();
          })) {
        return {n, 0, fmt::to_string(*number), relation};
      }
      throw InputError(R"({}: a range needs numbers, but "{}" is {})", source_, node.name,
                       node.describe());
    }
    const std::optional<float> value = node.parse(text);
    if (!value || !std::isfinite(*value)) {
      throw InputError(R"({}: "{}" is not a value of "{}", which is {})", source_, text, node.name,
                       node.kind == NodeKind::binary ? "0 or 1" : node.describe());
    }
    if (!node.is_discrete() && relation == Relation::other)
      throw InputError("{}: a continuous node takes =, <, <=, > or >=", source_);
    return {n, *value, node.respell(text), relation};
  }

  const Schema& schema_;
  std::string_view text_;
  std::string source_;
};

/// Throws InputError if no value of `node` satisfies all the flags about it.
void require_possible(const Schema& schema, const Query& query, int node,
                      std::span<const std::string> flags) {
  if (!Constraints(schema, query).nodes[node].is_empty) return;
  if (flags.size() == 1)
    throw InputError(R"({} is impossible, as "{}" is {})", flags.front(), schema[node].name,
                     schema[node].describe());
  throw InputError("{} contradicts {}", flags.back(),
                   fmt::join(flags.first(flags.size() - 1), " "));
}

}  // namespace

bool Assignment::holds(const Variable& variable, float actual) const {
  if (relation == Relation::equal || relation == Relation::other)
    return (actual == value) == (relation == Relation::equal);
  const bool by_level = variable.is_discrete();
  const double x = by_level ? parse_number(variable.format(actual)).value_or(0) : actual;
  const double bound = by_level ? parse_number(spelling).value_or(0) : value;
  if (x == bound) return relation == Relation::at_most || relation == Relation::at_least;
  return (x < bound) == (relation == Relation::below || relation == Relation::at_most);
}

std::string Assignment::describe(const Schema& schema) const {
  const auto* sign =
      std::ranges::find(kSigns, relation, &std::pair<std::string_view, Relation>::second);
  return fmt::format("{}{}{}", schema[node].name, sign->first, spelling);
}

std::vector<int> Query::acted_nodes() const {
  std::vector<int> nodes;
  std::ranges::transform(interventions, std::back_inserter(nodes), &Assignment::node);
  std::ranges::transform(changes, std::back_inserter(nodes), &Change::node);
  return nodes;
}

int find_node(const Schema& schema, std::string_view flag, std::string_view name) {
  const auto found = std::ranges::find(schema, name, &Variable::name);
  if (found != schema.end()) return static_cast<int>(found - schema.begin());
  throw InputError(R"({}: the graph has no node "{:.80}". {})", flag, name,
                   suggest_name(name, variable_names(schema), "nodes"));
}

std::vector<Assignment> parse_condition(const Schema& schema, std::string_view flag,
                                        std::string_view text) {
  return ConditionReader(schema, flag, text).read();
}

Query parse_query(const Schema& schema, std::span<const std::string> interventions,
                  std::span<const std::string> evidence) {
  Query query;
  std::vector<std::vector<std::string>> flags(schema.size());
  std::vector<std::string> seen;
  const auto add = [&](bool acts, const std::string& text) {
    const char* flag = acts ? "--do" : "--given";
    const std::vector<Assignment> conditions = parse_condition(schema, flag, text);
    const int n = conditions.front().node;
    flags[n].push_back(fmt::format("{} {}", flag, text));
    for (const Assignment& condition : conditions) {
      const bool is_value = condition.relation == Relation::equal;
      if (acts && !is_value)
        throw InputError("--do {}: an action sets one value. --given takes ranges.", text);
      if (std::ranges::count(seen, condition.describe(schema)) > 0) continue;
      seen.push_back(condition.describe(schema));
      (acts ? query.interventions : query.evidence).push_back(condition);
      if (is_value && !schema[n].is_discrete() &&
          schema[n].clamp(condition.value) != condition.value &&
          !schema[n].exact_number(condition.value)) {
        log_warning(R"({} is outside what the model saw of "{}", which is {}: it must extrapolate)",
                    condition.spelling, schema[n].name, schema[n].describe());
      }
    }
    require_possible(schema, query, n, flags[n]);
  };
  for (const std::string& text : interventions) add(/*acts=*/true, text);
  for (const std::string& text : evidence) add(/*acts=*/false, text);
  return query;
}

std::string describe_query(const Schema& schema, const Query& query) {
  std::vector<std::string> parts;
  parts.reserve(query.interventions.size() + query.evidence.size());
  for (const Assignment& set : query.interventions) parts.push_back("do " + set.describe(schema));
  for (const Change& change : query.changes)
    parts.push_back((change.kind == Change::Kind::keep ? "keep " : "do ") + change.spelling);
  for (const Assignment& seen : query.before) parts.push_back("before " + seen.describe(schema));
  for (const Assignment& seen : query.evidence) parts.push_back("given " + seen.describe(schema));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace causalgan
