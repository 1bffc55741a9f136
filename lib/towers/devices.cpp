#include "towers/devices.h"

#include <torch/cuda.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace causalgan {

std::vector<c10::Device> parse_devices(const std::string& text) {
  std::vector<c10::Device> gpus;
  std::vector<std::string> names = {"cpu"};
  for (c10::DeviceIndex i = 0; i < static_cast<c10::DeviceIndex>(torch::cuda::device_count());
       ++i) {
    names.push_back(gpus.emplace_back(c10::kCUDA, i).str());
  }
  if (text == "auto" && gpus.empty()) return {c10::kCPU};
  if ((text == "auto" || text == "cuda") && !gpus.empty()) return gpus;

  std::vector<c10::Device> devices;
  for (const std::string& name : split(text, ',')) {
    if (std::ranges::find(names, name) == names.end()) {
      throw InputError(R"(--devices: there is no device "{}". This build sees: {})", name,
                       list_some(names));
    }
    devices.emplace_back(name);
  }
  return devices;
}

}  // namespace causalgan
