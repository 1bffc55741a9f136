#include "causalgan/run/plan/placing.h"

#include <algorithm>

#include "causalgan/core/log.h"
#include "causalgan/engine/backend/devices.h"
#include "causalgan/image/gan/model_table.h"
#include "causalgan/scm/mechanisms/model.h"

namespace causalgan {
namespace {

/// An estimate. The fused step's time grows with rows x weights. A GPU's is that of starting some
/// hundred tiny kernels for each node, whatever their size.
bool scm_gains_from_gpu(const RunRecord& record) {
  constexpr double kBreakEven = 2e6;  // rows x weights, for each node
  const ScmOptions& options = record.options.scm;
  if (options.step == ScmStep::fused) return false;
  const ScmModel model(record.schema, options);
  const CriticModel critic(model.features(), options);
  return static_cast<double>(record.options.scm_stage.batch_size) *
             static_cast<double>(model.layout.size() + critic.layout.size()) >
         kBreakEven * model.nodes();
}

Placement place(const Invocation& invocation, std::vector<c10::Device> devices, int towers_on_cpu,
                const Ranks& ranks) {
  Placement placement{.devices = std::move(devices),
                      .towers = invocation.towers,
                      .threads = invocation.threads,
                      .microbatches = invocation.microbatches,
                      .ranks = ranks,
                      .deterministic = invocation.deterministic,
                      .fuses = invocation.fuses};
  const auto count = static_cast<int>(placement.devices.size());
  if (placement.towers == 0) {
    placement.towers = placement.on_cpu() && count == 1 ? towers_on_cpu : count;
  }
  placement.devices.resize(std::min(count, placement.towers), c10::kCPU);
  if (!placement.on_cpu() && invocation.capture) placement.make_recorder = gpu::make_graph_recorder;
  return placement;
}

}  // namespace

int image_towers_on_cpu(int threads, std::int64_t rows, int fewest_rows) {
  // Towers scale better than threads within an operation, as long as each has enough rows.
  int towers = static_cast<int>(std::clamp<std::int64_t>(rows / fewest_rows, 1, threads));
  while (threads % towers != 0) --towers;  // leaves no thread idle
  return towers;
}

int count_gpus(const Invocation& invocation, const Ranks& ranks) {
  const Placement own = place(invocation, choose_devices(invocation.devices, ranks), 1, ranks);
  return ranks.enumerate(own.on_cpu() ? 0 : static_cast<int>(own.devices.size())).count;
}

int paper_towers(const RunOptions& options, const Invocation& invocation,
                 const std::vector<c10::Device>& devices) {
  if (invocation.towers > 0) return invocation.towers;
  return options.images || invocation.devices != "auto" ? static_cast<int>(devices.size()) : 1;
}

Placement place_scm(const RunRecord& record, const std::vector<c10::Device>& devices,
                    const Ranks& ranks) {
  if (!record.options.scm.paper_wgan) return place(record.invocation, {c10::kCPU}, 1, ranks);
  const bool is_named = record.invocation.devices != "auto";
  // Whoever names GPUs and also asks for LibTorch's step wants that step on them.
  if (is_named && (devices.front().is_cpu() || scm_gains_from_gpu(record) ||
                   record.options.scm.step == ScmStep::autograd))
    return place(record.invocation, devices, 1, ranks);
  // The SCM is so small that only a private run's large batches pay for waking more towers.
  const std::int64_t rows =
      record.options.privacy.is_on() ? record.options.scm_stage.batch_size / ranks.count : 0;
  const c10::Device device = scm_gains_from_gpu(record) ? devices.front() : c10::kCPU;
  return place(
      record.invocation, {device},
      static_cast<int>(std::clamp<std::int64_t>(rows / 1024, 1, record.invocation.threads)), ranks);
}

Placement place_images(const RunRecord& record, const std::vector<c10::Device>& devices,
                       const Ranks& ranks) {
  const Invocation& invocation = record.invocation;
  const std::int64_t rows = record.options.image_stage.batch_size / ranks.count;
  // In the paper's preset, the number of towers is part of the model.
  const int towers = record.options.gan.paper
                         ? 1
                         : image_towers_on_cpu(invocation.threads, rows,
                                               recipe_of(record.options.gan).fewest_rows_for_tower);
  Placement placement = place(invocation, devices, towers, ranks);
  placement.precision = invocation.precision;
  if (placement.on_cpu() && placement.precision == Precision::tf32) {
    log_warning("--precision tf32 has no effect on a CPU, which computes in fp32");
  }
  if (placement.on_cpu() && placement.precision == Precision::bf16)
    log_warning("--precision bf16 is meant for GPUs. On a CPU, only fp32 has fast kernels.");
  return placement;
}

Placement place_start(const RunRecord& record, const std::vector<c10::Device>& devices,
                      const Ranks& ranks) {
  constexpr int kFewestRows = 4;
  const std::int64_t rows = record.options.start_stage.batch_size / ranks.count;
  return place(record.invocation, devices,
               image_towers_on_cpu(record.invocation.threads, rows, kFewestRows), ranks);
}

Placement place_editor(const RunRecord& record, const std::vector<c10::Device>& devices,
                       const Ranks& ranks) {
  constexpr int kFewestRows = 4;
  const Invocation& invocation = record.invocation;
  const std::int64_t rows = record.options.editor_stage.batch_size / ranks.count;
  Placement placement =
      place(invocation, devices, image_towers_on_cpu(invocation.threads, rows, kFewestRows), ranks);
  placement.precision = invocation.precision;
  return placement;
}

}  // namespace causalgan
