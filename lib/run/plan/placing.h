#pragma once

#include "run/store/record.h"
#include "towers/placement.h"

// Where each stage of a run goes, given this rank's devices. Each fills what the user left open.
namespace causalgan {

/// For a rank with that many threads and rows of each batch.
int image_towers_on_cpu(int threads, std::int64_t rows);

/// How many of the original's devices this rank stands for: the towers of its last stage.
int paper_towers(const RunOptions& options, const Invocation& invocation,
                 const std::vector<c10::Device>& devices);

/// With `--devices auto`, it stays on the CPU unless it is large enough to gain from a GPU.
Placement place_controller(const RunRecord& record, const std::vector<c10::Device>& devices,
                           const Ranks& ranks);

Placement place_images(const RunRecord& record, const std::vector<c10::Device>& devices,
                       const Ranks& ranks);

}  // namespace causalgan
