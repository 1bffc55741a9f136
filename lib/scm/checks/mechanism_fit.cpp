#include "causalgan/scm/checks/mechanism_fit.h"
#include <fmt/format.h>
#include <numeric>
#include "causalgan/scm/query/conditional.h"
#include "causalgan/scm/query/spelling.h"

namespace causalgan {
namespace {

constexpr int kDrawsForEachRow = 8;
constexpr double kFalseAlarms = 0.01;
/// No trained model is exact, so a smaller difference in a share passes however certain it is.
constexpr double kHarmlessShare = 0.05;

std::string describe_shares(const std::string& node, const std::string& value, double data,
                            double model) {
  return fmt::format("{} is {} in {:.0f}% of the data, but in {:.0f}% of the samples", node, value,
                     100 * data, 100 * model);
}

/// Compares how often something happens in some rows with how often the model expects it to.
struct Tally {
  double rows = 0;
  double seen = 0;
  double expected = 0;
  double variance = 0;  // This is the variance of seen - expected if the model is right.
  double closed = 0;    // This adds up the squared errors of the groups before the last.
  double open = 0;      // This is the last group's error.
  std::int64_t group = -1;

  /// The rows of a group must be added one after another.
  void add(std::int64_t row_group, double happened, double chance, double row_variance) {
    if (row_group != group) closed += std::pow(std::exchange(open, 0), 2);
    group = row_group;
    open += happened - chance;
    ++rows;
    seen += happened;
    expected += chance;
    variance += row_variance;
  }

  /// Returns the error as a multiple of the largest that passes. By Bernstein's inequality, chance
  /// exceeds that limit with a probability of about 2 exp(-surprise) at most.
  double excess(double surprise) const {
    if (rows == 0) return 0;
    const double third = surprise / 3;
    const double noise =
        third + std::sqrt(third * third + 2 * surprise * std::max(variance, closed + open * open));
    return std::abs(seen - expected) / std::max(noise, kHarmlessShare * rows);
  }
};

/// A set of a node's values. For a discrete node it is a cell, and the bounds are not used.
struct Event {
  std::string name;
  float low = 0;
  float high = 0;

  bool holds(float value) const { return value >= low && value <= high; }
};

/// Returns each value that a tenth of the column has, and the values up to a few quantiles.
std::vector<Event> continuous_events(const Variable& node, std::vector<float> column) {
  std::ranges::sort(column);
  const auto slack = [](float value) { return 1e-6F * std::max(std::abs(value), 1.0F); };
  std::vector<Event> events;
  for (auto first = column.begin(); first != column.end();) {
    const float value = *first;
    const auto last = std::upper_bound(first, column.end(), value);
    if (last - first >= std::max<std::ptrdiff_t>(std::ssize(column) / 10, 5))
      events.push_back({spell_exactly(node, value), value - slack(value), value + slack(value)});
    first = last;
  }
  // A bound at the least value would only repeat that value's own event.
  float previous = column.front();
  for (const std::size_t percent : {10, 25, 50, 75, 90}) {
    const float end = column[(column.size() - 1) * percent / 100];
    if (end == std::exchange(previous, end) || end == column.back()) continue;
    events.push_back(
        {"at most " + spell_within(node, end, end, *std::ranges::upper_bound(column, end)),
         -INFINITY, end + slack(end)});
  }
  return events;
}

/// The rows in which one parent lies in one cell, or all rows.
struct Subgroup {
  std::string condition;
  std::vector<Tally> events;
  /// The rank of each real value among its row's draws. It reveals a shift that is large beside the
  /// node's noise, even where the other parents spread the node much more widely.
  Tally ranks;
  double data_sum = 0;
  double model_sum = 0;
};

class MechanismJudge {
 public:
  MechanismJudge(const Labels& data, const LabelComparison& cells,
                 const std::vector<std::vector<std::string>>& names, int node)
      : data_(data), cells_(cells), index_(node), node_(data.schema[node]) {
    if (node_.is_discrete()) {
      for (const std::string& name : names[node]) events_.push_back({name});
    } else {
      std::vector<float> column(data.rows());
      for (std::int64_t r = 0; r < data.rows(); ++r) column[r] = data.row(r)[node];
      events_ = continuous_events(node_, std::move(column));
    }
    const auto add_subgroup = [&](std::string condition) {
      subgroups_.push_back({std::move(condition), std::vector<Tally>(events_.size()), {}});
    };
    add_subgroup("");
    for (const int parent : node_.parents) {
      starts_.push_back(subgroups_.size());
      for (const std::string& name : names[parent])
        add_subgroup(fmt::format("where {} is {}, ", data.schema[parent].name, name));
    }
  }

