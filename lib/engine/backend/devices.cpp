#include "causalgan/engine/backend/devices.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/core/thread_team.h"
#include "causalgan/engine/backend/gpu.h"

namespace causalgan {

std::vector<c10::Device> parse_devices(const std::string& text) {
  if (text == "cpu") return {c10::kCPU};  // without waking the GPU's driver
  std::vector<c10::Device> gpus;
  gpus.reserve(gpu::count());
  for (int i = 0; i < gpu::count(); ++i) gpus.push_back(gpu::device(i));
  if (text == "auto" && gpus.empty()) return {c10::kCPU};
  if ((text == "auto" || text == "cuda") && !gpus.empty()) return gpus;

  std::vector<std::string> names = device_names(gpus);
  names.insert(names.begin(), "cpu");
  std::vector<c10::Device> devices;
  for (const std::string& name : split(text, ',')) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw InputError(R"(--devices: there is no device "{}". The devices are: {}{})", name,
                       list_some(names, names.size()),
                       gpus.empty() ? fmt::format(" ({})", gpu::why_none()) : "");
    }
    const c10::Device device =
        devices.emplace_back(name == "cpu" ? c10::kCPU : gpus[found - names.begin() - 1]);
    if (device.type() != devices.front().type()) {
      throw InputError("--devices {}: name either the CPU or GPUs, not both", text);
    }
    if (!device.is_cpu() && std::ranges::count(devices, device) > 1) {
      throw InputError("--devices names {} twice. To put several towers on it, use --towers.",
                       name);
    }
  }
  return devices;
}

std::vector<c10::Device> deal_devices(const std::vector<c10::Device>& devices, Share share) {
  std::vector<c10::Device> own;
  for (std::size_t i = share.index % devices.size(); i < devices.size(); i += share.count) {
    own.push_back(devices[i]);
  }
  return own;
}

std::vector<c10::Device> choose_devices(const std::string& text, const Ranks& ranks) {
  const std::vector<c10::Device> devices = parse_devices(text);
  std::string seen;
  for (const c10::Device device : devices) {
    if (!device.is_cpu()) seen += gpu::describe(device).uuid;
  }
  const Share share = ranks.share(seen);
  std::vector<c10::Device> own = seen.empty() ? devices : deal_devices(devices, share);
  make_current(own.front());
  return own;
}

int choose_threads(const Ranks& ranks) {
  const std::vector<int> cores = allowed_cores();
  const Share share = ranks.share(fmt::format("{}", cores));
  return std::max(1, static_cast<int>(cores.size()) / share.count);
}

std::vector<std::string> device_names(const std::vector<c10::Device>& devices) {
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const c10::Device device : devices)
    names.push_back(device.is_cpu() ? device.str() : fmt::format("cuda:{}", device.index()));
  return names;
}

}  // namespace causalgan
