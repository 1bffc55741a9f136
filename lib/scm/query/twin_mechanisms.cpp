#include "causalgan/scm/query/twin_mechanisms.h"

#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/scm/query/changes.h"

namespace causalgan {

Rewiring::Rewiring(const Controller& base, Wiring wiring)
    : base_(base), wiring_(std::move(wiring)) {
  const Schema& schema = base.model.schema;
  std::vector<bool> varies;
  std::vector<std::uint64_t> versions(schema.size());
  for (const Wiring::Node& node : wiring_.nodes) {
    const bool is_fixed = node.kind == Wiring::Node::Kind::fixed;
    varies.push_back(!is_fixed && !schema[node.base].is_discrete());
    streams_.push_back(node.base + schema.size() * (is_fixed ? 0 : versions[node.base]++));
  }
  for (const Assignment& seen : wiring_.query.evidence) {
    if (seen.relation == Relation::equal) varies[seen.node] = false;
  }
  for (const Wiring::Node& node : wiring_.nodes)
    reads_varying_.push_back(
        std::ranges::any_of(node.inputs, [&](int input) -> bool { return varies[input]; }));
}

bool Rewiring::is_computed(int node) const {
  const Wiring::Node& own = wiring_.nodes[node];
  const bool draws_level =
      own.change.kind == Change::Kind::draw && base_.model.schema[own.base].is_discrete();
  return own.kind == Wiring::Node::Kind::coupled ||
         (own.kind == Wiring::Node::Kind::changed && !draws_level);
}

void Rewiring::gather_inputs(int node, std::span<const float> values,
                             std::vector<float>& rows) const {
  const Wiring::Node& own = wiring_.nodes[node];
  const std::size_t width = base_.model.schema.size();
  const std::size_t count = values.size() / wiring_.nodes.size();
  rows.resize(count * width);
  for (std::size_t r = 0; r < count; ++r) {
    for (std::size_t i = 0; i < own.inputs.size(); ++i)
      rows[r * width + own.kernel->reads[i]] = values[r * wiring_.nodes.size() + own.inputs[i]];
  }
}

std::vector<Conditional> Rewiring::conditionals(int node, std::span<const float> values) const {
  const Wiring::Node& own = wiring_.nodes[node];
  if (own.kernel) {
    // Only what the kernel reads is written, so the buffer needs no clearing between nodes.
    thread_local std::vector<float> rows;
    gather_inputs(node, values, rows);
    return KernelAverage(base_, reads_varying_[node]).conditionals(*own.kernel, rows);
  }
  const Variable& variable = base_.model.schema[own.base];
  std::vector<float> logits(variable.levels.size(), -1e30F);
  for (std::size_t k = 0; k < own.change.values.size(); ++k) {
    if (own.change.shares[k] > 0)
      logits[static_cast<std::size_t>(own.change.values[k])] =
          static_cast<float>(std::log(own.change.shares[k]));
  }
  if (variable.kind == NodeKind::binary) logits = {logits[1] - logits[0]};
  std::vector all(values.size() / wiring_.nodes.size(), Conditional(variable, logits));
  return all;
}

void Rewiring::compute(int node, std::span<float> values, std::span<const Random> noise) const {
  const Wiring::Node& own = wiring_.nodes[node];
  const std::size_t width = wiring_.nodes.size();
  std::vector<Conditional> before;
  std::vector<Conditional> after;
  if (own.kernel) {
    before = conditionals(own.source, values);
    after = conditionals(node, values);
  }
  for (std::size_t r = 0; r < noise.size(); ++r) {
    const std::span row = values.subspan(r * width, width);
    Random random = noise[r].at(stream_of(node));
    const auto value_of = [&](int n) { return row[n]; };
    if (!own.kernel) {
      row[node] = apply_change(own.change, base_.model.schema[own.base],
                               own.source < 0 ? 0 : row[own.source], random);
    } else if (std::ranges::equal(own.inputs, wiring_.nodes[own.source].inputs, {}, value_of,
                                  value_of)) {
      row[node] = row[own.source];
    } else {
      row[node] = before[r].counterfactual(row[own.source], after[r], random);
    }
  }
}

std::vector<float> Rewiring::typical_inputs(int node, std::span<const float> values) const {
  std::vector<float> rows;
  gather_inputs(node, values, rows);
  return KernelAverage(base_, /*vary=*/true)
      .typical_inputs(*wiring_.nodes[node].kernel, std::move(rows));
}

int Rewiring::cost() const {
  int most = 1;
  for (std::size_t n = 0; n < wiring_.nodes.size(); ++n) {
    if (const auto& kernel = wiring_.nodes[n].kernel)
      most = std::max(most, KernelAverage(base_, reads_varying_[n]).cost(*kernel));
  }
  return most;
}

std::vector<float> Rewiring::project(std::span<const float> values) const {
  std::vector<float> rows;
  rows.reserve(values.size() / wiring_.nodes.size() * wiring_.places.size());
  for (; !values.empty(); values = values.subspan(wiring_.nodes.size())) {
    for (const int place : wiring_.places) rows.push_back(place < 0 ? 0 : values[place]);
  }
  return rows;
}

Controller rewire(const Controller& controller, const Query& query, std::span<const int> wanted) {
  const Schema& schema = controller.model.schema;
  if (controller.model.is_soft()) {
    throw InputError(
        "the controller of --preset paper can only have nodes set to a value. Shifts, draws, "
        "--before and "
        "--keep need the default preset.");
  }
  Wiring wiring(schema, query, wanted);
  if (!wiring.obstacle.empty() && !query.allows_unidentified)
    refuse_unidentified(schema, query, wiring.obstacle);

  Controller rewired{controller.model, {}};
  Schema& versions = rewired.model.schema;
  versions.clear();
  for (const Wiring::Node& node : wiring.nodes) {
    Variable& version = versions.emplace_back(schema[node.base]);
    if (node.kind == Wiring::Node::Kind::changed) {
      Query alone{{}, {}, {node.change}};
      alone.changes.front().node = 0;
      version = schema_after({version}, alone).front();
    }
    std::set<int> parents(node.inputs.begin(), node.inputs.end());
    if (node.source >= 0) parents.insert(node.source);
    version.parents.assign(parents.begin(), parents.end());
    version.siblings = version.proxies = {};
  }
  rewired.rewiring = std::make_shared<const Rewiring>(controller, std::move(wiring));
  return rewired;
}

}  // namespace causalgan