  void add(std::int64_t r, std::int64_t group, const Conditional& model, Random random) {
    const float value = data_.row(r)[index_];
    std::vector<double> chances(events_.size());
    double rank = 0;
    double mean = 0;
    // Chances that are estimated from draws add noise of their own.
    const double inflation =
        node_.is_discrete() ? 1 : (kDrawsForEachRow + 1.0) / (kDrawsForEachRow - 1.0);
    for (std::size_t k = 0; k < node_.levels.size(); ++k)
      chances[cells_.cell_of(index_, static_cast<float>(k))] += model.probabilities()[k];
    for (int i = 0; i < kDrawsForEachRow && !node_.is_discrete(); ++i) {
      const float drawn = model.draw({}, random);
      for (std::size_t e = 0; e < events_.size(); ++e)
        chances[e] += events_[e].holds(drawn) ? 1.0 / kDrawsForEachRow : 0;
      rank += (drawn < value ? 1 : drawn == value ? 0.5 : 0) / kDrawsForEachRow;
      mean += node_.clamp(drawn) / kDrawsForEachRow;
    }
    const std::size_t cell = cells_.cell_of(index_, value);
    const auto add_to = [&](Subgroup& subgroup) {
      for (std::size_t e = 0; e < events_.size(); ++e) {
        const bool happened = node_.is_discrete() ? e == cell : events_[e].holds(value);
        subgroup.events[e].add(group, happened ? 1 : 0, chances[e],
                               inflation * chances[e] * (1 - chances[e]));
      }
      if (node_.is_discrete()) return;
      subgroup.ranks.add(group, rank, 0.5, (kDrawsForEachRow + 2.0) / (12 * kDrawsForEachRow));
      subgroup.data_sum += node_.clamp(value);
      subgroup.model_sum += mean;
    };
    add_to(subgroups_.front());
    for (std::size_t p = 0; p < starts_.size(); ++p) {
      const int parent = node_.parents[p];
      add_to(subgroups_[starts_[p] + cells_.cell_of(parent, data_.row(r)[parent])]);
    }
  }

  /// Describes the worst disagreement, or returns an empty string if there is none.
  std::string verdict() const {
    constexpr double kHarmlessShift = 0.01;
    const auto tests =
        static_cast<double>(data_.schema.size() * subgroups_.size() * (events_.size() + 1));
    const double surprise = std::log(2 * tests / kFalseAlarms);
    double worst = 1;
    std::string text;
    for (const Subgroup& subgroup : subgroups_) {
      for (std::size_t e = node_.kind == NodeKind::binary ? 1 : 0; e < events_.size(); ++e) {
        const Tally& tally = subgroup.events[e];
        if (tally.excess(surprise) <= worst) continue;
        worst = tally.excess(surprise);
        text = subgroup.condition + describe_shares(node_.name, events_[e].name,
                                                    tally.seen / tally.rows,
                                                    tally.expected / tally.rows);
      }
      // A wrong share among all rows is the simplest thing to tell.
      if (subgroup.condition.empty() && !text.empty()) break;
      if (subgroup.ranks.excess(surprise) <= worst) continue;
      const auto real = static_cast<float>(subgroup.data_sum / subgroup.ranks.rows);
      const auto drawn = static_cast<float>(subgroup.model_sum / subgroup.ranks.rows);
      if (std::abs(real - drawn) < kHarmlessShift) continue;
      worst = subgroup.ranks.excess(surprise);
      const float slack = std::abs(real - drawn) / 20;
      text = fmt::format("{}{} averages {} in the data, but {} in the samples", subgroup.condition,
                         node_.name, spell_within(node_, real, real - slack, real + slack),
                         spell_within(node_, drawn, drawn - slack, drawn + slack));
    }
    return text;
  }

