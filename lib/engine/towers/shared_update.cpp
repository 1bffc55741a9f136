#include "causalgan/engine/towers/shared_update.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "causalgan/engine/nn/tensors.h"

namespace causalgan {

SharedUpdate::SharedUpdate(std::span<ParameterGroup> groups, Ranks ranks)
    : groups_(groups), ranks_(std::move(ranks)) {
  for (std::size_t g = 0; g < groups.size(); ++g) {
    for (const Piece& piece : groups[g].pieces) jobs_.push_back({g, piece});
  }
  dearest_first_.resize(jobs_.size());
  std::iota(dearest_first_.begin(), dearest_first_.end(), 0);
  std::ranges::stable_sort(dearest_first_, std::greater(),
                           [&](std::size_t j) { return jobs_[j].piece.cost; });
  // Hidden sums reach every rank whole, and the weights would not travel under the key.
  if (ranks_.count > 1 && !ranks_.hides_sums) choose_owners();
}

void SharedUpdate::choose_owners() {
  // A small piece is not worth a message of its own, so it goes with the one before it.
  const auto follows = [](const Job& job) { return job.piece.size < 1024 && job.piece.offset > 0; };
  std::vector<std::int64_t> loads(ranks_.count);
  for (const std::size_t j : dearest_first_) {
    if (!groups_[jobs_[j].group].eigenbases || follows(jobs_[j])) continue;
    const auto lightest = std::ranges::min_element(loads);
    *lightest += jobs_[j].piece.cost;
    jobs_[j].owner = static_cast<int>(lightest - loads.begin());
    has_owners_ = true;
  }
  for (std::size_t j = 1; j < jobs_.size(); ++j) {
    if (follows(jobs_[j])) jobs_[j].owner = jobs_[j - 1].owner;
  }
}

bool SharedUpdate::is_own(const Job& job) const {
  return job.owner == Owned::kEveryRank || job.owner == ranks_.index;
}

// Neighbours with the same owner become one part, together with the gap that aligns the second.
void SharedUpdate::add_parts(std::size_t group, const at::Tensor& flat,
                             std::vector<Owned>& parts) const {
  for (const Job& job : jobs_) {
    if (job.group != group) continue;
    const std::span<float> values = floats_in(flat, job.piece);
    if (job.piece.offset > 0 && parts.back().owner == job.owner) {
      parts.back().values = {parts.back().values.data(), values.data() + values.size()};
    } else {
      parts.push_back({values, job.owner});
    }
  }
}

std::vector<Owned> SharedUpdate::needs(const Sums& sums) const {
  if (!has_owners_) return {};
  std::vector<Owned> parts;
  for (std::size_t g = 0; g < groups_.size(); ++g) add_parts(g, sums.gradients[g], parts);
  parts.push_back({floats_of(sums.scalars)});
  return parts;
}

void SharedUpdate::step(const Phase& phase, const Sums& sums, double rate_factor,
                        Threads threads) const {
  const auto is_due = [&](const Job& job) {
    return std::ranges::count(phase.groups, job.group) > 0;
  };
  for (const std::size_t g : phase.groups) ++groups_[g].updates;
  // Each thread takes the dearest piece that is left, so that they finish at about the same time.
  std::atomic<std::size_t> taken = 0;
  threads([&] {
    for (std::size_t i = taken++; i < jobs_.size(); i = taken++) {
      const Job& job = jobs_[dearest_first_[i]];
      if (is_due(job) && is_own(job))
        groups_[job.group].step_piece(job.piece, sums.gradients[job.group], rate_factor);
    }
  });
  if (!has_owners_) return;
  std::vector<Owned> weights;
  for (const std::size_t g : phase.groups) add_parts(g, groups_[g].weights, weights);
  ranks_.broadcast(weights);
  for (const Job& job : jobs_) {
    if (is_due(job) && !is_own(job)) groups_[job.group].update_ema(job.piece);
  }
}

void SharedUpdate::gather_state() const {
  std::vector<Owned> state;
  for (const Job& job : jobs_) {
    for (const std::span<float> values : groups_[job.group].optimiser_state(job.piece))
      state.push_back({values, job.owner});
  }
  ranks_.broadcast(state);
}

}  // namespace causalgan
