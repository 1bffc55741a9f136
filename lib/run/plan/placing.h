#pragma once

#include "causalgan/engine/towers/placement.h"
#include "causalgan/run/store/record.h"

// Where each stage of a run goes, given this rank's devices. Each fills what the user left open.
namespace causalgan {

/// The default number of image towers for a rank with that many threads and rows of each batch.
int image_towers_on_cpu(int threads, std::int64_t rows, int fewest_rows = 16);

/// How many GPUs get a tower, on all ranks together. All ranks must call this together.
int count_gpus(const Invocation& invocation, const Ranks& ranks);

/// The towers of this rank's last stage under the paper's preset, where each tower stands for one
/// GPU of the paper's code.
int paper_towers(const RunOptions& options, const Invocation& invocation,
                 const std::vector<c10::Device>& devices);

/// With `--devices auto`, the SCM stays on the CPU unless it is large enough to gain from a
/// GPU.
Placement place_scm(const RunRecord& record, const std::vector<c10::Device>& devices,
                    const Ranks& ranks);

Placement place_images(const RunRecord& record, const std::vector<c10::Device>& devices,
                       const Ranks& ranks);

Placement place_start(const RunRecord& record, const std::vector<c10::Device>& devices,
                      const Ranks& ranks);

Placement place_editor(const RunRecord& record, const std::vector<c10::Device>& devices,
                       const Ranks& ranks);

}  // namespace causalgan
