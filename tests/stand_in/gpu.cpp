// Implements engine/backend/gpu.h with the stand-in.

#include "causalgan/engine/backend/gpu.h"

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "causalgan/core/text.h"
#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/engine/nn/tensors.h"
#include "stand_in/stand_in.h"

namespace causalgan::gpu {
namespace {

std::vector<std::string> visible_gpus() {
  const char* listed = std::getenv("CAUSALGAN_STAND_IN_GPUS");
  return split(listed != nullptr ? listed : "0,1", ',');
}

void write_log() {
  const char* path = std::getenv("CAUSALGAN_STAND_IN_LOG");
  if (path == nullptr) return;
  const stand_in::Counts& counts = stand_in::counts();
  const nlohmann::json line = {{"launches", counts.launches.load()},
                               {"fused_launches", counts.fused_launches.load()},
                               {"open", {counts.is_open[0].load(), counts.is_open[1].load()}}};
  std::ofstream(path, std::ios::app) << line.dump() + '\n';
}

const int kLogsAtExit = std::atexit(write_log);

/// Adds the elements that `start` names at once, so a later change to them is lost, as it may be
/// with NCCL.
class StandInReducer final : public Reducer {
 public:
  StandInReducer(std::vector<Summand> summands, Ranks ranks)
      : summands_(std::move(summands)), ranks_(std::move(ranks)) {}

  void start(std::int64_t first) override { add_up(*(end_ = first), std::nullopt); }
  void sum() override { add_up(0, std::exchange(end_, std::nullopt)); }

 private:
  void add_up(std::int64_t first, std::optional<std::int64_t> end) const {
    const auto part = [&](const Summand& own) {
      return stand_in::host_view(own.buffer).slice(0, first, end);
    };
    const at::Tensor total = part(summands_.front()).clone();
    for (const Summand& other : std::span(summands_).subspan(1)) total.add_(part(other));
    ranks_.sum({Owned{floats_of(total)}});
    for (const Summand& summand : summands_) part(summand).copy_(total);
  }

  std::vector<Summand> summands_;
  Ranks ranks_;
  std::optional<std::int64_t> end_;
};

}  // namespace

bool is_built() {
  return true;
}

c10::Device device(int index) {
  return {c10::kPrivateUse1, static_cast<c10::DeviceIndex>(index)};
}

int count() {
  return static_cast<int>(visible_gpus().size());
}

std::string why_none() {
  return "no stand-in is visible";
}

std::vector<std::pair<std::string, std::string>> versions() {
  return {};
}

Description describe(c10::Device device) {
  return {"a stand-in for a GPU", visible_gpus().at(device.index()), 9, 0, free_bytes(device)};
}

std::int64_t free_bytes(c10::Device /*device*/) {
  return std::int64_t{1} << 32;
}

void launch(c10::Device /*device*/, const kernels::AnyBody& body) {
  // This plants a fault, for the test of what happens when a kernel is wrong on some GPU.
  const bool is_broken = std::getenv("CAUSALGAN_STAND_IN_BREAKS_MODULATION") != nullptr;
  if (is_broken && std::holds_alternative<kernels::Modulation>(body)) return;
  kernels::run_on_host(body);
  ++stand_in::counts().fused_launches;
  stand_in::note_launches(1, [body] { kernels::run_on_host(body); });
}

Recorder make_graph_recorder() {
  return [](const Work& work) -> Work {
    const auto recording = std::make_shared<stand_in::Recording>();
    const auto close = [](stand_in::Recording** open) { *open = nullptr; };
    const std::unique_ptr<stand_in::Recording*, decltype(close)> guard(
        &(stand_in::open_recording() = recording.get()), close);
    work();
    return [recording] {
      for (const Work& step : recording->steps) step();
      stand_in::counts().launches += recording->launches;
      ++stand_in::counts().host_launches;
    };
  };
}

std::unique_ptr<Reducer> make_nccl_reducer(const std::vector<Summand>& summands,
                                           const Ranks& ranks) {
  return std::make_unique<StandInReducer>(summands, ranks);
}

}  // namespace causalgan::gpu
