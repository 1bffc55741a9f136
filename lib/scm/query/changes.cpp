#include "causalgan/scm/query/changes.h"

#include <algorithm>
#include <numeric>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

using enum Change::Kind;

double shifted(const Change& change, double number) {
  return change.kind == add ? number + change.amount : number * change.amount;
}

double number_of_level(const std::string& level) {
  return parse_number(level).value_or(NAN);
}

/// The number in the data's units that a continuous value stands for, without a float's rounding.
double number_of_value(const Variable& node, float value) {
  const double x = node.mean + node.scale * value;
  if (const std::optional<double> exact = node.exact_number(value)) return *exact;
  return node.traits.step > 0 ? node.step_value(std::round((x - node.range.low) / node.traits.step))
                              : x;
}

class ChangeReader {
 public:
  ChangeReader(const Schema& schema, const std::string& text) : schema_(schema), text_(text) {}

  /// Returns nothing if the text is no change. A name may itself end in a sign, as "CD4+" does.
  std::optional<Change> read() const {
    for (std::size_t at = 0; at < text_.size(); ++at) {
      if (text_[at] == '=' && node_before(at)) return std::nullopt;
    }
    for (std::size_t at = 0; at < text_.size(); ++at) {
      const bool shifts = text_.substr(at + 1).starts_with('=') &&
                          std::string_view("+-*/").find(text_[at]) != std::string_view::npos;
      const std::optional<int> n = shifts || text_[at] == '~' ? node_before(at) : std::nullopt;
      if (n)
        return shifts ? read_shift(*n, text_[at], trim(text_.substr(at + 2)))
                      : read_draw(*n, trim(text_.substr(at + 1)));
    }
    if (const std::size_t at = text_.find('~'); at < text_.find('='))
      find_node(schema_, fmt::format("--do {}", text_), trim(text_.substr(0, at)));
    return std::nullopt;
  }

 private:
  std::optional<int> node_before(std::size_t at) const {
    const auto node = std::ranges::find(schema_, trim(text_.substr(0, at)), &Variable::name);
    return node == schema_.end() ? std::nullopt
                                 : std::optional(static_cast<int>(node - schema_.begin()));
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw InputError("--do {}: {}", text_, reason);
  }

  Change read_shift(int n, char sign, std::string_view text) const {
    const Variable& node = schema_[n];
    const double number = parse_number(text).value_or(NAN);
    const bool scales = sign == '*' || sign == '/';
    if (!(std::abs(number) < 1e30) || (scales && std::abs(number) < 1e-30))
      refuse(scales ? "expected a number other than 0" : "expected a number");
    if (node.kind == NodeKind::binary || !std::ranges::all_of(node.levels, [](const auto& level) {
          return parse_number(level).has_value();
        }))
      refuse(fmt::format(R"(only numbers can be shifted, but "{}" is {})", node.name,
                         node.describe()));
    Change change{n, scales ? multiply : add, fmt::format("{}{}={}", node.name, sign, number),
                  sign == '-'   ? -number
                  : sign == '/' ? 1 / number
                                : number};
    std::vector<std::string> stranded = node.levels;
    std::erase_if(stranded, [&](const std::string& level) {
      return node.parse(fmt::format("{:.12g}", shifted(change, number_of_level(level))))
          .has_value();
    });
    if (node.is_discrete() && stranded.size() == node.levels.size())
      refuse(fmt::format(R"(that leads to no level of "{}", which is {}. Train with --node {})",
                         node.name, node.describe(), shell_word(node.name + ":continuous")));
    if (!stranded.empty()) {
      log_warning(
          R"(--do {}: from {}, that leads to no level of "{}", so the nearest level is taken)",
          text_, list_some(stranded), node.name);
    }
    return change;
  }

  Change read_draw(int n, std::string_view text) const {
    const Variable& node = schema_[n];
    Change change{n, draw, fmt::format("{}~{}", node.name, text)};
    if (text == "uniform") {
      change.range = node.range;
      for (std::size_t k = 0; k < node.levels.size(); ++k)
        change.values.push_back(static_cast<float>(k));
      for (const double mass : node.traits.only_masses ? node.traits.masses : std::vector<double>())
        change.values.push_back(node.standardise(mass));
      change.shares.assign(change.values.size(), 1);
    } else if (const std::size_t dots = text.find("..");
               !node.is_discrete() && dots != std::string_view::npos) {
      change.range = {node.number_in(trim(text.substr(0, dots))).value_or(NAN),
                      node.number_in(trim(text.substr(dots + 2))).value_or(NAN)};
      if (!(change.range.low < change.range.high) ||
          !std::isfinite(node.standardise(change.range.high - change.range.low)))
        refuse("expected LOW..HIGH, with LOW below HIGH");
    } else {
      read_shares(node, text, change);
    }
    const double total = std::reduce(change.shares.begin(), change.shares.end());
    for (double& share : change.shares) share /= total;
    return change;
  }

