#include "causalgan/engine/backend/cuda/fused.h"

#include <ATen/ops/empty.h>

#include <mutex>
#include <set>

#include "causalgan/core/log.h"
#include "causalgan/core/random.h"

namespace causalgan::kernels {
namespace {

constinit const Family* newest_family = nullptr;
std::atomic<bool> fused_allowed = true;

/// The trial that this thread is running, in which only one family may use its kernels.
struct RunningTrial {
  const Family* fused;
  Random random;
};
thread_local std::optional<RunningTrial> running_trial;

std::uint64_t bit_of(at::Device device) {
  return device.index() >= 0 && device.index() < 64 ? std::uint64_t{1} << device.index() : 0;
}

template <typename Body>
void run_loops(const Body& body) {
  if constexpr (Reduction<Body>) {
    for (Index group = 0; group < body.groups; ++group) {
      decltype(body.term(0, 0)) total{};
      for (Index i = 0; i < body.items; ++i) total += body.term(group, i);
      body.finish(group, total);
      if constexpr (Applies<Body>) {
        for (Index i = 0; i < body.items; ++i) body.apply(group, i, total);
      }
    }
  } else {
    for (Index i = 0; i < body.count; ++i) body(i);
  }
}

}  // namespace

void run_on_host(const AnyBody& body) {
  std::visit([](const auto& own) { run_loops(own); }, body);
}

Family::Family(const char* name, Trial trial, bool suits_cpu) noexcept
    : name_(name), trial_(trial), suits_cpu_(suits_cpu), previous_(newest_family) {
  newest_family = this;
}

std::vector<const Family*> Family::all() {
  std::vector<const Family*> families;
  for (const Family* family = newest_family; family != nullptr; family = family->previous_)
    families.push_back(family);
  return families;
}

bool Family::suits(std::initializer_list<at::Tensor> tensors) const {
  const at::Device device = tensors.begin()->device();
  const bool has_passed = device.is_cpu() ? suits_cpu_ : (passed_ & bit_of(device)) != 0;
  if (running_trial ? running_trial->fused != this : !has_passed || !fused_allowed) return false;
  return std::ranges::all_of(tensors, [](const at::Tensor& x) {
    return !x.defined() || ((x.scalar_type() == at::kFloat || x.scalar_type() == at::kBFloat16) &&
                            !x.requires_grad() && x.numel() > 0 && x.numel() < 1 << 30);
  });
}

double Family::error_on(at::Device device, at::ScalarType type) const {
  const auto results_with = [&](const Family* fused) {
    const auto end = [](std::optional<RunningTrial>* trial) { trial->reset(); };
    const std::unique_ptr<std::optional<RunningTrial>, decltype(end)> guard(&running_trial, end);
    running_trial = {fused, Random(1)};
    return trial_(device, type);
  };
  const std::vector<at::Tensor> expected = results_with(nullptr);
  double worst = 0;
  for (std::size_t i = 0; const at::Tensor& result : results_with(this)) {
    const at::Tensor exact = expected.at(i++).cpu().to(at::kDouble);
    const double error =
        result.cpu().to(at::kDouble).sub(exact).norm().item<double>() / exact.norm().item<double>();
    worst = std::max(worst, std::isnan(error) ? HUGE_VAL : error);
  }
  return worst;
}

void Family::try_all_on(at::Device device) {
  static std::mutex mutex;
  static std::set<int> tried;
  const std::scoped_lock lock(mutex);
  if (device.is_cpu() || !fused_allowed || !tried.insert(device.index()).second) return;
  for (const Family* family : all()) {
    std::string fault;
    try {
      for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
        if (const double error = family->error_on(device, type); error > limit_for(type))
          fault = fmt::format("their results differ from LibTorch's by {:.1e}", error);
      }
    } catch (const std::exception& error) {
      const std::string_view text = error.what();
      fault = text.substr(0, text.find('\n'));
    }
    if (fault.empty()) {
      family->passed_ |= bit_of(device);
    } else {
      log_warning("GPU {} does without the fused kernels for {}, and so is slower: {}",
                  device.index(), family->name_, fault);
    }
  }
}

void allow_fused(bool allowed) {
  fused_allowed = allowed;
}

bool is_fused_allowed() {
  return fused_allowed;
}

at::Tensor trial_values(at::IntArrayRef shape, at::Device device, at::ScalarType type) {
  if (!running_trial) throw std::logic_error("no trial of a kernel is running");
  const at::Tensor values =
      at::empty(shape, at::kFloat,
                shape.size() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
  // Both types hold these values exactly, so rounding the inputs makes no difference.
  std::generate_n(values.data_ptr<float>(), values.numel(), [&random = running_trial->random] {
    return static_cast<float>(random.bits() % 128) / 64 - 127.0F / 128;
  });
  return values.to(type).to(device);
}

Values Launch::operator()(const at::Tensor& tensor) const {
  if (!tensor.defined()) return {};
  if (tensor.device() != device_) {
    throw std::invalid_argument(fmt::format("a kernel on {} was given a tensor on {}",
                                            device_.str(), tensor.device().str()));
  }
  return {tensor.data_ptr(), tensor.scalar_type() == at::kBFloat16};
}

void Launch::run(const AnyBody& body) const {
  device_.is_cpu() ? run_on_host(body) : gpu::launch(device_, body);
}

}  // namespace causalgan::kernels
