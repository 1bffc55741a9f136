#include "causalgan/run/doctor/doctor.h"

#include <ATen/Parallel.h>
#include <fmt/format.h>

#include <ranges>

#include "causalgan/core/text.h"
#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/engine/backend/devices.h"
#include "causalgan/engine/backend/torch_settings.h"
#include "causalgan/engine/towers/faults.h"
#include "causalgan/run/doctor/comparisons.h"
#include "causalgan/run/plan/placing.h"

namespace causalgan {
namespace {

/// Returns the largest error that a check accepts. A lost or doubled row gives 0.05 or more.
double limit_for(Precision precision) {
  if (precision == Precision::fp32) return 0.01;
  return precision == Precision::tf32 ? 0.1 : 0.25;
}

class Doctor {
 public:
  Doctor(const DoctorOptions& options, const Ranks& ranks, const DoctorCallbacks& callbacks)
      : options_(options),
        ranks_(ranks),
        callbacks_(callbacks),
        devices_(choose_devices(options.devices, ranks)),
        threads_(choose_threads(ranks)),
        specimens_(/*gpu_sizes=*/devices_.front().is_cuda()) {
    if (options.threads > 0) threads_ = options.threads;
    at::set_num_threads(threads_);
    ranks.require_same({{"the kind of device", on_gpus() ? "cuda" : "cpu"},
                        {"--seconds", fmt::to_string(options.seconds)}});
  }

  void run() const {
    check_reductions();
    check_kernels();
    for (const Specimen& specimen : specimens_.all()) {
      check_devices(specimen);
      check_towers(specimen);
      check_capture(specimen);
    }
    if (options_.seconds == 0) return;
    for (const Specimen& specimen : specimens_.all()) time_settings(specimen);
  }

 private:
  bool on_gpus() const { return !devices_.front().is_cpu(); }
  std::string unless_on_gpus() const { return on_gpus() ? "" : "no GPU is in use"; }

  /// Returns one tower on `device`. Checks have many shapes, and being deterministic spares them
  /// cuDNN's search for the fastest algorithm for each.
  Placement only_on(c10::Device device) const {
    return {.devices = {device}, .threads = threads_, .deterministic = true};
  }

  /// Returns a placement that spans all ranks, with two towers on each of this rank's devices.
  /// Without GPUs, the CPU stands in for two devices.
  Placement spread() const {
    Placement placement = only_on(devices_.front());
    placement.devices = on_gpus() ? devices_ : std::vector<c10::Device>(2, c10::kCPU);
    placement.ranks = ranks_;
    placement.towers = 2 * static_cast<int>(placement.devices.size());
    return placement;
  }

  /// Returns the reference placement to compare `placement` with, which is one tower on one device.
  /// A model that couples rows needs the same slices, so its reference keeps the towers,
  /// microbatches and ranks.
  Placement twin_of(const Placement& placement, const Specimen& specimen) const {
    Placement twin = only_on(devices_.front());
    if (!specimen.couples_rows) return twin;
    twin.towers = placement.towers;
    twin.microbatches = placement.microbatches;
    twin.ranks = ranks_;
    return twin;
  }

  /// Reports the error that `measure` gives at its first try within the limit, or at its last.
  void check(const std::string& name, const std::string& reason_to_skip, double limit, int tries,
             const std::function<double(int)>& measure) const {
    if (!reason_to_skip.empty()) {
      return callbacks_.on_check({name, Check::Status::skipped, reason_to_skip});
    }
    try {
      double error = HUGE_VAL;
      int tried = 0;
      for (; tried < tries && error > limit; ++tried) {
        error = 0;
        for (const std::string& text : ranks_.gather(fmt::to_string(measure(tried))))
          error = std::max(error, parse_number(text).value_or(HUGE_VAL));
      }
      callbacks_.on_check({name, error <= limit ? Check::Status::passed : Check::Status::failed,
                           fmt::format("error {:.1e}, limit {}{}", error, limit,
                                       tried > 1 ? ", with other weights" : "")});
    } catch (const std::exception& error) {
      // The other ranks are still inside this check, so this rank cannot go on to the next one.
      if (ranks_.count > 1) throw;
      callbacks_.on_check({name, Check::Status::failed, brief_message(error)});
    }
  }

  void check(const std::string& name, const std::string& reason_to_skip, double limit,
             const std::function<double()>& measure) const {
    check(name, reason_to_skip, limit, 1, [&](int /*tried*/) { return measure(); });
  }

  /// Rounding can tip a leaky ReLU over its kink, which in a batch of three rows gives errors of up
  /// to 0.02. Slightly other weights avoid that, while a fault shows with any weights.
  void check_model(const Specimen& specimen, const std::string& claim,
                   const std::string& reason_to_skip, Precision precision,
                   const std::function<double(const Specimen&)>& measure) const {
    check(specimen.name + ": " + claim, reason_to_skip, limit_for(precision), 2,
          [&](int tried) { return measure(specimen.with_weights_times(1 + 0.01 * tried)); });
  }

  void check_reductions() const {
    const std::vector<c10::Device> devices = spread().devices;
    const auto host_error = [&](const Ranks& ranks) {
      return reduction_error(devices, ranks, /*nccl=*/false);
    };
    check("sums in host memory are exact", "", 0, [&] { return host_error({}); });
    check("sums through MPI are exact", ranks_.count > 1 ? "" : "there is only one rank", 0,
          [&] { return host_error(ranks_); });
    check("sums through NCCL are exact",
          !on_gpus()                            ? unless_on_gpus()
          : are_distinct_gpus(devices_, ranks_) ? ""
                                                : "ranks share a GPU",
          0, [&] { return reduction_error(devices_, ranks_, /*nccl=*/true); });
  }

