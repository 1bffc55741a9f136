#include "causalgan/scm/query/overlap.h"
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include "causalgan/causalgan.h"
#include "causalgan/core/json.h"
#include "causalgan/core/random.h"
#include "causalgan/core/text.h"
#include "causalgan/scm/query/spelling.h"

namespace causalgan {

Overlap::Cells Overlap::cells_of(std::size_t node, std::span<const float> row) const {
  Cells cells;
  cells.reserve(schema_[node].parents.size());
  for (const int parent : schema_[node].parents)
    cells.push_back(static_cast<int>(std::floor(std::clamp(row[parent], -1e6F, 1e6F))));
  return cells;
}

Overlap::Overlap(const Labels& data) : schema_(data.schema), nodes_(schema_.size()) {
  constexpr std::int64_t kMostCombinations = 4096;
  for (std::size_t n = 0; n < schema_.size(); ++n) {
    boost::unordered_flat_map<Cells, std::int64_t> all;
    for (std::int64_t r = 0; r < data.rows(); ++r) ++all[cells_of(n, data.row(r))];
    nodes_[n].singles.resize(schema_[n].parents.size());
    std::int64_t rare = 0;
    for (const auto& [cells, count] : all) {
      for (std::size_t i = 0; i < cells.size(); ++i) nodes_[n].singles[i][cells[i]] += count;
      if (count >= kEnoughRows) {
        nodes_[n].covered.insert(cells);
      } else {
        rare += count;
      }
    }
    nodes_[n].rare_share = static_cast<double>(rare) / static_cast<double>(data.rows());
    std::map<Cells, std::int64_t>& counts = nodes_[n].counts;
    if (std::ssize(all) <= kMostCombinations) {
      counts.insert(all.begin(), all.end());
    } else {
      for (std::int64_t r = 0; r < data.rows(); ++r) {
        if (std::cmp_less(Random(r).bits() % data.rows(), kMostCombinations))
          ++counts[cells_of(n, data.row(r))];
      }
    }
  }
}

Overlap::Overlap(const Schema& schema, const std::string& text) : schema_(schema) {
  try {
    const nlohmann::ordered_json json = parse_json(text);
    for (const Variable& variable : schema) {
      const nlohmann::ordered_json& entry = json.at(variable.name);
      Node& node = nodes_.emplace_back();
      node.rare_share = entry.at("rare_share");
      // The share is a sum, which rounding can take just past 1.
      bool fits = node.rare_share >= 0 && node.rare_share <= 1.001;
      for (const nlohmann::ordered_json& cells : entry.at("covered")) {
        fits = fits && cells.size() == variable.parents.size() &&
               std::ranges::all_of(cells, &nlohmann::ordered_json::is_number_integer);
        if (fits) node.covered.insert(cells.get<Cells>());
      }
      if (entry.contains("counts")) {
        const auto is_count = [](const auto& item) { return item.second > 0; };
        entry.at("counts").get_to(node.counts);
        entry.at("singles").get_to(node.singles);
        fits = fits && node.singles.size() == variable.parents.size();
        for (const auto& item : node.counts)
          fits = fits && item.first.size() == variable.parents.size() && is_count(item);
        for (const auto& single : node.singles)
          fits = fits && std::ranges::all_of(single, is_count);
      }
      if (!fits) throw InputError(R"(its entry for "{}" does not fit that node)", variable.name);
    }
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{}", plain_message(error));
  }
}

std::string Overlap::to_json_text() const {
  nlohmann::json json;
  for (std::size_t n = 0; n < schema_.size(); ++n) {
    nlohmann::json& entry = json[schema_[n].name];
    entry = {{"covered", nodes_[n].covered}, {"rare_share", nodes_[n].rare_share}};
    if (nodes_[n].counts.empty()) continue;
    entry["counts"] = nodes_[n].counts;
    entry["singles"] = nodes_[n].singles;
  }
  return json.dump() + '\n';
}

/// Finds the cases in which one action takes one node's parents outside the data. Parents are
/// named by their places in the node's list of parents.
class Overlap::Search {
 public:
  Search(const Overlap& overlap, std::size_t node, const Cases& cases)
      : schema_(overlap.schema_), variable_(schema_[node]), node_(overlap.nodes_[node]) {
    constexpr std::size_t kMostCases = 2000;
    constexpr std::size_t kMostMovedParents = 4;
    std::vector<std::size_t> moved;
    Places unmoved;
    for (std::size_t i = 0; i < variable_.parents.size(); ++i)
      (cases.moved[variable_.parents[i]] ? moved : unmoved).push_back(i);
    if (moved.empty()) return;
    const std::size_t rows = cases.values.size() / schema_.size();
    for (std::size_t i = 0, count = std::min(rows, kMostCases); i < count; ++i) {
      rows_.push_back(cases.values.subspan(i * rows / count * schema_.size(), schema_.size()));
      cells_.push_back(overlap.cells_of(node, rows_.back()));
    }
    blamed_.resize(rows_.size());
    if (node_.counts.empty()) {
      find_uncovered(unmoved);
      return;
    }
    for (const std::size_t parent : moved) find_rare(parent);
    moved.resize(std::min(moved.size(), kMostMovedParents));
    for (const std::size_t parent : moved) {
      Places others = all_places();
      std::erase(others, parent);
      for (const std::size_t other : others) find_avoided(parent, {other});
      if (others.size() > 1) find_avoided(parent, others);
    }
  }

