#include "causalgan/engine/towers/tower.h"

#include <ATen/ops/zeros.h>

namespace causalgan {
namespace {

template <typename Change>
Inputs map_inputs(Inputs inputs, const Change& change) {
  for (at::Tensor& tensor : inputs.real) tensor = change(tensor);
  for (at::Tensor& tensor : inputs.generated) tensor = change(tensor);
  return inputs;
}

Inputs upload(const Inputs& host, c10::Device device) {
  return map_inputs(host, [&](const at::Tensor& tensor) {
    return tensor.to(device, tensor.scalar_type(), /*non_blocking=*/true);
  });
}

void overwrite(const TermInputs& target, const TermInputs& host) {
  for (std::size_t i = 0; i < host.size(); ++i) target[i].copy_(host[i], /*non_blocking=*/true);
}

/// Narrows `inputs`, which hold the rows of `whole`, to the rows of `part`.
TermInputs rows_of(const TermInputs& inputs, const Slice& whole, const Slice& part) {
  if (part.count == whole.count) return inputs;
  TermInputs rows = inputs;
  for (at::Tensor& tensor : rows) tensor = tensor.narrow(0, part.first - whole.first, part.count);
  return rows;
}

}  // namespace

Tower::Tower(const Objective& objective, const ReplicaState& state, const Placement& placement,
             bool is_private)
    : stream_(state.weights.front().device()),
      microbatches_(placement.microbatches),
      shared_weights_(state.rounded.empty() ? state.weights : state.rounded),
      recorder_(placement.make_recorder ? placement.make_recorder() : nullptr),
      prefetcher_([this](const Batch& batch) {
        return map_inputs(replica_->load(batch),
                          [&](const at::Tensor& tensor) { return stream_.pinned(tensor); });
      }) {
  std::vector<std::int64_t> starts = {0};
  for (const at::Tensor& weights : shared_weights_) {
    const bool rounds = placement.precision == Precision::bf16;
    weights_.push_back(rounds ? weights.to(at::kBFloat16) : weights);
    starts.push_back(starts.back() + ParameterLayout::aligned(weights.numel()));
  }
  buffer_ = at::zeros({starts.back() + std::ssize(objective.scalar_names)},
                      state.weights.front().options());
  for (std::size_t g = 0; g < weights_.size(); ++g)
    sums_.gradients.push_back(buffer_.narrow(0, starts[g], weights_[g].numel()));
  sums_.scalars = buffer_.slice(0, starts.back());
  if (is_private) {
    for (const Phase& phase : objective.phases) clipped_sums_.emplace_back(phase, sums_);
  }
  replica_ = objective.make_replica({weights_, state.adaptive_state, state.resident});
}

void Tower::compute(const Batch& batch, const Inputs& inputs) {
  for (std::size_t g = 0; g < weights_.size(); ++g) {
    if (!weights_[g].is_same(shared_weights_[g])) weights_[g].copy_(shared_weights_[g]);
  }
  last_work_ = nullptr;
  buffer_.zero_();
  const bool clips = !clipped_sums_.empty();
  const auto parts_for = [&](std::int64_t rows) {
    return std::max<std::int64_t>(microbatches_, (rows - 1) / replica_->most_rows(clips) + 1);
  };
  const std::int64_t rows = std::max(batch.real.count, batch.generated.count);
  const std::int64_t parts = parts_for(rows);
  // The number of real rows in a private batch is secret. If it decided where the generated rows
  // are cut, it would show in the rounding of their sums, which get no noise.
  const std::int64_t generated_parts = clips ? parts_for(batch.generated.count) : parts;
  for (std::int64_t i = 0; i < std::min(parts, rows); ++i) {
    Batch part = {batch.real.part(i, parts),
                  batch.generated.part(std::min(i, generated_parts), generated_parts)};
    Inputs own = {rows_of(inputs.real, batch.real, part.real),
                  rows_of(inputs.generated, batch.generated, part.generated)};
    if (clips && part.real.count > 0) {
      replica_->add_clipped_term(part.real, own.real, clipped_sums_[part.real.phase]);
      part.real = part.real.cut(0, 0);
      own.real.clear();
    }
    sums_.last_work = holds_back_ && i + 1 == std::min(parts, rows) ? &last_work_ : nullptr;
    replica_->add_terms(part, own, sums_);
  }
}

void Tower::sum_rows(const StepShape& shape, const Batch& now, const Batch& next) {
  if (!replica_->is_staged()) return compute(now, {});

  // `host` may be freed while its upload is still queued, because LibTorch reuses pinned memory
  // only once the copy from it is done.
  const Inputs host = prefetcher_.advance(now, next);
  const auto guard = stream_.enter();
  const auto found = recordings_.find(shape);
  if (found == recordings_.end()) return compute(now, upload(host, stream_.device()));

  const auto& [inputs, replay, replay_last] = found->second;
  overwrite(inputs.real, host.real);
  overwrite(inputs.generated, host.generated);
  last_work_ = nullptr;
  replay();
  if (replay_last) last_work_ = replay_last;
  ++replays_;
}

void Tower::finish_rows() {
  const auto guard = stream_.enter();
  if (last_work_) std::exchange(last_work_, nullptr)();
}

void Tower::record(const StepShape& shape, const Batch& now) {
  if (!replica_->is_staged()) return;
  const auto guard = stream_.enter();
  const Inputs inputs = upload(replica_->load(now), stream_.device());
  Batch batch = now;
  // The recording outlives this step's list of rows, so it must not point to that list.
  batch.real.rows = {};
  Work replay = recorder_([this, batch, inputs] { compute(batch, inputs); });
  // The second recording reads what the first leaves in their shared memory pool.
  Work replay_last = last_work_ ? recorder_(std::exchange(last_work_, nullptr)) : nullptr;
  recordings_[shape] = {inputs, std::move(replay), std::move(replay_last)};
}

void Tower::add(const Tower& other, std::int64_t first, std::int64_t end) const {
  stream_.follow(other.stream_);
  const auto guard = stream_.enter();
  // A slice allocates, which the SCM's step otherwise never does.
  const auto part = [&](const at::Tensor& all) {
    return end - first == all.numel() ? all : all.slice(0, first, end);
  };
  part(buffer_).add_(part(other.buffer_));
}

}  // namespace causalgan