  double worst_of_devices(const std::function<double(c10::Device)>& error_on) const {
    return std::ranges::max(devices_ | std::views::transform(error_on));
  }

  void check_kernels() const {
    allow_tf32(false);
    for (const kernels::Family* family : kernels::Family::all()) {
      for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
        if (type != at::kFloat && !on_gpus()) continue;
        const auto error_on = [&](c10::Device device) { return family->error_on(device, type); };
        check(fmt::format("the kernels for {} match LibTorch in {}", family->name(),
                          type == at::kFloat ? "fp32" : "bf16"),
              unless_on_gpus(), kernels::Family::limit_for(type),
              [&] { return worst_of_devices(error_on); });
      }
    }
    check("the captured optimiser matches the CPU's", unless_on_gpus(), limit_for(Precision::fp32),
          [&] { return worst_of_devices(optimiser_error); });
  }

  void check_devices(const Specimen& specimen) const {
    const Placement cpu{.threads = threads_};
    if (specimen.make_fused) {
      check_model(specimen, "the fused step matches autograd", "", Precision::fp32,
                  [&](const Specimen& tried) {
                    return sums_error(*tried.make_fused(), cpu, *tried.make(at::kCPU), cpu);
                  });
    }
    const auto check_each_device = [&](const std::string& claim, Precision precision) {
      check_model(specimen, claim, unless_on_gpus(), precision, [&](const Specimen& tried) {
        return worst_of_devices([&](c10::Device device) {
          Placement there = only_on(device);
          there.precision = precision;
          return sums_error(*tried.make(device), there, *tried.make(at::kCPU), cpu);
        });
      });
    };
    check_each_device("each GPU's gradient matches the CPU's", Precision::fp32);
    if (!specimen.has_precisions) return;
    for (const Precision precision : {Precision::tf32, Precision::bf16})
      check_each_device(fmt::format("{} is near fp32", precision_name(precision)), precision);
  }

  void check_towers(const Specimen& specimen) const {
    Placement several = spread();
    several.microbatches = 2;
    // This is the opposite of the twin's default, so both resident and streamed data are checked.
    several.resident = !on_gpus();
    check_model(specimen,
                specimen.couples_rows ? "several devices match one" : "several towers match one",
                "", Precision::fp32, [&](const Specimen& tried) {
                  return training_error(tried, several, twin_of(several, tried));
                });
    if (!specimen.make_private) return;
    check_model(specimen, "private sums match those of one CPU tower", "", Precision::fp32,
                [&](const Specimen& tried) {
                  return sums_error(*tried.make_private(several.devices.front()), several,
                                    *tried.make_private(at::kCPU), {.threads = threads_},
                                    /*is_private=*/true);
                });
  }

  void check_capture(const Specimen& specimen) const {
    Placement captured = spread();
    captured.make_recorder = gpu::make_graph_recorder;
    const Placement eager = twin_of(captured, specimen);
    check_model(specimen, "captured steps match eager ones", unless_on_gpus(), Precision::fp32,
                [&](const Specimen& tried) { return training_error(tried, captured, eager); });
  }

  void time_setting(const Specimen& specimen, Objective& objective, const Placement& placement,
                    const std::string& how) const {
    callbacks_.on_throughput(
        {specimen.name,
         fmt::format("{} on {}{}, {}", count_of(placement.towers, "tower"),
                     list_some(device_names(placement.devices), 3),
                     ranks_.count > 1 ? fmt::format(" x {} ranks", ranks_.count) : "", how),
         specimen.batch_size,
         steps_per_second(objective, specimen.batch_size, placement, options_.seconds)});
  }

  void time_settings(const Specimen& specimen) const {
    Placement cpu{.threads = threads_, .ranks = ranks_};
    if (specimen.make_fused) {
      time_setting(specimen, *specimen.make_fused(), cpu, "fused");
    } else {
      cpu.towers = image_towers_on_cpu(threads_, specimen.batch_size / ranks_.count);
      time_setting(specimen, *specimen.make(at::kCPU), cpu, "fp32");
    }
    if (!on_gpus()) return;

    Placement gpus = spread();
    gpus.deterministic = false;
    gpus.towers = static_cast<int>(devices_.size());
    time_setting(specimen, *specimen.make(devices_.front()), gpus, "fp32, eager");
    gpus.make_recorder = gpu::make_graph_recorder;
    for (const Precision precision : {Precision::fp32, Precision::tf32, Precision::bf16}) {
      if (precision != Precision::fp32 && !specimen.has_precisions) break;
      gpus.precision = precision;
      time_setting(specimen, *specimen.make(devices_.front()), gpus,
                   fmt::format("{}, captured", precision_name(precision)));
    }
  }

  const DoctorOptions& options_;
  const Ranks& ranks_;
  const DoctorCallbacks& callbacks_;
  std::vector<c10::Device> devices_;
  int threads_;
  Specimens specimens_;
};

}  // namespace

void run_doctor(const DoctorOptions& options, const Ranks& ranks,
                const DoctorCallbacks& callbacks) {
  const std::shared_ptr<const void> settings = restore_torch_settings_later();
  Doctor(options, ranks, callbacks).run();
}

}  // namespace causalgan
