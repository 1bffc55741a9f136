#include "causalgan/scm/regression/imputer.h"

#include <cmath>

namespace causalgan {
namespace {

std::vector<double> log_probabilities(const Scm& scm, int node, std::span<const float> values) {
  const Variable& variable = scm.model.schema[node];
  const MixtureForm form = (*scm.regressions)[node].form;
  const Mixture mixture(variable, form);
  const std::size_t size = head_size(variable, form);
  const std::vector<double> heads = regression_heads(scm, node, values);
  std::vector<double> logs(heads.size() / size);
  for (std::size_t r = 0; r < logs.size(); ++r) {
    const float value = values[r * scm.model.nodes() + node];
    logs[r] = variable.is_discrete()
                  ? level_log_probability({&heads[r * size], size}, value)
                  : mixture.log_probability(&heads[r * size], mixture.locate(value));
  }
  return logs;
}

}  // namespace

Imputer::Imputer(const Labels& data, std::uint64_t seed)
    : data_(data), seed_(seed), values_(data.values) {
  std::vector<int> incomplete;
  for (const int n : all_nodes(data.schema)) {
    std::vector<float> present;
    for (std::int64_t r = 0; r < data.rows(); ++r) {
      if (!is_missing(r, n)) present.push_back(data.row(r)[n]);
    }
    if (std::ssize(present) == data.rows()) continue;
    incomplete.push_back(n);
    Random random(seed, Purpose::missing_values, 0, n);
    for (std::int64_t r = 0; r < data.rows(); ++r) {
      if (is_missing(r, n))
        values_[r * data.schema.size() + n] = present[random.bits() % present.size()];
    }
  }
  blocks_.assign(2, block_of(incomplete));
  for (const int n : incomplete) blocks_.push_back(block_of({n}));
}

Imputer::Block Imputer::block_of(std::vector<int> nodes) const {
  Block block{std::move(nodes), {}, {}};
  for (const int n : all_nodes(data_.schema)) {
    if (std::ranges::find_first_of(data_.schema[n].parents, block.nodes) !=
        data_.schema[n].parents.end())
      block.children.push_back(n);
  }
  for (std::int64_t r = 0; r < data_.rows(); ++r) {
    if (std::ranges::any_of(block.nodes, [&](int n) { return is_missing(r, n); }))
      block.rows.push_back(r);
  }
  return block;
}

void Imputer::sweep(const Scm& scm, std::int64_t round) {
  for (std::size_t b = 0; b < blocks_.size(); ++b)
    propose(scm, blocks_[b], Random(seed_, Purpose::missing_values, 1 + round, b));
}

// Each value is proposed by its own mechanism. The mechanisms of the proposed values then cancel in
// the ratio, which leaves those of the children that were not drawn anew.
void Imputer::propose(const Scm& scm, const Block& block, const Random& random) {
  const std::size_t nodes = data_.schema.size();
  std::vector<float> before;
  std::vector<Random> noise;
  for (const std::int64_t row : block.rows) {
    before.insert(before.end(), &values_[row * nodes], &values_[row * nodes] + nodes);
    noise.push_back(random.at(row));
  }
  std::vector<float> after = before;
  for (const int n : block.nodes) {
    draw_from_regression(scm, n, after, noise);
    for (std::size_t r = 0; r < noise.size(); ++r) {
      if (!is_missing(block.rows[r], n)) after[r * nodes + n] = before[r * nodes + n];
    }
  }
  std::vector<double> log_ratios(noise.size());
  for (const int child : block.children) {
    const bool is_proposed = std::ranges::count(block.nodes, child) > 0;
    const std::vector<double> old_logs = log_probabilities(scm, child, before);
    const std::vector<double> new_logs = log_probabilities(scm, child, after);
    for (std::size_t r = 0; r < noise.size(); ++r) {
      if (!is_proposed || !is_missing(block.rows[r], child))
        log_ratios[r] += new_logs[r] - old_logs[r];
    }
  }
  for (std::size_t r = 0; r < noise.size(); ++r) {
    if (std::log(noise[r].fine_uniform()) < log_ratios[r])
      std::copy_n(&after[r * nodes], nodes, &values_[block.rows[r] * nodes]);
  }
}

}  // namespace causalgan