  /// Returns the share of the cases that lie in gaps, or 0 if that is hardly more than in the data.
  double share() const {
    constexpr double kNoticeable = 0.05;
    if (rows_.empty()) return 0;
    const auto count = std::ranges::count_if(blamed_, [](const Places& p) { return !p.empty(); });
    const double share = static_cast<double>(count) / static_cast<double>(rows_.size());
    return share < usual_share_ + kNoticeable ? 0 : share;
  }

  /// Describes the commonest gap by the values that its cases have. There must be a gap.
  std::string example() const {
    std::map<std::pair<Places, std::uint64_t>, std::vector<std::size_t>> by_gap;
    for (std::size_t r = 0; r < rows_.size(); ++r) {
      if (!blamed_[r].empty()) by_gap[{blamed_[r], key_of(cells_[r], blamed_[r])}].push_back(r);
    }
    const auto& [gap, members] =
        *std::ranges::max_element(by_gap, {}, [](const auto& item) { return item.second.size(); });
    std::vector<std::string> parts;
    for (const std::size_t place : gap.first) {
      const int parent = variable_.parents[place];
      float low = INFINITY;
      float high = -INFINITY;
      for (const std::size_t r : members) {
        low = std::min(low, rows_[r][parent]);
        high = std::max(high, rows_[r][parent]);
      }
      parts.push_back(describe_values(schema_[parent], low, high));
    }
    return list_some(parts, 6);
  }

 private:
  using Places = std::vector<std::size_t>;

  static std::uint64_t key_of(const Cells& cells, const Places& places) {
    std::uint64_t key = 0;
    for (const std::size_t i : places)
      key = Random(key + static_cast<std::uint32_t>(cells[i])).bits();
    return key;
  }

  static std::string describe_values(const Variable& parent, float low, float high) {
    if (parent.is_discrete()) return parent.name + "=" + parent.format(low);
    if (low == high) return parent.name + "=" + spell_exactly(parent, low);
    // Rounding must not take an end outside the node's range.
    const auto spell = [&](float value) {
      const float slack = (high - low) / 20;
      if (parent.clamp(value) != value)
        return spell_within(parent, value, value - slack, value + slack);
      return spell_within(parent, value, parent.clamp(value - slack), parent.clamp(value + slack));
    };
    return fmt::format("{} from {} to {}", parent.name, spell(low), spell(high));
  }

  Places all_places() const {
    Places places(variable_.parents.size());
    std::iota(places.begin(), places.end(), 0);
    return places;
  }

