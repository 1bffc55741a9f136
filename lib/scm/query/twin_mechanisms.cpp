#include "causalgan/scm/query/twin_mechanisms.h"

#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/scm/query/changes.h"

namespace causalgan {

TwinMechanisms::TwinMechanisms(const Scm& base, TwinNetwork twin_network)
    : base_(base), twin_network_(std::move(twin_network)) {
  const Schema& schema = base.model.schema;
  std::vector<bool> varies;
  std::vector<std::uint64_t> versions(schema.size());
  for (const TwinNetwork::Node& node : twin_network_.nodes) {
    const bool is_fixed = node.kind == TwinNetwork::Node::Kind::fixed;
    varies.push_back(!is_fixed && !schema[node.base].is_discrete());
    streams_.push_back(node.base + schema.size() * (is_fixed ? 0 : versions[node.base]++));
  }
  for (const Assignment& seen : twin_network_.query.evidence) {
    if (seen.relation == Relation::equal) varies[seen.node] = false;
  }
  for (const TwinNetwork::Node& node : twin_network_.nodes)
    reads_varying_.push_back(
        std::ranges::any_of(node.inputs, [&](int input) -> bool { return varies[input]; }));
}

bool TwinMechanisms::is_computed(int node) const {
  const TwinNetwork::Node& own = twin_network_.nodes[node];
  const bool draws_level =
      own.change.kind == Change::Kind::draw && base_.model.schema[own.base].is_discrete();
  return own.kind == TwinNetwork::Node::Kind::coupled ||
         (own.kind == TwinNetwork::Node::Kind::changed && !draws_level);
}

void TwinMechanisms::gather_inputs(int node, std::span<const float> values,
                                   std::vector<float>& rows) const {
  const TwinNetwork::Node& own = twin_network_.nodes[node];
  const std::size_t width = base_.model.schema.size();
  const std::size_t count = values.size() / twin_network_.nodes.size();
  rows.resize(count * width);
  for (std::size_t r = 0; r < count; ++r) {
    for (std::size_t i = 0; i < own.inputs.size(); ++i)
      rows[r * width + own.estimand->reads[i]] =
          values[r * twin_network_.nodes.size() + own.inputs[i]];
  }
}

std::vector<Conditional> TwinMechanisms::conditionals(int node,
                                                      std::span<const float> values) const {
  const TwinNetwork::Node& own = twin_network_.nodes[node];
  if (own.estimand) {
    // Only what the estimand reads is written, so the buffer needs no clearing between nodes.
    thread_local std::vector<float> rows;
    gather_inputs(node, values, rows);
    return EstimandAverage(base_, reads_varying_[node]).conditionals(*own.estimand, rows);
  }
  const Variable& variable = base_.model.schema[own.base];
  std::vector<float> logits(variable.levels.size(), -1e30F);
  for (std::size_t k = 0; k < own.change.values.size(); ++k) {
    if (own.change.shares[k] > 0)
      logits[static_cast<std::size_t>(own.change.values[k])] =
          static_cast<float>(std::log(own.change.shares[k]));
  }
  if (variable.kind == NodeKind::binary) logits = {logits[1] - logits[0]};
  std::vector all(values.size() / twin_network_.nodes.size(), Conditional(variable, logits));
  return all;
}

void TwinMechanisms::compute(int node, std::span<float> values,
                             std::span<const Random> noise) const {
  const TwinNetwork::Node& own = twin_network_.nodes[node];
  const std::size_t width = twin_network_.nodes.size();
  std::vector<Conditional> before;
  std::vector<Conditional> after;
  if (own.estimand) {
    before = conditionals(own.source, values);
    after = conditionals(node, values);
  }
  for (std::size_t r = 0; r < noise.size(); ++r) {
    const std::span row = values.subspan(r * width, width);
    Random random = noise[r].at(stream_of(node));
    const auto value_of = [&](int n) { return row[n]; };
    if (!own.estimand) {
      row[node] = apply_change(own.change, base_.model.schema[own.base],
                               own.source < 0 ? 0 : row[own.source], random);
    } else if (std::ranges::equal(own.inputs, twin_network_.nodes[own.source].inputs, {}, value_of,
                                  value_of)) {
      row[node] = row[own.source];
    } else {
      row[node] = before[r].counterfactual(row[own.source], after[r], random);
    }
  }
}

std::vector<float> TwinMechanisms::typical_inputs(int node, std::span<const float> values) const {
  std::vector<float> rows;
  gather_inputs(node, values, rows);
  return EstimandAverage(base_, /*vary=*/true)
      .typical_inputs(*twin_network_.nodes[node].estimand, std::move(rows));
}

int TwinMechanisms::cost() const {
  int most = 1;
  for (std::size_t n = 0; n < twin_network_.nodes.size(); ++n) {
    if (const auto& estimand = twin_network_.nodes[n].estimand)
      most = std::max(most, EstimandAverage(base_, reads_varying_[n]).cost(*estimand));
  }
  return most;
}

std::vector<float> TwinMechanisms::project(std::span<const float> values) const {
  std::vector<float> rows;
  rows.reserve(values.size() / twin_network_.nodes.size() * twin_network_.places.size());
  for (; !values.empty(); values = values.subspan(twin_network_.nodes.size())) {
    for (const int place : twin_network_.places) rows.push_back(place < 0 ? 0 : values[place]);
  }
  return rows;
}

Scm twin_scm(const Scm& scm, const Query& query, std::span<const int> wanted) {
  const Schema& schema = scm.model.schema;
  if (scm.model.is_paper_wgan()) {
    throw InputError(
        "the controller of --preset paper can only have nodes set to a value. Shifts, draws, "
        "--before and "
        "--keep need the default preset.");
  }
  TwinNetwork twin_network(schema, query, wanted);
  if (!twin_network.obstacle.empty() && !query.allows_unidentified)
    refuse_unidentified(schema, query, twin_network.obstacle);

  Scm twin{scm.model, {}};
  Schema& versions = twin.model.schema;
  versions.clear();
  for (const TwinNetwork::Node& node : twin_network.nodes) {
    Variable& version = versions.emplace_back(schema[node.base]);
    if (node.kind == TwinNetwork::Node::Kind::changed) {
      Query alone{{}, {}, {node.change}};
      alone.changes.front().node = 0;
      version = schema_after({version}, alone).front();
    }
    std::set<int> parents(node.inputs.begin(), node.inputs.end());
    if (node.source >= 0) parents.insert(node.source);
    version.parents.assign(parents.begin(), parents.end());
    version.siblings = version.proxies = {};
  }
  twin.twin_mechanisms = std::make_shared<const TwinMechanisms>(scm, std::move(twin_network));
  return twin;
}

}  // namespace causalgan
