#include "causalgan/scm/regression/basis.h"

#include <cmath>
#include <map>
#include <set>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/regression/node_terms.h"
#include "causalgan/scm/regression/related_roots.h"

namespace causalgan {
namespace {

constexpr std::array kKnotQuantiles = {0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97};
constexpr int kMostCoefficients = 900;
constexpr int kMostCells = 300;

/// Blocks of features that are taken or left out together.
using Tier = std::vector<std::vector<Feature>>;

/// How many features of earlier roots a related root may read.
int most_linear_features(const Variable& root) {
  constexpr int kMostOfRoot = 100;
  return std::max(kMostOfRoot / count_rich_predictors(root), 2);
}

/// How many combinations of levels the parents have, which is infinite if one is continuous.
double count_cells(const Schema& schema, int node) {
  double cells = 1;
  for (const int p : schema[node].parents)
    cells *= schema[p].is_discrete() ? static_cast<double>(schema[p].levels.size()) : HUGE_VAL;
  return cells;
}

/// How many features the shrunken blocks may bring a node to. Each row costs their square.
int affordable_features(const Schema& schema, int node, std::int64_t rows) {
  const Variable& own = schema[node];
  // Related roots can be many, and their chain only has to keep them together.
  const double budget = own.is_related_root() ? 1e9 / std::pow(own.parents.size(), 2.5) : 1e9;
  // With nearly as many features as rows, a continuous node would pass its noise off as structure.
  const auto count = static_cast<double>(rows);
  const double supported = own.is_discrete() ? 100 + count : 50 + count / 3;
  const double coefficients =
      std::min({double{kMostCoefficients}, supported,
                std::sqrt(budget / most_distinct_rows(schema, node, rows))});
  return static_cast<int>(coefficients) / count_rich_predictors(own);
}

class BasisBuilder {
  using enum Feature::Kind;

 public:
  BasisBuilder(const Scm& scm, int node, std::span<const float> values)
      : schema_(scm.model.schema),
        node_(node),
        parents_(schema_[node].parents),
        values_(values),
        rows_(std::ssize(values) / scm.model.nodes()),
        list_(scm, node, values,
              needless_parents(scm, node, values, most_linear_features(schema_[node]))) {
    std::ranges::copy_if(list_.axes(), std::back_inserter(axes_), &FeatureList::Axis::is_main);
  }

  Basis build(const RowsView& table, ChosenTerms& chosen) {
    const Tier curves = this->curves();
    room_ = affordable_features(schema_, node_, rows_);
    // Where each combination of levels gets a feature of its own, no term could add anything.
    if (count_cells(schema_, node_) > std::min(kMostCells, room_))
      chosen[node_] = choose_node_terms(list_, schema_, node_, table);
    const int most =
        list_.size() + (schema_[node_].is_related_root()
                            ? most_linear_features(schema_[node_]) / 2
                            : kMostCoefficients / count_rich_predictors(schema_[node_]));
    list_.add(chosen[node_], most);
    // A term that hardly shows in the outcome still confounds if it decides the treatment (double
    // selection; Belloni, Chernozhukov and Hansen 2014).
    for (const int p : parents_) {
      if (!schema_[p].is_related_root()) list_.add(chosen[p], most);
    }

    Basis basis{list_.features(), {{1}, {list_.size()}}};
    room_ -= list_.size();
    const auto [of_treatments, of_partners, other_pairs] = pairs(chosen[node_]);
    Tier modifiers;
    for (const Tier& tier : {of_treatments, of_partners}) {
      if (take_room(tier)) modifiers.insert(modifiers.end(), tier.begin(), tier.end());
    }
    const auto append = [&](const Tier& tier, Basis::Block::Kind kind) {
      for (const std::vector<Feature>& block : tier) {
        basis.features.insert(basis.features.end(), block.begin(), block.end());
        if (!block.empty()) basis.blocks.push_back({static_cast<int>(basis.features.size()), kind});
      }
    };
    if (take_room(curves)) append(curves, Basis::Block::Kind::additive);
    append(modifiers, Basis::Block::Kind::modifiers);
    if (take_room(other_pairs)) append(other_pairs, Basis::Block::Kind::interactions);
    append(cells(), Basis::Block::Kind::interactions);
    return basis;
  }

 private:
  bool take_room(const Tier& tier) {
    int size = 0;
    for (const std::vector<Feature>& block : tier) size += static_cast<int>(block.size());
    if (size > room_) return false;
    room_ -= size;
    return true;
  }

  Tier curves() const {
    Tier tier;
    if (std::ranges::none_of(axes_, &FeatureList::Axis::is_numeric)) return tier;
    const at::Tensor columns = list_.compute(values_);
    for (const FeatureList::Axis& axis : axes_) {
      if (!axis.is_numeric) continue;
      const std::span<float> sorted = floats_of(columns[list_.feature_on(axis.line)]);
      std::ranges::sort(sorted);
      std::vector<Feature> hinges;
      float last = sorted.front();
      for (const double quantile : kKnotQuantiles) {
        // No knot lies among the ten rows at either end, whose values it would show.
        const std::int64_t margin = std::min<std::int64_t>(10, (rows_ - 1) / 2);
        const float knot = sorted[std::clamp(static_cast<std::int64_t>(quantile * (rows_ - 1)),
                                             margin, rows_ - 1 - margin)];
        if (knot > last && knot < sorted.back()) hinges.push_back({hinge, {axis.line}, {1, -knot}});
        last = knot;
      }
      const Variable& node = schema_[axis.name.node];
      const auto p =
          static_cast<int>(std::ranges::find(parents_, axis.name.node) - parents_.begin());
      std::vector<Feature> jumps;
      jumps.reserve(node.traits.masses.size() + node.levels.size());
      for (const double mass : node.traits.masses)
        jumps.push_back({match, {p}, {node.standardise(mass)}});
      for (std::size_t level = 0; level < node.levels.size(); ++level)
        jumps.push_back({match, {p}, {static_cast<float>(level)}});
      tier.insert(tier.end(), {hinges, jumps});
    }
    return tier;
  }

