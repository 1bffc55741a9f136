#include "causalgan/image/scores/script_features.h"
#include <c10/core/GradMode.h>
#include <torch/csrc/jit/serialization/import.h>
#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/towers/faults.h"

namespace causalgan {

FeatureFunction load_script_features(const fs::path& path, at::Device device) {
  if (!fs::is_regular_file(path))
    throw InputError("--features {}: there is no such file", path.string());
  std::shared_ptr<torch::jit::Module> model;
  try {
    model =
        std::make_shared<torch::jit::Module>(torch::jit::load(path.string(), at::Device(at::kCPU)));
    model->to(device);
    model->eval();
  } catch (const std::exception& error) {
    throw InputError(
        "--features {} is not a TorchScript file, as scripts/export_features.py writes one: {}",
        path.string(), brief_message(error));
  }
  return [model, path, device](const at::Tensor& images) {
    try {
      const c10::NoGradGuard no_grad;
      const at::Tensor output =
          model->forward({images.to(device).add(1).div(2).expand({-1, 3, -1, -1}).contiguous()})
              .toTensor()
              .cpu();
      if (output.dim() < 2 || output.size(0) != images.size(0) ||
          !output.isfinite().all().item<bool>())
        throw InputError("it must give finite features for each picture");
      return output.flatten(1).to(at::kFloat);
    } catch (const std::exception& error) {
      // TorchScript puts the cause on the last line of its message.
      const std::vector<std::string> lines = split(trim(error.what()), '\n');
      throw InputError("--features {} fails on pictures of {} x {}: {}", path.string(),
                       images.size(2), images.size(3), lines.back());
    }
  };
}

}  // namespace causalgan
