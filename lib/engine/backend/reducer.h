#pragma once

#include <memory>
#include <vector>

#include "causalgan/core/ranks/ranks.h"
#include "causalgan/engine/backend/stream.h"

namespace causalgan {

/// A flat float buffer, and the stream that writes it.
struct Summand {
  at::Tensor buffer;
  Stream stream;
};

/// Adds up buffers of equal size, of which each device of each rank has one.
class Reducer {
 public:
  virtual ~Reducer() = default;

  /// Queues work in each buffer's stream that replaces the buffer with the total of all buffers.
  /// All ranks must call this together.
  virtual void sum() = 0;
  /// May begin to add up the elements from `first` on, which must not change until `sum` has
  /// finished the job. Work on the others can be queued meanwhile. All ranks must call this
  /// together.
  virtual void start(std::int64_t /*first*/) {}
  /// Throws RunError if a queued sum can never finish. Call it while waiting for a sum.
  virtual void check() {}
};

/// Makes a Reducer that adds in the host's memory, and between ranks through MPI. Its `sum` waits
/// for the streams. For a single summand on the CPU, `needs` may list its parts, and then only
/// their owners get their totals.
std::unique_ptr<Reducer> make_host_reducer(std::vector<Summand> summands, const Ranks& ranks,
                                           std::vector<Owned> needs = {});

/// Whether the devices of all ranks are GPUs and no GPU occurs twice, as NCCL demands. All ranks
/// must call this together.
bool are_distinct_gpus(const std::vector<c10::Device>& devices, const Ranks& ranks);

/// Makes an NCCL reducer if there are several summands and all lie on distinct GPUs, and otherwise
/// a host reducer. NCCL cannot encrypt, so it never joins ranks that hide their sums. All ranks
/// must call this together.
std::unique_ptr<Reducer> make_reducer(std::vector<Summand> summands, const Ranks& ranks);

}  // namespace causalgan