  /// Blames the cases in which the parent's own value is rare in the data.
  void find_rare(std::size_t parent) {
    const std::map<int, std::int64_t>& counts = node_.singles[parent];
    double rare = 0;
    double total = 0;
    for (const auto& [cell, count] : counts) {
      total += static_cast<double>(count);
      if (count < kEnoughRows) rare += static_cast<double>(count);
    }
    if (total > 0) usual_share_ = std::max(usual_share_, std::min(rare / total, 0.5));
    for (std::size_t r = 0; r < rows_.size(); ++r) {
      const auto found = counts.find(cells_[r][parent]);
      if (blamed_[r].empty() && (found == counts.end() || found->second < kEnoughRows))
        blamed_[r] = {parent};
    }
  }

  /// Blames the cases in which the data has the parent's value, and has the others' values, but has
  /// them together far less often than it would by chance.
  void find_avoided(std::size_t parent, const Places& others) {
    constexpr double kFewestExpected = 5;
    constexpr double kFarLess = 0.1;
    const Places own = {parent};
    Places both = others;
    both.insert(std::ranges::upper_bound(both, parent), parent);
    std::unordered_map<std::uint64_t, double> with_own;
    std::unordered_map<std::uint64_t, double> with_others;
    std::unordered_map<std::uint64_t, double> with_both;
    double total = 0;
    for (const auto& [cells, count] : node_.counts) {
      const auto rows = static_cast<double>(count);
      with_own[key_of(cells, own)] += rows;
      with_others[key_of(cells, others)] += rows;
      with_both[key_of(cells, both)] += rows;
      total += rows;
    }
    for (std::size_t r = 0; r < rows_.size(); ++r) {
      if (!blamed_[r].empty()) continue;
      const double expected =
          with_own[key_of(cells_[r], own)] * with_others[key_of(cells_[r], others)] / total;
      const double seen = with_both[key_of(cells_[r], both)];
      if (expected >= kFewestExpected && seen < std::min<double>(kFarLess * expected, kEnoughRows))
        blamed_[r] = both;
    }
  }

  /// Without counts, a case is blamed if its combination is not covered, although its unmoved
  /// parents' values are part of one that is.
  void find_uncovered(const Places& unmoved) {
    std::set<std::uint64_t> known;
    for (const Cells& cells : node_.covered) known.insert(key_of(cells, unmoved));
    usual_share_ = node_.rare_share;
    for (std::size_t r = 0; r < rows_.size(); ++r) {
      if (!node_.covered.contains(cells_[r]) && known.contains(key_of(cells_[r], unmoved)))
        blamed_[r] = all_places();
    }
  }

  const Schema& schema_;
  const Variable& variable_;
  const Node& node_;
  std::vector<std::span<const float>> rows_;
  std::vector<Cells> cells_;
  std::vector<Places> blamed_;  // For each case, this lists the parents that make its gap, if any.
  double usual_share_ = 0;      // This share of the data's own rows would be blamed too.
};

std::vector<std::string> Overlap::gaps(std::span<const Cases> actions) const {
  std::multimap<double, std::string, std::greater<>> by_size;
  for (std::size_t n = 0; n < schema_.size(); ++n) {
    double share = 0;
    std::string example;
    for (const Cases& cases : actions) {
      if (!cases.used[n]) continue;
      const Search search(*this, n, cases);
      if (search.share() <= share) continue;
      share = search.share();
      example = search.example();
    }
    if (share == 0) continue;
    by_size.emplace(
        share,
        fmt::format(
            R"(in {:.0f}% of the cases, the action gives "{}" parent values that the data hardly covers, such as {}: the model must extrapolate)",
            100 * share, schema_[n].name, example));
  }
  std::vector<std::string> sentences;
  sentences.reserve(by_size.size());
  for (const auto& [share, sentence] : by_size) sentences.push_back(sentence);
  return sentences;
}

}  // namespace causalgan
