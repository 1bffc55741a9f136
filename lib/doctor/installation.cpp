#include <fmt/format.h>
#include <torch/version.h>

#include "controller/kernels.h"
#include "core/thread_team.h"
#include "causalgan/causalgan.h"
#include "device/gpu.h"
#include "doctor/doctor.h"
#include "ranks/session.h"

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
