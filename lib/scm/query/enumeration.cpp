#include "causalgan/scm/query/enumeration.h"
#include <ranges>
#include <unordered_map>
#include "causalgan/core/hash.h"
#include "causalgan/scm/query/twin_mechanisms.h"

namespace causalgan {

class Enumeration::Builder {
 public:
  Builder(const Scm& scm, const Constraints& constraints)
      : scm_(scm),
        schema_(scm.model.schema),
        constraints_(constraints),
        relevant_(constraints.relevant(schema_)),
        last_reader_(schema_.size(), -1) {
    for (int n = 0; n < std::ssize(schema_); ++n) {
      combinations_.push_back(constraints.set[n].value_or(0));
      if (!relevant_[n]) continue;
      for (const int parent : schema_[n].parents) last_reader_[parent] = n;
    }
  }

  std::optional<Enumeration> build(std::size_t most_ways) {
    constexpr std::size_t kMostValues = 8'000'000;  // limits the combinations of one step
    std::size_t ways = 0;
    for (int n = 0; n < std::ssize(schema_); ++n) {
      if (!relevant_[n]) continue;
      if (scm_.twin_mechanisms && scm_.twin_mechanisms->is_computed(n)) return std::nullopt;
      const Allowed& allowed = constraints_.nodes[n];
      if (!schema_[n].is_discrete() && !allowed.point && last_reader_[n] >= 0) return std::nullopt;
      const std::size_t branches =
          std::max<std::size_t>(std::ranges::count(allowed.levels, true), 1);
      ways += masses_.size() * branches;
      if (ways > most_ways || combinations_.size() * branches > kMostValues) return std::nullopt;
      add_step(n);
    }
    result_.mass_ = masses_.front();
    return std::move(result_);
  }

 private:
  void add_step(int n) {
    const Allowed& allowed = constraints_.nodes[n];
    Step step{n, {}};
    std::vector<float> next;
    std::unordered_map<std::string, std::size_t> places;
    const auto add_way = [&](std::size_t from, float value, double mass) {
      const std::span before =
          std::span(combinations_).subspan(from * schema_.size(), schema_.size());
      std::vector<float> row(before.begin(), before.end());
      if (last_reader_[n] >= 0) row[n] = value;
      for (const int parent : schema_[n].parents) {
        if (last_reader_[parent] == n) row[parent] = 0;
      }
      const auto [place, is_new] =
          places.try_emplace(std::string(as_chars(std::span(row))), step.ways.size());
      if (is_new) {
        step.ways.emplace_back();
        next.insert(next.end(), row.begin(), row.end());
      }
      std::vector<Way>& ways = step.ways[place->second];
      ways.push_back({from, value, masses_[from] * mass + (is_new ? 0 : ways.back().total)});
    };
    for (std::size_t from = 0;
         const Conditional& conditional : conditionals(scm_, n, combinations_)) {
      if (!schema_[n].is_discrete())
        add_way(from, allowed.point.value_or(NAN), conditional.mass(allowed));
      for (std::size_t k = 0; k < allowed.levels.size(); ++k) {
        if (allowed.levels[k]) add_way(from, static_cast<float>(k), conditional.probabilities()[k]);
      }
      ++from;
    }
    combinations_ = std::move(next);
    masses_.clear();
    for (const std::vector<Way>& ways : step.ways) masses_.push_back(ways.back().total);
    result_.steps_.push_back(std::move(step));
  }

  const Scm& scm_;
  const Schema& schema_;
  const Constraints& constraints_;
  std::vector<bool> relevant_;
  std::vector<int> last_reader_;
  // The current combinations, [combinations, nodes]. A value that no later node reads is 0.
  std::vector<float> combinations_;
  std::vector<double> masses_ = {1};
  Enumeration result_;
};

std::optional<Enumeration> Enumeration::of(const Scm& scm, const Constraints& constraints,
                                           std::size_t most_ways) {
  if (constraints.is_empty()) {
    Enumeration impossible;
    impossible.mass_ = 0;
    return impossible;
  }
  return scm.model.is_paper_wgan() ? std::nullopt : Builder(scm, constraints).build(most_ways);
}

// Walks back from the last step. No value is needed after the last node, so that step has only one
// combination, number 0.
void Enumeration::draw(Random random, std::span<float> row) const {
  std::size_t combination = 0;
  for (const Step& step : std::views::reverse(steps_)) {
    const std::vector<Way>& ways = step.ways[combination];
    const auto way =
        std::ranges::lower_bound(ways, random.fine_uniform() * ways.back().total, {}, &Way::total);
    row[step.node] = way->value;
    combination = way->from;
  }
}

}  // namespace causalgan