  /// The products of pairs, in three tiers. The first two are those with a parent whose effect most
  /// likely varies: one that another parent causes, as a treatment, or one that is in several of
  /// the chosen products.
  std::array<Tier, 3> pairs(const Terms& terms) const {
    constexpr std::size_t kFewAxes = 8;
    std::map<int, std::set<int>> partners;
    for (const Term& term : terms) {
      for (const Factor& one : term) {
        for (const Factor& other : term) partners[one.axis.node].insert(other.axis.node);
      }
    }
    const auto tier_of = [&](int n) {
      const bool is_caused =
          !schema_[n].is_related_root() &&
          std::ranges::find_first_of(schema_[n].parents, parents_) != schema_[n].parents.end();
      return is_caused ? 0 : partners[n].size() > 2 ? 1 : 2;
    };
    std::map<std::pair<int, int>, std::vector<Feature>> blocks;
    for (auto second = std::ssize(axes_) - 1; second > 0; --second) {
      for (auto first = second - 1; first >= 0; --first) {
        const int a = axes_[first].name.node;
        const int b = axes_[second].name.node;
        if (a == b) continue;
        auto key = std::min(std::pair(tier_of(a), a), std::pair(tier_of(b), b));
        // Each such parent has a block of its own, unless there are too few products to tell.
        if (tier_of(a) == tier_of(b) || axes_.size() <= kFewAxes) key.second = -1;
        blocks[key].push_back({product, {axes_[first].line, axes_[second].line}});
      }
    }
    std::array<Tier, 3> tiers;
    for (const auto& [key, block] : blocks) tiers.at(key.first).push_back(block);
    return tiers;
  }

  /// The most frequent combinations that there is room for.
  Tier cells() const {
    std::vector<int> discrete;
    int features = 0;
    for (int p = 0; p < std::ssize(parents_); ++p) {
      const auto is_its = [&](const FeatureList::Axis& axis) {
        return axis.name.node == parents_[p];
      };
      if (!schema_[parents_[p]].is_discrete() || std::ranges::none_of(axes_, is_its)) continue;
      discrete.push_back(p);
      features += schema_[parents_[p]].features();
    }
    if (discrete.size() < 2 || features == 2 || room_ <= 0) return {};
    std::map<std::vector<float>, std::int64_t> counts;
    std::vector<float> levels(discrete.size());
    for (std::int64_t r = 0; r < rows_; ++r) {
      std::ranges::transform(discrete, levels.begin(),
                             [&](int p) { return values_[r * schema_.size() + parents_[p]]; });
      ++counts[levels];
    }
    std::vector<std::pair<std::vector<float>, std::int64_t>> cells(counts.begin(), counts.end());
    std::ranges::stable_sort(cells, std::greater(), [](const auto& cell) { return cell.second; });
    const int most = std::min(room_, kMostCells);
    const std::int64_t too_few = std::ssize(cells) > most ? cells[most].second : 1;
    Tier tier(1);
    for (const auto& [cell, count] : cells) {
      if (count > too_few) tier.front().push_back({match, discrete, cell});
    }
    return tier;
  }

  const Schema& schema_;
  int node_;
  const std::vector<int>& parents_;
  std::span<const float> values_;
  std::int64_t rows_;
  FeatureList list_;
  std::vector<FeatureList::Axis> axes_;  // The main ones.
  int room_ = 0;
};

}  // namespace

int Basis::additive_end() const {
  const auto combines = [](const Block& block) { return block.kind != Block::Kind::additive; };
  return std::prev(std::ranges::find_if(blocks, combines))->end;
}

Basis choose_basis(const Scm& scm, int node, const RowsView& table, ChosenTerms& chosen) {
  return BasisBuilder(scm, node, table.values).build(table, chosen);
}

int count_linear_features(const Schema& schema, int node) {
  int axes = 0;
  for (const int parent : schema[node].parents) axes += schema[parent].features();
  return 1 + (schema[node].is_related_root() ? std::min(axes, most_linear_features(schema[node]))
                                             : axes);
}

int expected_features(const Schema& schema, int node, std::int64_t rows) {
  constexpr double kUsualTerms = 8;
  const double axes = count_linear_features(schema, node) - 1;
  double cells = 1;
  double curves = 0;
  for (const int p : schema[node].parents) {
    const Variable& parent = schema[p];
    cells *= parent.is_discrete() ? static_cast<double>(parent.levels.size()) : 1;
    if (!parent.is_discrete() || !level_numbers(parent).empty()) curves += kKnotQuantiles.size();
  }
  double size = 1 + axes + (curves > 0 ? kUsualTerms : 0);
  for (const double tier : {curves, axes * (axes - 1) / 2, std::min<double>(cells - 1, kMostCells)})
    size += size + tier <= affordable_features(schema, node, rows) ? tier : 0;
  return static_cast<int>(size);
}

double most_distinct_rows(const Schema& schema, int node, std::int64_t rows) {
  const Variable& own = schema[node];
  return std::min(own.is_discrete() ? count_cells(schema, node) * std::ssize(own.levels) : HUGE_VAL,
                  static_cast<double>(rows));
}

int count_rich_predictors(const Variable& node) {
  return node.is_discrete() ? node.features() : 1 + static_cast<int>(node.traits.masses.size());
}

}  // namespace causalgan
