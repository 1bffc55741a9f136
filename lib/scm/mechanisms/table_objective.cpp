#include "causalgan/scm/mechanisms/table_objective.h"

#include <cmath>
#include <numeric>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/mechanisms/tile_mlp.h"

namespace causalgan {
namespace {

class TableReplica final : public Replica {
 public:
  TableReplica(const TableObjective& objective, const ReplicaState& state)
      : objective_(objective), weights_(state.weights.front().data_ptr<float>()) {
    for (const Mlp& mechanism : objective.model.mechanisms) mlps_.emplace_back(mechanism);
  }

  void add_real_term(const Slice& /*slice*/, const TermInputs& /*inputs*/,
                     Sums& /*sums*/) override {
    throw std::logic_error("fitting counts reads no real row");
  }

  // The tower that has the batch's first row does all of the work.
  void add_generated_term(const Slice& slice, const TermInputs& /*inputs*/, Sums& sums) override {
    for (int n = 0; n < objective_.model.nodes() && slice.first == 0; ++n) {
      const std::span<const float> counts = objective_.families[n];
      if (counts.empty()) continue;
      const std::int64_t combinations = std::ssize(counts) / std::ssize(schema()[n].levels);
      const double total = std::reduce(counts.begin(), counts.end(), 0.0);
      for (std::int64_t first = 0; first < combinations; first += kTile) {
        add_tile(n, first, static_cast<int>(std::min<std::int64_t>(kTile, combinations - first)),
                 total, sums);
      }
    }
  }

 private:
  const Schema& schema() const { return objective_.model.schema; }

  void encode_parents(int node, std::int64_t first, int rows) {
    const std::vector<int>& parents = schema()[node].parents;
    for (int r = 0; r < rows; ++r) {
      int line = objective_.model.mechanisms[node].front().inputs;
      std::int64_t rest = first + r;
      for (std::size_t i = parents.size(); i-- > 0;) {
        const Variable& parent = schema()[parents[i]];
        line -= parent.features();
        parent.encode(static_cast<float>(rest % std::ssize(parent.levels)),
                      mlps_[node].input()[line] + r, kTile);
        rest /= std::ssize(parent.levels);
      }
    }
  }

  void add_tile(int node, std::int64_t first, int rows, double total, Sums& sums) {
    const std::size_t levels = schema()[node].levels.size();
    if (levels == 1) return;
    TileMlp& mlp = mlps_[node];
    encode_parents(node, first, rows);
    mlp.forward(weights_, rows);
    std::vector<double> logits(mlp.output().count());
    std::vector<double> gradient(logits.size());
    for (int r = 0; r < rows; ++r) {
      const auto counts =
          std::span(objective_.families[node]).subspan((first + r) * levels, levels);
      const double count = std::reduce(counts.begin(), counts.end(), 0.0);
      for (int k = 0; k < std::ssize(logits); ++k) logits[k] = mlp.output()[k][r];
      // The gradient for level 0 gives the probabilities, from which that of the counts follows.
      const double log_first = level_log_probability(logits, 0, gradient.data());
      const bool is_binary = logits.size() == 1;
      double fit = 0;
      for (int k = 0; k < std::ssize(logits); ++k) {
        const double probability = (k == 0 && !is_binary ? 1 : 0) - gradient[k];
        const double share = counts[is_binary ? 1 : k] / count;
        mlp.output_gradient()[k][r] =
            static_cast<float>((probability - share) * std::sqrt(count / total));
        fit += share * (logits[k] - (is_binary ? 0 : logits[0]));
      }
      floats_of(sums.scalars)[0] -= static_cast<float>((log_first + fit) * count / total);
    }
    mlp.backward(weights_, rows);
    mlp.add_gradient(sums.gradients.front().data_ptr<float>(), rows);
  }

  const TableObjective& objective_;
  const float* weights_;
  std::vector<TileMlp> mlps_;
};

}  // namespace

TableObjective::TableObjective(ScmModel model, CountTables families, std::uint64_t seed)
    : model(std::move(model)), families(std::move(families)) {
  groups.emplace_back("controller", this->model.layout, AdamOptions{.rate = 0.01, .beta2 = 0.99},
                      Random(seed, Purpose::initial_weights, 0, 0).at(0), at::kCPU);
  phases.push_back({.groups = {0}, .has_real_term = false});
  private_scalar_names = scalar_names = {"tables"};
}

std::unique_ptr<Replica> TableObjective::make_replica(const ReplicaState& state) const {
  return std::make_unique<TableReplica>(*this, state);
}

}  // namespace causalgan
