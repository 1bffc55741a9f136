#pragma once

#include <memory>
#include <vector>

#include "device/stream.h"
#include "ranks/ranks.h"

namespace causalgan {

/// A flat float buffer, and the stream that writes it.
struct Summand {
  at::Tensor buffer;
  Stream stream;
};

/// Adds buffers of one size: one on each device of each rank.
class Reducer {
 public:
  virtual ~Reducer() = default;

  /// Queues, in each buffer's stream, its replacement by the total. Collective.
  virtual void sum() = 0;
  /// Throws RunError if a queued sum can never end. Call it while waiting for one.
  virtual void check() {}
};

/// Adds in the host's memory, and between ranks through MPI. It waits for the streams.
std::unique_ptr<Reducer> make_host_reducer(std::vector<Summand> summands, const Ranks& ranks);

/// Whether all ranks pass GPUs, and no two the same one, as NCCL demands. Collective.
bool are_distinct_gpus(const std::vector<c10::Device>& devices, const Ranks& ranks);

/// NCCL's between distinct GPUs, and otherwise the host's. Collective.
std::unique_ptr<Reducer> make_reducer(std::vector<Summand> summands, const Ranks& ranks);

}  // namespace causalgan
