#include "causalgan/graph/declaration.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/dates.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

constexpr std::array<std::string_view, 3> kKindNames = {"binary", "categorical", "continuous"};

std::vector<std::string> parse_levels(std::string_view text) {
  std::vector<std::string> levels = split(text, ',');
  if (levels.size() > kMostLevels) {
    throw InputError("it has {} levels, and the limit is {}", levels.size(), kMostLevels);
  }
  const std::set<std::string> distinct(levels.begin(), levels.end());
  if (levels.size() < 2 || distinct.size() != levels.size() || distinct.contains("")) {
    throw InputError(R"(levels must be two or more different names, as in "a,b,c", not "{}")",
                     text);
  }
  return levels;
}

Range parse_range(std::string_view text) {
  const std::vector<std::string> ends = split(text, ',');
  const auto read = [](const std::string& end) {
    return parse_number(end) ? parse_number(end) : parse_date(end);
  };
  const std::optional<double> low = read(ends.front());
  const std::optional<double> high = read(ends.back());
  if (ends.size() != 2 || !low || !high || *low >= *high) {
    throw InputError(R"(range must be "low,high" with low below high, not "{}")", text);
  }
  return {*low, *high};
}

std::vector<double> parse_masses(std::string_view text) {
  std::set<double> masses;
  for (const std::string& item : split(text, ',')) {
    const std::optional<double> number = parse_number(item);
    if (!number) throw InputError(R"(a point mass must be a number, not "{}")", item);
    masses.insert(*number);
  }
  if (masses.size() > ValueTraits::kMostMasses)
    throw InputError("it has {} point masses, and the limit is {}", masses.size(),
                     ValueTraits::kMostMasses);
  return {masses.begin(), masses.end()};
}

void add_trait(ValueTraits& traits, const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  const std::string value = word.substr(std::min(word.size(), name.size() + 1));
  if (name == "mass" || name == "only") {
    traits.masses = parse_masses(value);
    traits.only_masses = name == "only";
  } else if (name == "step" || word == "whole") {
    traits.step = word == "whole" ? 1 : parse_number(value).value_or(0);
    if (traits.step < 1e-3) throw InputError(R"(a step must be 0.001 or more, not "{}")", value);
  } else if (word == "skewed") {
    traits.skewed = true;
  } else if (word == "date") {
    traits.is_date = true;
  } else if (word == "heavy") {
    traits.heavy_tailed = true;
  } else if (word == "clustered") {
    traits.clustered = true;
  } else if (word != "plain" && !word.empty()) {
    throw InputError(
        R"("{}" is not a trait. They are whole, step=X, mass=X,Y, only=X,Y, skewed, heavy, clustered, date and plain)",
        word);
  }
}

/// Parses what follows "continuous:" in --node, which is a range, traits, or both.
Declaration parse_continuous(std::string_view name, std::string_view rest, std::string traits) {
  std::string range;
  for (const std::string& part : split(rest, ':')) {
    if (part.empty()) continue;
    if (std::isalpha(static_cast<unsigned char>(part.front())) == 0 && range.empty()) {
      range = part;
    } else {
      traits += " " + part;
    }
  }
  return parse_declaration(name, "continuous", "", range, traits);
}

void imply_kind(Declaration& declaration, NodeKind kind, std::string_view attribute) {
  if (declaration.kind && *declaration.kind != kind) {
    throw InputError(R"("{}" goes with a {} node, but this one is {})", attribute, kind_name(kind),
                     kind_name(*declaration.kind));
  }
  declaration.kind = kind;
}

}  // namespace

std::string_view kind_name(NodeKind kind) {
  return kKindNames.at(static_cast<std::size_t>(kind));
}

NodeKind parse_kind(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, to_lower(trim(name)));
  if (found == kKindNames.end()) {
    throw InputError(R"(kind must be binary, categorical or continuous, not "{}")", name);
  }
  return static_cast<NodeKind>(found - kKindNames.begin());
}

ValueTraits parse_traits(std::string_view words) {
  ValueTraits traits;
  for (const std::string& word : split(words, ' ')) add_trait(traits, to_lower(word));
  return traits;
}

std::string traits_text(const ValueTraits& traits) {
  std::vector<std::string> words;
  if (traits.step > 0)
    words.push_back(traits.step == 1 ? "whole" : fmt::format("step={}", traits.step));
  if (!traits.masses.empty()) {
    words.push_back(
        fmt::format("{}={}", traits.only_masses ? "only" : "mass", fmt::join(traits.masses, ",")));
  }
  if (traits.skewed) words.emplace_back("skewed");
  if (traits.heavy_tailed) words.emplace_back("heavy");
  if (traits.clustered) words.emplace_back("clustered");
  if (traits.is_date) words.emplace_back("date");
  return words.empty() ? "plain" : fmt::to_string(fmt::join(words, " "));
}

Declaration parse_declaration(std::string_view node, std::string_view kind, std::string_view levels,
                              std::string_view range, std::string_view traits) try {
  Declaration declaration;
  if (!kind.empty()) declaration.kind = parse_kind(kind);
  if (!levels.empty()) {
    imply_kind(declaration, NodeKind::categorical, "levels");
    declaration.levels = parse_levels(levels);
  }
  if (!range.empty()) {
    imply_kind(declaration, NodeKind::continuous, "range");
    declaration.range = parse_range(range);
  }
  if (!traits.empty()) {
    imply_kind(declaration, NodeKind::continuous, "traits");
    declaration.traits = parse_traits(traits);
  }
  if (declaration.range && !parse_number(split(range, ',').front())) {
    if (!declaration.traits) declaration.traits = {.step = 1};
    declaration.traits->is_date = true;
  }
  return declaration;
} catch (const InputError& error) {
  throw InputError(R"(node "{}": {})", node, error.what());
}

std::pair<std::string, Declaration> parse_node_flag(std::string_view text) {
  // Names and levels may hold colons themselves, so look for the kind between them.
  for (const std::string_view kind : {"binary", "categorical", "continuous", "count"}) {
    const std::size_t at = fmt::format("{}:", text).find(fmt::format(":{}:", kind));
    if (at == std::string::npos) continue;
    const std::string_view name = text.substr(0, at);
    const std::string_view rest = text.substr(std::min(text.size(), at + kind.size() + 2));
    if (kind == "continuous" || kind == "count")
      return {std::string(name),
              parse_continuous(name, rest, kind == "count" ? "whole skewed" : "")};
    return {std::string(name), parse_declaration(name, kind, rest, "")};
  }
  throw InputError(
      R"(--node "{}": expected NAME:binary, NAME:categorical[:a,b,c], NAME:continuous[:low,high][:traits] or NAME:count[:low,high])",
      text);
}

}  // namespace causalgan
