#include "causalgan/scm/query/twin_network.h"

#include <algorithm>
#include <array>

#include "causalgan/causalgan.h"
#include "causalgan/graph/effect_formula.h"

namespace causalgan {
namespace {

// The spare world is drawn independently of the others. It supplies the values that an estimand
// reads although its result does not depend on them.
enum World : std::uint8_t { kFactual, kBaseline, kActed, kSpare };
constexpr std::array kRealWorlds = {kFactual, kBaseline, kActed};

template <typename T>
using PerWorld = std::array<T, 4>;

/// What is done to one node in one world.
struct NodeAction {
  std::optional<float> value = std::nullopt;
  const Change* change = nullptr;

  bool is_none() const { return !value && change == nullptr; }
  bool is(Change::Kind kind) const { return change != nullptr && change->kind == kind; }
  bool reads_natural() const {
    return !value && !is(Change::Kind::draw) && !is(Change::Kind::keep);
  }
};

/// Works out which values of which worlds a query needs, and whether they are identified.
class Needs {
 public:
  /// `graph` may have one more node than the query knows of, a mediator without a name.
  /// With `draws_mates`, a node's whole district is drawn, and none of it is summed over.
  Needs(const MixedGraph& graph, const Query& query, std::span<const int> wanted,
        bool draws_mates = false)
      : graph_(graph),
        draws_mates_(draws_mates),
        mediator_(static_cast<int>(std::ranges::find(graph.names, "") - graph.names.begin())) {
    actions.fill(std::vector<NodeAction>(graph.size()));
    natural.fill(NodeSet(graph.size()));
    passed.fill(NodeSet(graph.size()));
    note_actions(query, kActed);
    if (query.baseline) note_actions(*query.baseline, kBaseline);
    for (const int n : wanted) passed[kActed][place(n)] = true;
    for (const Assignment& seen : query.evidence) passed[kActed][place(seen.node)] = true;
    for (const Assignment& seen : query.before) passed[kFactual][place(seen.node)] = true;
    // A node's district depends on which nodes are needed, and makes more of them needed.
    for (NodeSet earlier; earlier != needed_ || needed_.empty();) {
      earlier = needed_;
      needed_.resize(graph.size());
      for (int n = graph.size(); n-- > 0;) spread_needs(n);
    }
    mechanisms = identify_mechanisms(graph, needed_, graph.all());
    find_conflict();
  }

  /// The earlier nodes whose natural values tell of the node's hidden causes, and the node itself.
  std::vector<int> mates(int node) const {
    return graph_.district(node, draws_mates_ ? graph_.all() : needed_, /*up_to_node=*/true);
  }
  bool is_identified() const { return !mechanisms.hedge && !conflict; }

  PerWorld<std::vector<NodeAction>> actions;
  PerWorld<NodeSet> natural;
  PerWorld<NodeSet> passed;
  Identification mechanisms;
  /// An acted node whose natural value is needed, and which is in one district with its own child.
  std::optional<Hedge> conflict;

 private:
  int place(int node) const { return node + (node >= mediator_ ? 1 : 0); }

  void note_actions(const Query& query, World world) {
    for (const Assignment& set : query.interventions)
      actions[world][place(set.node)].value = set.value;
    for (const Change& change : query.changes) actions[world][place(change.node)].change = &change;
  }

  void spread_needs(int n) {
    if (passed[kActed][n] && actions[kActed][n].is(Change::Kind::keep)) passed[kBaseline][n] = true;
    for (const World world : kRealWorlds) {
      if (passed[world][n] && actions[world][n].reads_natural()) natural[world][n] = true;
      if (!natural[world][n]) continue;
      needed_[n] = true;
      for (const int mate : mates(n)) natural[world][mate] = true;
      for (const int parent : graph_.parents[n]) passed[world][parent] = true;
    }
  }

  void find_conflict() {
    for (int n = 0; n < graph_.size() && !conflict; ++n) {
      for (const World world : {kBaseline, kActed}) {
        if (!natural[world][n]) continue;
        const std::vector<int> district = mates(n);
        const auto is_acted_mate = [&](int parent) {
          return !actions[world][parent].is_none() && std::ranges::binary_search(district, parent);
        };
        for (const int mate : district) {
          if (std::ranges::none_of(graph_.parents[mate], is_acted_mate)) continue;
          conflict = {district, district};
          std::erase_if(conflict->stuck, [&](int member) {
            return !actions[world][member].is_none() && member != mate;
          });
        }
      }
    }
  }

