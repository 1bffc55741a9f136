#include "causalgan/engine/towers/shared_update.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <atomic>

#include "causalgan/engine/nn/tensors.h"

namespace causalgan {

SharedUpdate::SharedUpdate(std::span<ParameterGroup> groups, Ranks ranks)
    : groups_(groups), ranks_(std::move(ranks)) {
  for (std::size_t g = 0; g < groups.size(); ++g) {
    for (const Piece& piece : groups[g].pieces) jobs_.push_back({g, piece});
  }
  std::vector<Job*> dearest_first;
  for (Job& job : jobs_) dearest_first.push_back(&job);
  std::ranges::stable_sort(dearest_first, std::greater(), [](Job* job) { return job->piece.cost; });

  // Hidden sums are sent whole to every rank.
  const bool has_owners = ranks_.count > 1 && !ranks_.hides_sums;
  constexpr std::int64_t kFewestWeights = 1024;  // Fewer are not worth a message of their own.
  std::vector<std::int64_t> loads(ranks_.count);
  for (Job* job : dearest_first) {
    if (!has_owners || !groups[job->group].eigenbases) continue;
    if (job->piece.size < kFewestWeights && job->piece.offset > 0) continue;
    const auto lightest = std::ranges::min_element(loads);
    *lightest += job->piece.cost;
    job->owner = static_cast<int>(lightest - loads.begin());
  }
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (jobs_[i].owner == Owned::kEveryRank && jobs_[i].piece.offset > 0)
      jobs_[i].owner = jobs_[i - 1].owner;
  }
  for (const Job* job : dearest_first) {
    if (is_own(*job)) own_jobs_.push_back(*job);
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
    const std::span<float> values = floats_of(flat).subspan(job.piece.offset, job.piece.size);
    if (job.piece.offset > 0 && parts.back().owner == job.owner) {
      parts.back().values = {parts.back().values.data(), values.data() + values.size()};
    } else {
      parts.push_back({values, job.owner});
    }
  }
}

std::vector<Owned> SharedUpdate::needs(const Sums& sums) const {
  if (std::ranges::all_of(jobs_, [](const Job& job) { return job.owner == Owned::kEveryRank; }))
    return {};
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
    in_parallel(at::get_num_threads(), [&](std::int64_t /*begin*/, std::int64_t /*end*/) {
      for (std::size_t i = taken++; i < own_jobs_.size(); i = taken++) {
        const Job& job = own_jobs_[i];
        if (is_due(job))
          groups_[job.group].step_piece(job.piece, sums.gradients[job.group], rate_factor);
      }
    });
  });
  if (ranks_.count == 1) return;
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
