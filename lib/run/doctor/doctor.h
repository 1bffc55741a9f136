#pragma once

#include <cstdint>
#include <functional>

#include "causalgan/core/ranks/ranks.h"

namespace causalgan {

struct GpuFacts {
  std::string device;
  std::string name;
  std::string capability;
  std::int64_t bytes = 0;
};

/// Facts about this build of the program and the machine that it runs on.
struct Installation {
  bool cuda_built = false;
  std::vector<std::pair<std::string, std::string>> versions;
  std::string simd;
  int cores = 0;
  std::vector<GpuFacts> gpus;
  std::string why_no_gpu;  ///< empty if the machine has a usable GPU
};

struct Check {
  enum class Status { passed, failed, skipped };

  std::string name;
  Status status = Status::skipped;
  std::string detail;  ///< the measured error and its limit, or why the check failed or was skipped
};

struct Throughput {
  std::string model;
  std::string setting;  ///< describes the devices, the towers and the precision
  std::int64_t batch_size = 0;
  double steps_per_second = 0;
};

struct DoctorOptions {
  std::string devices = "auto";
  double seconds = 1;  ///< how long to time each setting; 0 skips the timings
  int threads = 0;     ///< 0 takes this rank's share of the cores
};

struct DoctorCallbacks {
  std::function<void(const Check&)> on_check;
  std::function<void(const Throughput&)> on_throughput;
};

Installation describe_installation();

/// Checks that this hardware trains correctly, and times it. Each result goes to `callbacks` as
/// soon as it is known. All ranks must call this, and all get the same checks.
void run_doctor(const DoctorOptions& options, const Ranks& ranks, const DoctorCallbacks& callbacks);

}  // namespace causalgan