 private:
  const Labels& data_;
  const LabelComparison& cells_;
  int index_;
  const Variable& node_;
  std::vector<Event> events_;
  std::vector<Subgroup> subgroups_;
  std::vector<std::size_t> starts_;  // This holds the first subgroup of each parent.
};

/// Returns the name of each cell of each node.
std::vector<std::vector<std::string>> cell_names(const LabelComparison& cells) {
  const std::vector<Marginal> marginals = cells.marginals(cells.data_counts());
  std::vector<std::vector<std::string>> names(cells.data_counts().nodes.size());
  for (std::size_t n = 0, i = 0; n < names.size(); ++n) {
    while (names[n].size() < cells.cells(n)) names[n].push_back(marginals[i++].value);
  }
  return names;
}

/// Chooses as many rows at random as a limit on the work allows.
std::vector<std::int64_t> rows_to_judge(const Labels& data, std::uint64_t seed) {
  constexpr std::int64_t kMostWork = 3'000'000;
  std::int64_t work = 0;
  for (const Variable& node : data.schema)
    work += (node.is_discrete() ? 3 : 15) + std::ssize(node.parents) + std::ssize(node.levels) / 8;
  const std::int64_t count =
      std::min(data.rows(), std::clamp<std::int64_t>(kMostWork / work, 300, 20'000));
  std::vector<std::int64_t> rows(data.rows());
  std::iota(rows.begin(), rows.end(), 0);
  Random random(seed, Purpose::evaluation, 0, 0);
  for (std::size_t i = 0; std::cmp_less(i, count); ++i)
    std::swap(rows[i], rows[i + random.bits() % (rows.size() - i)]);
  rows.resize(count);
  return rows;
}

}  // namespace

std::vector<Misfit> find_misfits(const Scm& scm, const Labels& data, const LabelComparison& cells,
                                 std::uint64_t seed, std::span<const std::uint32_t> groups) {
  const auto group_of = [&](std::int64_t r) -> std::int64_t {
    return groups.empty() ? r : groups[r];
  };
  std::vector<std::int64_t> rows = rows_to_judge(data, seed);
  std::ranges::stable_sort(rows, {}, group_of);
  const Labels chosen{data.schema, data.gather(rows)};
  const std::vector<std::vector<std::string>> names = cell_names(cells);
  std::vector<Misfit> misfits;
  for (int n = 0; n < std::ssize(data.schema); ++n) {
    MechanismJudge judge(chosen, cells, names, n);
    const std::vector<Conditional> models = conditionals(scm, n, chosen.values);
    for (std::int64_t r = 0; r < chosen.rows(); ++r)
      judge.add(r, group_of(rows[r]), models[r], Random(seed, Purpose::evaluation, n + 1, r));
    if (std::string text = judge.verdict(); !text.empty()) misfits.push_back({n, std::move(text)});
  }
  return misfits;
}

std::vector<Misfit> find_marginal_misfits(const LabelComparison& cells, const LabelCounts& model) {
  const std::vector<Marginal> marginals = cells.marginals(model);
  // By Hoeffding's inequality, chance alone rarely moves any of the shares by more than this.
  const double noise = std::sqrt(
      std::log(2 * static_cast<double>(marginals.size()) / kFalseAlarms) / 2 *
      (1 / static_cast<double>(cells.data_counts().rows) + 1 / static_cast<double>(model.rows)));
  const auto error = [](const Marginal& m) { return std::abs(m.data - m.model); };
  std::vector<Misfit> misfits;
  for (std::size_t n = 0, first = 0; n < model.nodes.size(); first += cells.cells(n++)) {
    const Marginal worst =
        std::ranges::max(std::span(marginals).subspan(first, cells.cells(n)), {}, error);
    if (error(worst) > std::max(noise, kHarmlessShare))
      misfits.push_back(
          {static_cast<int>(n), describe_shares(worst.node, worst.value, worst.data, worst.model)});
  }
  return misfits;
}

}  // namespace causalgan
