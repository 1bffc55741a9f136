#include "causalgan/engine/towers/towers.h"

#include <ATen/Parallel.h>
#include <ATen/ops/zeros_like.h>

#include <atomic>
#include <mutex>
#include <ranges>

#include "causalgan/causalgan.h"
#include "causalgan/core/waiting.h"
#include "causalgan/engine/backend/cpu/work_stealing.h"
#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/engine/backend/torch_settings.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/towers/faults.h"

namespace causalgan {

Towers::Towers(Objective& objective, BatchPlan plan, Placement placement) try
    : torch_settings_(restore_torch_settings_later()),
      objective_(objective),
      plan_(std::move(plan)),
      placement_(std::move(placement)),
      team_(placement_.towers) {
  // Each thread adopts the process's thread count when it first asks for it.
  at::set_num_threads(placement_.threads_per_tower());
  const std::size_t device_states =
      std::min<std::size_t>(placement_.devices.size(), placement_.towers);
  team_.run([&](int member) {
    at::get_num_threads();
    make_current(placement_.devices[member % device_states]);
  });
  kernels::allow_fused(placement_.fuses);
  if (!placement_.on_cpu()) {
    for (std::size_t i = 0; i < device_states; ++i) prepare_gpu(placement_.devices[i]);
    allow_tf32(placement_.precision != Precision::fp32);
    // A private batch has another size at each step, and cuDNN would time each size anew.
    choose_convolutions(placement_.deterministic, /*timed=*/plan_.privacy() == nullptr);
  }

  if (plan_.privacy() != nullptr) placement_.make_recorder = nullptr;  // the batch size varies

  placement_.ranks.hides_sums = plan_.privacy() != nullptr;  // They have no noise yet.
  first_tower_ = placement_.ranks.enumerate(placement_.towers);

  overlaps_ = (device_states > 1 || placement_.ranks.count > 1) &&
              std::ranges::all_of(objective.phases, &Phase::ends_with_first_group);
  std::vector<Summand> summands;
  for (std::size_t i = 0; std::cmp_less(i, placement_.towers); ++i) {
    if (i < device_states) {
      device_states_.emplace_back(objective, placement_.devices[i], i == 0, placement_.resident,
                                  placement_.precision == Precision::bf16 && !placement_.on_cpu());
    }
    Tower& tower = towers_.emplace_back(objective, device_states_[i % device_states].state(),
                                        placement_, plan_.privacy() != nullptr);
    if (overlaps_) tower.hold_back_last_work();
    if (i < device_states) summands.push_back({tower.buffer(), tower.stream()});
  }
  step_scalars_ = at::zeros_like(towers_.front().sums().scalars);
  host_scalars_ = step_scalars_.cpu();
  // The towers' streams do not wait for the one in which all this was set up.
  for (const Summand& summand : summands) finish_default_stream(summand.stream.device());
  if (!placement_.ranks.any(!placement_.on_cpu() || device_states > 1))
    shared_update_.emplace(objective.groups, placement_.ranks);
  reducer_ = shared_update_ ? make_host_reducer(std::move(summands), placement_.ranks,
                                                shared_update_->needs(towers_.front().sums()))
                            : make_reducer(std::move(summands), placement_.ranks);
} catch (const c10::OutOfMemoryError& error) {
  throw RunError(
      "out of memory for the weights alone. Try fewer --towers or a smaller --width.\n  {}",
      brief_message(error));
}

Towers::~Towers() {
  try {
    wait_for(mark_streams());        // queued work still uses the memory that is about to be freed
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a failed device does no more
  }
}

Batch Towers::batch(std::int64_t step, std::size_t phase, RealBatch& store) const {
  const Phase& terms = objective_.phases[phase];
  const DpSgd* privacy = plan_.privacy();
  const float clip = privacy != nullptr ? ClippedSums::gradient_norm(terms, *privacy) : 0;
  const auto whole = [&](std::int64_t count, std::int64_t divisor) {
    return Slice{plan_.seed(), step, phase, 0, count, {}, 1 / static_cast<float>(divisor), clip};
  };
  Batch batch = {whole(0, 1), whole(terms.has_generated_term ? plan_.generated_rows() : 0,
                                    plan_.generated_rows())};
  if (!terms.has_real_term) return batch;
  if (const std::int64_t number = objective_.real_batch(step, phase); store.number != number)
    plan_.draw(number, store);
  batch.real = whole(std::ssize(store.rows), plan_.divisor(store));
  batch.real.rows = store.rows;
  batch.real.keys = store.keys;
  return batch;
}

Batch Towers::batch_after(std::int64_t step, std::size_t phase, RealBatch& store) const {
  do {
    phase = (phase + 1) % objective_.phases.size();
    if (phase == 0) ++step;
  } while (!objective_.runs(step, phase));
  return batch(step, phase, store);
}

Batch Towers::part(const Batch& whole, int tower) const {
  return whole.part(first_tower_.index + tower, first_tower_.count);
}

void Towers::record(const StepShape& shape, const Batch& now) {
  std::mutex turn;
  team_.run([&](int i) {
    const std::scoped_lock lock(turn);
    try {
      towers_[i].record(shape, part(now, i));
      if (i >= std::ssize(device_states_)) return;
      const auto guard = towers_[i].stream().enter();
      for (ParameterGroup& group : device_states_[i].groups()) {
        if (group.products) group.products->record(placement_.make_recorder());
      }
    } catch (const std::exception& error) {
      recording_plan_.give_up(brief_message(error));
    }
  });
}

// Each device adds the same noise to its own copy of the total.
void Towers::queue_noise(const Slice& real) {
  const DpSgd* privacy = plan_.privacy();
  if (privacy == nullptr || privacy->noise == 0 || !objective_.phases[real.phase].has_real_term)
    return;
  // A copy from memory that is not pinned would make the host wait for the sum, for ever if that
  // has failed.
  const at::Tensor normal = towers_.front().stream().pinned(
      towers_.front().clipped_sums(real.phase).draw_noise(privacy->key, now_.number, team_));
  for (std::size_t i = 0; i < device_states_.size(); ++i) {
    const auto guard = towers_[i].stream().enter();
    towers_[i].clipped_sums(real.phase).add_noise(normal, *privacy, real.weight);
  }
}

bool Towers::shares_updates() const {
  constexpr std::int64_t kFewestWeights = 100'000;  // fewer take less time than waking the threads
  return shared_update_ && towers_.front().buffer().numel() >= kFewestWeights;
}

// Always in the same order, so that a run can be repeated bit for bit.
void Towers::add_up_towers(std::int64_t first, std::int64_t end) {
  const std::size_t device_states = device_states_.size();
  if (!shares_updates()) {
    for (std::size_t i = device_states; i < towers_.size(); ++i)
      towers_[i % device_states].add(towers_[i], first, end);
    return;
  }
  team_.run([&](int member) {
    const auto own_part = [&](const Tower& tower) {
      return part_of(tower.buffer().slice(0, first, end), member, team_.size());
    };
    const std::span<float> total = own_part(towers_.front());
    for (const Tower& tower : towers_ | std::views::drop(1))
      std::ranges::transform(total, own_part(tower), total.begin(), std::plus());
  });
}

// Each thread reads the part that it has just added up, which is still in its core's cache.
bool Towers::has_finite_sums() {
  const at::Tensor& total = towers_.front().buffer();
  if (!shares_updates()) return all_finite(floats_of(total));
  std::atomic<bool> is_finite = true;
  team_.run([&](int member) {
    if (!all_finite(part_of(total, member, team_.size()))) is_finite = false;
  });
  return is_finite;
}

void Towers::run_towers(c10::function_ref<void(int)> job) {
  WorkStealing help(team_.size());
  const bool helps = shares_updates() && placement_.threads == placement_.towers;
  team_.run([&](int i) { helps ? help.run([&] { job(i); }) : job(i); });
}

void Towers::step_groups(std::size_t device_state, const Phase& phase, double rate_factor) {
  const Sums& sums = towers_[device_state].sums();
  if (!shared_update_) {
    for (const std::size_t g : phase.groups)
      device_states_[device_state].groups()[g].step(sums.gradients[g], rate_factor);
    return;
  }
  shared_update_->step(phase, sums, rate_factor, [&](c10::function_ref<void()> job) {
    if (!shares_updates()) return job();
    run_towers([&](int /*tower*/) {
      in_parallel(placement_.threads_per_tower(),
                  [&](std::int64_t /*begin*/, std::int64_t /*end*/) { job(); });
    });
  });
}

void Towers::queue_sums(std::int64_t step, std::size_t phase) try {
  if (std::exchange(step_, step) != step || phase == 0) real_rows_ = 0;
  std::swap(now_, next_);
  const Batch now = batch(step, phase, now_);
  const Batch next = batch_after(step, phase, next_);
  if (plan_.privacy() == nullptr) real_rows_ += now.real.count;
  const StepShape shape{phase, objective_.variant(step), now.real.count};
  if (placement_.make_recorder && recording_plan_.is_due(shape)) record(shape, now);

  const std::size_t device_states = device_states_.size();
  for (std::size_t i = 0; i < device_states && !placement_.on_cpu(); ++i) {
    const auto guard = towers_[i].stream().enter();
    for (ParameterGroup& group : device_states_[i].groups()) group.round_weights();
  }
  // A device's leader has read the others' last sums, and has updated the weights.
  for (std::size_t i = device_states; i < towers_.size(); ++i) {
    towers_[i].stream().follow(towers_[i % device_states].stream());
  }
  run_towers([&](int i) { towers_[i].sum_rows(shape, part(now, i), part(next, i)); });
  std::int64_t unsent = towers_.front().buffer().numel();
  if (overlaps_) {
    const std::int64_t first_group = towers_.front().sums().gradients.front().numel();
    add_up_towers(first_group, std::exchange(unsent, first_group));
    reducer_->start(first_group);
    run_towers([&](int i) { towers_[i].finish_rows(); });
  }
  add_up_towers(0, unsent);
  reducer_->sum();
  queue_noise(now.real);
} catch (...) {
  rethrow_with_remedy(placement_.microbatches);
}

void Towers::queue_update(std::size_t phase, bool is_first, double rate_factor) {
  const auto update = [&](int i) {
    if (i >= std::ssize(device_states_)) return;
    const Tower& leader = towers_[i];
    const auto guard = leader.stream().enter();
    step_groups(i, objective_.phases[phase], rate_factor);
    leader.replica().adapt(phase, leader.sums().scalars);
    if (i > 0) return;
    if (is_first) step_scalars_.zero_();
    step_scalars_.add_(leader.sums().scalars);
  };
  if (device_states_.size() == 1) return update(0);  // without waking the other threads
  team_.run(update);
}

std::vector<c10::Event> Towers::mark_streams() const {
  std::vector<c10::Event> events;
  if (placement_.on_cpu()) return events;
  for (const Tower& tower : towers_) events.push_back(tower.stream().mark());
  return events;
}

// A blocking wait would never return from a sum that has failed.
void Towers::wait_for(const std::vector<c10::Event>& events) const {
  wait_until([&] {
    reducer_->check();
    return std::ranges::all_of(events, &c10::Event::query);
  });
}

void Towers::run_step(std::int64_t step, std::int64_t steps, double cooling) {
  bool is_first = true;
  for (std::size_t p = 0; p < objective_.phases.size(); ++p) {
    if (!objective_.runs(step, p)) continue;
    queue_sums(step, p);
    if (placement_.on_cpu() && !has_finite_sums()) {
      const Sums& sums = towers_.front().sums();
      require_finite_losses(objective_, floats_of(sums.scalars), step);
      require_finite_gradients(objective_, objective_.phases[p], sums, step);
    }
    queue_update(p, std::exchange(is_first, false), cooling * objective_.rate_factor(step, steps));
  }
  // The devices have this step to work on while the host waits for the one before. That bounds
  // the pinned memory in use, and keeps the host's clock true.
  wait_for(std::exchange(last_step_, mark_streams()));
}

const Sums& Towers::reduce(std::int64_t step, std::size_t phase) {
  queue_sums(step, phase);
  wait_for(mark_streams());
  if (shared_update_) placement_.ranks.broadcast(shared_update_->needs(towers_.front().sums()));
  return towers_.front().sums();
}

void Towers::settle() {
  if (placement_.on_cpu()) return;
  wait_for(mark_streams());
  host_scalars_.copy_(step_scalars_);
  require_finite_losses(objective_, floats_of(host_scalars_), step_);
}

void Towers::require_sound() {
  settle();
  // What is not finite stays so, which finds a fault in any of the steps that nobody waited for.
  require_finite_weights(objective_, step_);
  const Ranks& ranks = placement_.ranks;
  if (device_states_.size() == 1 && ranks.count == 1) return;
  if (shared_update_) shared_update_->gather_state();

  const DeviceState& own = device_states_.front();
  const std::string hash = ranks.count > 1 ? own.hash() : "";
  const bool differs =
      ranks.broadcast(hash) != hash ||
      !std::ranges::all_of(device_states_ | std::views::drop(1),
                           [&](const auto& other) { return other.agrees_with(own); });
  const std::vector<int> verdicts = ranks.gather(differs ? 1 : 0);
  if (const auto first = std::ranges::find(verdicts, 1); first != verdicts.end()) {
    throw RunError(
        "at step {}, the weights on a device of rank {} differ from the first device's, so they "
        "were not saved. Check the hardware with causalgan doctor, use one build and one kind of "
        "GPU throughout, and continue with --resume.",
        step_, first - verdicts.begin());
  }
}

double Towers::seconds_waited_for_data() const {
  return std::ranges::max(towers_ | std::views::transform(&Tower::seconds_waited_for_data));
}

std::span<const float> Towers::scalars() {
  settle();
  return floats_of(host_scalars_);
}

}  // namespace causalgan