  const MixedGraph& graph_;
  bool draws_mates_;
  int mediator_;
  NodeSet needed_;
};

/// Restates a query with as little as possible left to identify. What was seen before an action
/// that cannot reach it is plain evidence. If `sets_evidence`, evidence becomes an action where it
/// can.
Query simplified(const MixedGraph& graph, Query query, std::span<const int> wanted,
                 bool sets_evidence) {
  const NodeSet acted = graph.set_of(query.acted_nodes());
  const NodeSet reached = graph.descendants(acted);
  std::erase_if(query.before, [&](const Assignment& seen) {
    if (!reached[seen.node]) query.evidence.push_back(seen);
    return !reached[seen.node];
  });
  if (!sets_evidence || !query.before.empty() || !query.changes.empty()) return query;
  NodeSet outcomes = graph.set_of(wanted);
  NodeSet given(graph.size());
  for (const Assignment& seen : query.evidence)
    (seen.relation == Relation::equal ? given : outcomes)[seen.node] = true;
  for (const int n : settable_conditions(graph, outcomes, acted, given)) {
    query.interventions.push_back(
        *std::ranges::find_if(query.evidence, [&](const Assignment& seen) {
          return seen.node == n && seen.relation == Relation::equal;
        }));
  }
  return query;
}

/// Creates the versions of the nodes, in order.
class TwinNetworkBuilder {
 public:
  TwinNetworkBuilder(const MixedGraph& graph, const Needs& needs,
                     std::vector<TwinNetwork::Node>& nodes)
      : graph_(graph), needs_(needs), nodes_(nodes), all_(graph.all()), spare_(graph.size()) {
    natural_.fill(std::vector(graph.size(), -1));
    passed.fill(std::vector(graph.size(), -1));
    mark_spares();
    for (int n = 0; n < graph.size(); ++n) {
      first_version_ = nodes.size();
      for (const World world : kRealWorlds) {
        if (needs.natural[world][n]) natural_[world][n] = add_natural(n, world);
        if (has_passed(world, n)) passed[world][n] = add_passed(n, world);
      }
      if (spare_[n]) add_spare(n);
    }
  }

  PerWorld<std::vector<int>> passed;

 private:
  using enum TwinNetwork::Node::Kind;

  bool has_passed(World world, int n) const {
    return needs_.passed[world][n] || needs_.actions[world][n].value;
  }

  void mark_spares() {
    for (const auto& [n, estimand] : needs_.mechanisms.estimands) {
      for (const World world : kRealWorlds) {
        for (const int read : estimand->reads) {
          if (needs_.natural[world][n] && !has_passed(world, read) && !needs_.natural[world][read])
            spare_[read] = true;
        }
      }
    }
    for (int n = graph_.size(); n-- > 0;) {
      if (!spare_[n]) continue;
      for (const int read : graph_.blanket(n, all_)) spare_[read] = true;
    }
  }

  int add(TwinNetwork::Node node) {
    nodes_.push_back(std::move(node));
    return static_cast<int>(nodes_.size()) - 1;
  }

  int add_natural(int n, World world) {
    TwinNetwork::Node node{.base = n,
                           .estimand = needs_.mechanisms.estimands.at(n),
                           .is_acted_world = world != kFactual};
    for (const World earlier : std::span(kRealWorlds).first(world)) {
      if (natural_[earlier][n] < 0) continue;
      const auto is_shared = [&](int parent) {
        return passed[earlier][parent] == passed[world][parent];
      };
      if (std::ranges::all_of(graph_.parents[n], is_shared)) return natural_[earlier][n];
      node.kind = coupled;
      if (node.source < 0) node.source = natural_[earlier][n];
    }
    const std::vector<int> mates = needs_.mates(n);
    const auto is_cause = [&](int read) {
      return std::ranges::any_of(
          mates, [&](int mate) { return std::ranges::count(graph_.parents[mate], read) > 0; });
    };
    for (const int read : node.estimand->reads) {
      const bool tells_of_causes = std::ranges::binary_search(mates, read) && !is_cause(read);
      node.inputs.push_back(!tells_of_causes && passed[world][read] >= 0 ? passed[world][read]
                            : natural_[world][read] >= 0                 ? natural_[world][read]
                                                                         : natural_[kSpare][read]);
    }
    return add(std::move(node));
  }

  int add_passed(int n, World world) {
    const NodeAction& action = needs_.actions[world][n];
    if (action.is_none()) return natural_[world][n];
    if (action.is(Change::Kind::keep)) return passed[kBaseline][n];
    TwinNetwork::Node node{.kind = action.value ? fixed : changed,
                           .base = n,
                           .value = action.value.value_or(0),
                           .is_acted_world = true};
    if (action.change != nullptr) node.change = *action.change;
    if (action.reads_natural()) node.source = natural_[world][n];
    // The same action in two worlds gives one version.
    const auto same = std::find_if(nodes_.begin() + static_cast<std::ptrdiff_t>(first_version_),
                                   nodes_.end(), [&](const TwinNetwork::Node& other) {
                                     return other.kind == node.kind && other.value == node.value &&
                                            other.source == node.source &&
                                            other.change.spelling == node.change.spelling;
                                   });
    return same != nodes_.end() ? static_cast<int>(same - nodes_.begin()) : add(std::move(node));
  }

