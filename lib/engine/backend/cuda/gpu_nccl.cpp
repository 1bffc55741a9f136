#include <c10/cuda/CUDAGuard.h>
#include <nccl.h>

#include <exception>

#include "causalgan/causalgan.h"
#include "causalgan/engine/backend/gpu.h"

namespace causalgan::gpu {
namespace {

void require_success(ncclResult_t result) {
  if (result == ncclSuccess) return;
  throw RunError("NCCL failed: {}. {} (NCCL_DEBUG=WARN shows more)", ncclGetErrorString(result),
                 ncclGetLastError(nullptr));
}

/// Adds buffers with NCCL. One thread makes the calls for all of the process's GPUs, so the calls
/// must form a group, or the first would wait for the others for ever. No NCCL call is ever
/// captured in a CUDA graph.
class NcclReducer final : public Reducer {
 public:
  NcclReducer(const std::vector<Summand>& summands, const Ranks& ranks)
      : summands_(summands), communicators_(summands.size()) {
    for (const Summand& summand : summands) own_streams_.emplace_back(summand.stream.device());
    ncclUniqueId id{};
    if (ranks.leads()) require_success(ncclGetUniqueId(&id));
    ranks.broadcast(std::string(id.internal, sizeof(id.internal)))
        .copy(id.internal, sizeof(id.internal));
    const Share first = ranks.enumerate(static_cast<int>(summands.size()));
    as_group([&](int i) {
      return ncclCommInitRank(&communicators_[i], first.count, id, first.index + i);
    });
  }

  NcclReducer(const NcclReducer&) = delete;
  NcclReducer& operator=(const NcclReducer&) = delete;

  ~NcclReducer() override {
    // After a failure, the other ranks may never close their communicators, so this rank aborts its
    // own instead of waiting for them.
    close(std::uncaught_exceptions() > 0 ? ncclCommAbort : ncclCommDestroy);
  }

  void start(std::int64_t first) override {
    queue_sum(first, size());
    started_from_ = first;
  }

  void sum() override {
    queue_sum(0, std::exchange(started_from_, std::nullopt).value_or(size()));
    for (std::size_t i = 0; i < summands_.size(); ++i) summands_[i].stream.follow(own_streams_[i]);
  }

  void check() override {
    ncclResult_t state = ncclSuccess;
    for (ncclComm_t communicator : communicators_) {
      if (state == ncclSuccess) require_success(ncclCommGetAsyncError(communicator, &state));
    }
    // Aborting the communicators ends the kernels that still wait for the failed sum.
    if (state != ncclSuccess) close(ncclCommAbort);
    require_success(state);
  }

 private:
  /// Queues the sum of some elements, after the work that the summands' streams have now.
  void queue_sum(std::int64_t first, std::int64_t end) const {
    for (std::size_t i = 0; i < summands_.size(); ++i) own_streams_[i].follow(summands_[i].stream);
    as_group([&](int i) {
      float* values = summands_[i].buffer.data_ptr<float>() + first;
      return ncclAllReduce(values, values, end - first, ncclFloat, ncclSum, communicators_[i],
                           c10::cuda::CUDAStream(own_streams_[i].unwrap()).stream());
    });
  }

  std::int64_t size() const { return summands_.front().buffer.numel(); }

  template <typename Call>
  void as_group(const Call& call) const {
    c10::cuda::OptionalCUDAGuard guard;
    require_success(ncclGroupStart());
    ncclResult_t result = ncclSuccess;
    for (int i = 0; i < std::ssize(summands_) && result == ncclSuccess; ++i) {
      guard.set_device(summands_[i].stream.device());
      result = call(i);
    }
    const ncclResult_t ended = ncclGroupEnd();
    require_success(result);
    require_success(ended);
  }

  void close(ncclResult_t (*end)(ncclComm_t)) {
    for (ncclComm_t communicator : communicators_) (void)end(communicator);
    communicators_.clear();
  }

  std::vector<Summand> summands_;
  std::vector<ncclComm_t> communicators_;
  std::vector<Stream> own_streams_;  // The sums run in these, beside the towers' work.
  std::optional<std::int64_t> started_from_;
};

}  // namespace

std::unique_ptr<Reducer> make_nccl_reducer(const std::vector<Summand>& summands,
                                           const Ranks& ranks) {
  return std::make_unique<NcclReducer>(summands, ranks);
}

}  // namespace causalgan::gpu