  void read_shares(const Variable& node, std::string_view text, Change& change) const {
    for (const std::string& part : split(text, ',')) {
      const std::size_t colon = part.rfind(':');
      const double share = colon == std::string::npos
                               ? NAN
                               : parse_number(trim(part.substr(colon + 1))).value_or(NAN);
      if (!(share >= 0)) refuse("expected uniform, or values with their shares, as in a:0.2,b:0.8");
      const std::string spelling(trim(part.substr(0, colon)));
      const std::optional<float> value = node.parse(spelling);
      if (!value || !std::isfinite(*value))
        refuse(fmt::format(R"("{}" is not a value of "{}", which is {})", spelling, node.name,
                           node.describe()));
      if (std::ranges::count(change.values, *value) > 0)
        refuse(fmt::format(R"("{}" is listed twice)", spelling));
      change.values.push_back(*value);
      change.shares.push_back(share);
    }
    // The tolerance lets 0.33 stand for a third.
    if (const double total = std::reduce(change.shares.begin(), change.shares.end());
        std::abs(total - 1) > 0.011)
      refuse(fmt::format("the shares add up to {:g}, and not to 1", total));
  }

  const Schema& schema_;
  std::string_view text_;
};

void warn_of_lone_plus(const Schema& schema, const std::string& text) {
  const Assignment set = parse_condition(schema, "--do", text).front();
  const std::string& name = schema[set.node].name;
  const std::string_view value = trim(std::string_view(text).substr(text.rfind('=') + 1));
  if (!value.starts_with('+') || !parse_number(value) ||
      std::ranges::count(schema[set.node].levels, value) > 0)
    return;
  log_warning("--do {} sets {} to {}. To add to its value, write {}", text, name, set.spelling,
              shell_word(fmt::format("{}+={}", name, value.substr(1))));
}

void adapt_to_change(Variable& node, const Change& change) {
  ValueTraits& traits = node.traits;
  if (change.kind == draw) {
    std::vector<double> numbers;
    numbers.reserve(change.values.size());
    for (const float value : change.values)
      numbers.push_back(
          parse_number(fmt::format("{:.6g}", node.mean + node.scale * value)).value_or(0));
    std::ranges::sort(numbers);
    const bool keeps_steps = traits.is_date || (numbers.empty() && change.range == node.range);
    node.range = numbers.empty() ? change.range : Range{numbers.front(), numbers.back()};
    traits = {.masses = numbers,
              .only_masses = !numbers.empty(),
              .step = keeps_steps ? traits.step : 0,
              .is_date = traits.is_date};
    return;
  }
  for (std::vector<double>* numbers : {&traits.masses, &traits.outliers}) {
    for (double& number : *numbers) number = shifted(change, number);
    std::ranges::sort(*numbers);
  }
  const auto [low, high] =
      std::minmax({shifted(change, node.range.low), shifted(change, node.range.high)});
  node.range = {low, high};
  if (change.kind == multiply) traits.step *= std::abs(change.amount);
}

}  // namespace

Query parse_scenario(const Schema& schema, const ScenarioTexts& texts) {
  Query changed{{}, {}};
  std::vector<std::string> plain;
  for (const std::string& text : texts.actions) {
    if (std::optional<Change> change = ChangeReader(schema, text).read()) {
      changed.changes.push_back(*std::move(change));
    } else {
      warn_of_lone_plus(schema, plain.emplace_back(text));
    }
  }
  for (const std::string& name : texts.kept)
    changed.changes.push_back(
        {find_node(schema, "--keep", trim(name)), keep, std::string(trim(name))});
  if (!texts.kept.empty() && !texts.baseline.empty())
    changed.baseline = std::make_shared<const Query>(parse_scenario(schema, {texts.baseline}));

  Query query = parse_query(schema_after(schema, changed), plain, texts.evidence);
  query.changes = std::move(changed.changes);
  query.baseline = changed.baseline;
  query.allows_unidentified = texts.allows_unidentified;
  for (const std::string& text : texts.before)
    parse_condition(schema, "--before", text);  // for its messages
  query.before = parse_query(schema, {}, texts.before).evidence;
  const std::vector<int> acted = query.acted_nodes();
  for (const Change& change : query.changes) {
    if (std::ranges::count(acted, change.node) > 1)
      throw InputError(R"("{}" has two actions, but --do and --keep can give a node only one)",
                       schema[change.node].name);
  }
  return query;
}

float apply_change(const Change& change, const Variable& node, float natural, Random random) {
  if (change.kind == keep) return natural;
  if (change.kind != draw && node.is_discrete()) {
    const double wanted =
        shifted(change, number_of_level(node.levels[static_cast<std::size_t>(natural)]));
    const auto nearest = std::ranges::min_element(node.levels, {}, [&](const std::string& level) {
      return std::abs(number_of_level(level) - wanted);
    });
    return static_cast<float>(nearest - node.levels.begin());
  }
  if (change.kind != draw) return node.standardise(shifted(change, number_of_value(node, natural)));

  double left = random.fine_uniform();
  if (change.values.empty()) {
    const double step = change.range == node.range ? node.traits.step : 0;
    const double along = left * (change.range.high - change.range.low + step);
    return node.standardise(step > 0 ? node.step_value(std::floor(along / step))
                                     : change.range.low + along);
  }
  std::size_t k = 0;
  while (k + 1 < change.values.size() && (left -= change.shares[k]) > 0) ++k;
  return change.values[k];
}

Schema schema_after(Schema schema, const Query& query) {
  for (const int n : query.acted_nodes()) schema[n].decimals = -1;
  for (const Change& change : query.changes) {
    const Change* effective = &change;
    if (change.kind == keep && query.baseline) {
      const auto own = std::ranges::find(query.baseline->changes, change.node, &Change::node);
      if (own != query.baseline->changes.end()) effective = &*own;
    }
    if (effective->kind != keep && !schema[change.node].is_discrete())
      adapt_to_change(schema[change.node], *effective);
  }
  return schema;
}

}  // namespace causalgan