  void add_spare(int n) {
    TwinNetwork::Node node{
        .base = n,
        .estimand = std::make_shared<const Estimand>(Estimand{n, graph_.blanket(n, all_)})};
    for (const int read : node.estimand->reads) node.inputs.push_back(natural_[kSpare][read]);
    natural_[kSpare][n] = add(std::move(node));
  }

  const MixedGraph& graph_;
  const Needs& needs_;
  std::vector<TwinNetwork::Node>& nodes_;
  NodeSet all_;
  NodeSet spare_;
  PerWorld<std::vector<int>> natural_;
  std::size_t first_version_ = 0;  // of the node in hand
};

/// Whether a district is better drawn than summed over, as a large one or one of roots is. A small
/// one's sum is exact and quick.
bool has_costly_sums(const MixedGraph& graph) {
  constexpr std::size_t kSmall = 3;
  const auto is_root = [&](int n) { return graph.parents[n].empty(); };
  for (int n = 0; n < graph.size(); ++n) {
    if (graph.siblings[n].empty()) continue;
    const std::vector<int> district = graph.district(n, graph.all());
    if (district.size() > kSmall || std::ranges::all_of(district, is_root)) return true;
  }
  return false;
}

std::string explain(const MixedGraph& graph, const Needs& needs, const Query& query,
                    std::span<const int> wanted) {
  const std::optional<Hedge>& hedge =
      needs.mechanisms.hedge ? needs.mechanisms.hedge : needs.conflict;
  if (!hedge) return "";
  return explain_hedge(graph, *hedge, [&](const MixedGraph& other) {
    return Needs(other, query, wanted).is_identified();
  });
}

}  // namespace

TwinNetwork::TwinNetwork(const Schema& schema, const Query& asked, std::span<const int> wanted) {
  const MixedGraph graph = graph_with_related_roots(schema);
  Query restated = simplified(graph, asked, wanted, /*sets_evidence=*/false);
  if (!Needs(graph, restated, wanted).is_identified())
    restated = simplified(graph, asked, wanted, /*sets_evidence=*/true);
  const bool draws_mates =
      has_costly_sums(graph) && Needs(graph, restated, wanted, true).is_identified();
  const Needs needs(graph, restated, wanted, draws_mates);
  obstacle = explain(graph, needs, restated, wanted);
  const TwinNetworkBuilder builder(graph, needs, nodes);
  places = builder.passed[kActed];

  for (int n = 0; const Node& node : nodes) {
    if (node.kind == Node::Kind::fixed)
      query.interventions.push_back({n, node.value, schema[node.base].format(node.value)});
    // Kept nodes mix two worlds, and a hidden cause cannot be followed into both.
    const bool mixes_worlds =
        node.kind == Node::Kind::coupled && !schema[node.base].siblings.empty() &&
        std::ranges::count(asked.changes, Change::Kind::keep, &Change::kind) > 0;
    if (mixes_worlds && obstacle.empty()) {
      obstacle = fmt::format(
          "{} is needed both with and without the action, and has a hidden cause. Keep it too, or "
          "measure that cause.",
          schema[node.base].name);
    }
    ++n;
  }
  for (const auto& [world, seen] :
       {std::pair(kActed, &restated.evidence), {kFactual, &restated.before}}) {
    for (const Assignment& condition : *seen)
      query.evidence.emplace_back(condition).node = builder.passed[world][condition.node];
  }
}

bool needs_twin_network(const Schema& schema, const Query& query) {
  const auto reads_acted_root = [&](const Variable& node) {
    return std::ranges::any_of(query.interventions, [&](const Assignment& set) {
      return std::ranges::binary_search(node.proxies, set.node);
    });
  };
  return !query.changes.empty() || !query.before.empty() ||
         (!query.interventions.empty() && has_hidden_causes(schema)) ||
         std::ranges::any_of(schema, reads_acted_root);
}

std::string obstacle_to(const Schema& schema, const Query& query, std::span<const int> wanted) {
  return needs_twin_network(schema, query) && has_hidden_causes(schema)
             ? TwinNetwork(schema, query, wanted).obstacle
             : "";
}

std::string obstacle_to_images(const Schema& schema, int node) {
  return has_hidden_causes(schema) ? obstacle_to(schema, {{{node, 0, ""}}, {}}, shown_nodes(schema))
                                   : "";
}

std::string obstacle_to_counterfactuals(const Schema& schema, const Query& action) {
  if (!has_hidden_causes(schema)) return "";
  // An individual has the natural value of every node, as under a shift.
  Query shifts{{}, {}};
  for (const int n : action.acted_nodes()) shifts.changes.push_back({n});
  return TwinNetwork(schema, shifts, all_nodes(schema)).obstacle;
}

void refuse_unidentified(const Schema& schema, const Query& query, const std::string& obstacle) {
  throw InputError(
      R"("{}" is not identifiable: no amount of this data decides the answer. {} --allow-unidentified answers )"
      "as if those hidden causes did not exist.",
      describe_query(schema, query), obstacle);
}

}  // namespace causalgan
