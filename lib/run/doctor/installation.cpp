#include <fmt/format.h>
#include <torch/version.h>

#include "causalgan/causalgan.h"
#include "causalgan/core/ranks/session.h"
#include "causalgan/core/thread_team.h"
#include "causalgan/engine/backend/gpu.h"
#include "causalgan/run/doctor/doctor.h"
#include "causalgan/scm/mechanisms/kernels.h"

namespace causalgan {

Installation describe_installation() {
  Installation found;
  found.cuda_built = gpu::is_built();
  found.versions = {{"causalgan", std::string(version())},
                    {"compiler", CAUSALGAN_COMPILER},
                    {"LibTorch", TORCH_VERSION},
                    {"MPI", mpi_version().empty() ? "none" : mpi_version()}};
  std::ranges::move(gpu::versions(), std::back_inserter(found.versions));
  found.simd = simd_target_name();
  found.cores = static_cast<int>(allowed_cores().size());
  for (int i = 0; i < gpu::count(); ++i) {
    const c10::Device device = gpu::device(i);
    const gpu::Description card = gpu::describe(device);
    found.gpus.push_back(
        {device.str(), card.name, fmt::format("{}.{}", card.major, card.minor), card.bytes});
  }
  if (found.gpus.empty()) found.why_no_gpu = gpu::why_none();
  return found;
}

}  // namespace causalgan
