#include "causalgan/engine/backend/reducer.h"

#include <set>

#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/backend/gpu.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

bool is_alone(const std::vector<Summand>& summands, const Ranks& ranks) {
  return summands.size() == 1 && ranks.count == 1;
}

/// Whether two ranks on one machine see different GPUs.
bool hides_gpus_of_neighbours(const Ranks& ranks) {
  std::string visible;
  for (int i = 0; i < gpu::count(); ++i) visible += gpu::describe(gpu::device(i)).uuid;
  const int alike = ranks.share(visible).count;
  return ranks.any(alike != ranks.share("").count);
}

class HostReducer final : public Reducer {
 public:
  HostReducer(std::vector<Summand> summands, Ranks ranks, std::vector<Owned> needs)
      : summands_(std::move(summands)), ranks_(std::move(ranks)), needs_(std::move(needs)) {}

  void start(std::int64_t first) override {
    const at::Tensor& buffer = summands_.front().buffer;
    // Fetching a GPU's sums would make the host wait, and so stop the work that should overlap.
    if (summands_.size() > 1 || !buffer.is_cpu()) return;
    const std::span<float> all = floats_of(buffer);
    unsent_ = all.first(first);
    started_ = ranks_.start_sum(parts_in(all.subspan(first)));
  }

  void sum() override {
    if (is_alone(summands_, ranks_)) return;
    if (started_) {
      std::exchange(started_, nullptr)();
      return ranks_.sum(parts_in(unsent_));
    }
    at::Tensor total;  // on the CPU, this aliases the first buffer
    for (const auto& [buffer, stream] : summands_) {
      const auto guard = stream.enter();
      total = total.defined() ? total.add_(buffer.cpu()) : buffer.cpu();
    }
    ranks_.sum(parts_in(floats_of(total)));
    for (const auto& [buffer, stream] : summands_) {
      const auto guard = stream.enter();
      if (!buffer.is_same(total)) buffer.copy_(total);
    }
  }

 private:
  std::vector<Owned> parts_in(std::span<float> range) const {
    if (needs_.empty()) return {Owned{range}};
    std::vector<Owned> parts = needs_;
    std::erase_if(parts, [&](const Owned& part) {
      return part.values.data() < range.data() || part.values.data() >= range.data() + range.size();
    });
    return parts;
  }

  std::vector<Summand> summands_;
  Ranks ranks_;
  std::vector<Owned> needs_;
  std::function<void()> started_;  // waits for the part that `start` sent
  std::span<float> unsent_;
};

}  // namespace

std::unique_ptr<Reducer> make_host_reducer(std::vector<Summand> summands, const Ranks& ranks,
                                           std::vector<Owned> needs) {
  return std::make_unique<HostReducer>(std::move(summands), ranks, std::move(needs));
}

bool are_distinct_gpus(const std::vector<c10::Device>& devices, const Ranks& ranks) {
  if (ranks.any(devices.front().is_cpu())) return false;
  std::string own;
  for (const c10::Device device : devices) own += gpu::describe(device).uuid + ' ';
  std::set<std::string> seen;
  for (const std::string& list : ranks.gather(own)) {
    for (const std::string& uuid : split(trim(list), ' ')) {
      if (!seen.insert(uuid).second) return false;
    }
  }
  return true;
}

std::unique_ptr<Reducer> make_reducer(std::vector<Summand> summands, const Ranks& ranks) {
  if (!is_alone(summands, ranks) && (!ranks.hides_sums || ranks.count == 1)) {
    std::vector<c10::Device> devices;
    devices.reserve(summands.size());
    for (const Summand& summand : summands) devices.push_back(summand.stream.device());
    const bool are_distinct = are_distinct_gpus(devices, ranks);
    if (are_distinct && !hides_gpus_of_neighbours(ranks))
      return gpu::make_nccl_reducer(summands, ranks);
    if (ranks.leads() && are_distinct) {
      log_warning(
          "the ranks on a machine cannot see each other's GPUs, as with Slurm's --gpus-per-task. "
          "NCCL can fail then, so sums take the slower way through MPI. Ask for --gpus-per-node "
          "instead, and the ranks will divide those GPUs.");
    } else if (ranks.leads() && !summands.front().buffer.is_cpu()) {
      log_warning(
          "some ranks share a GPU, which NCCL does not allow, so sums take the slower way through "
          "MPI. Start one rank for each GPU at most; --towers can share one.");
    }
  }
  return make_host_reducer(std::move(summands), ranks);
}

}  // namespace causalgan
