#include "query/coverage.h"
#include <cmath>
#include <map>
#include "core/error.h"
#include "core/json.h"
#include "core/text.h"

namespace causalgan {

Coverage::Cells Coverage::cells_of(std::size_t node, std::span<const float> row) const {
  Cells cells;
  cells.reserve(schema_[node].parents.size());
  for (const int parent : schema_[node].parents)
    cells.push_back(static_cast<int>(std::floor(std::clamp(row[parent], -1e6F, 1e6F))));
  return cells;
}

Coverage::Coverage(const Labels& data) : schema_(data.schema), nodes_(schema_.size()) {
  for (std::size_t n = 0; n < schema_.size(); ++n) {
    std::map<Cells, std::int64_t> counts;
    for (std::int64_t r = 0; r < data.rows(); ++r) ++counts[cells_of(n, data.row(r))];
    for (const auto& [cells, count] : counts) {
      if (count >= kEnoughRows) {
        nodes_[n].covered.insert(cells);
      } else {
        nodes_[n].rare_share += static_cast<double>(count) / static_cast<double>(data.rows());
      }
    }
  }
}

Coverage::Coverage(const Schema& schema, const std::string& text) : schema_(schema) {
  try {
    const nlohmann::ordered_json json = parse_json(text);
    for (const Variable& variable : schema) {
      const nlohmann::ordered_json& entry = json.at(variable.name);
      Node& node = nodes_.emplace_back(std::set<Cells>(), entry.at("rare_share"));
      // The share is a sum, which rounding can take just past 1.
      bool fits = node.rare_share >= 0 && node.rare_share <= 1.001;
      for (const nlohmann::ordered_json& cells : entry.at("covered")) {
        fits = fits && cells.size() == variable.parents.size() &&
               std::ranges::all_of(cells, &nlohmann::ordered_json::is_number_integer);
        if (fits) node.covered.insert(cells.get<Cells>());
      }
      if (!fits) throw InputError(R"(its entry for "{}" does not fit that node)", variable.name);
    }
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{}", plain_message(error));
  }
}

std::string Coverage::to_json_text() const {
  nlohmann::json json;
  for (std::size_t n = 0; n < schema_.size(); ++n)
    json[schema_[n].name] = {{"covered", nodes_[n].covered}, {"rare_share", nodes_[n].rare_share}};
  return json.dump() + '\n';
}

std::string Coverage::describe(std::size_t node, const Cells& cells) const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Variable& parent = schema_[schema_[node].parents[i]];
    parts.push_back(parent.is_discrete()
                        ? parent.name + "=" + parent.levels[cells[i]]
                        : fmt::format("{} near {:.3g}", parent.name,
                                      parent.mean + parent.scale * (cells[i] + 0.5)));
  }
  return list_some(parts, 6);
}

std::vector<std::string> Coverage::gaps(std::span<const float> values,
                                        const std::vector<bool>& used) const {
  constexpr double kNoticeable = 0.05;
  const std::size_t rows = values.size() / schema_.size();
  std::multimap<double, std::string, std::greater<>> by_size;
  for (std::size_t n = 0; n < schema_.size(); ++n) {
    std::map<Cells, int> rare;
    double share = 0;
    for (std::size_t r = 0; r < rows && used[n]; ++r) {
      const Cells cells = cells_of(n, values.subspan(r * schema_.size()));
      if (nodes_[n].covered.contains(cells)) continue;
      ++rare[cells];
      share += 1 / static_cast<double>(rows);
    }
    if (share < nodes_[n].rare_share + kNoticeable) continue;
    const auto commonest =
        std::ranges::max_element(rare, {}, [](const auto& entry) { return entry.second; });
    by_size.emplace(
        share,
        fmt::format(
            R"(in {:.0f}% of the cases, "{}" has parent values that the data hardly covers (fewer than {} rows), such as {}: the model must extrapolate)",
            100 * share, schema_[n].name, kEnoughRows, describe(n, commonest->first)));
  }
  std::vector<std::string> sentences;
  sentences.reserve(by_size.size());
  for (const auto& [share, sentence] : by_size) sentences.push_back(sentence);
  return sentences;
}

}  // namespace causalgan
