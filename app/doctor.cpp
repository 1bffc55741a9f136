#include "causalgan/run/doctor/doctor.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "causalgan/core/text.h"
#include "causalgan/run/use/command_options.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

struct DoctorFlags {
  DoctorOptions options;
  bool json = false;
};

const char* status_name(Check::Status status) {
  if (status == Check::Status::passed) return "passed";
  return status == Check::Status::failed ? "failed" : "skipped";
}

std::string installation_text(const Installation& found) {
  std::string text;
  const auto add = [&](std::string_view name, std::string_view value) {
    text += fmt::format("{:13}{}\n", name, value);
  };
  for (const auto& [name, version] : found.versions) add(name, version);
  add("cpu", fmt::format("{}, {}", count_of(found.cores, "core"), found.simd));
  for (const GpuFacts& gpu : found.gpus) {
    add(gpu.device, fmt::format("{}, compute capability {}, {:.1f} GiB", gpu.name, gpu.capability,
                                static_cast<double>(gpu.bytes) * 0x1p-30));
  }
  if (found.gpus.empty()) add("GPUs", "none: " + found.why_no_gpu);
  return text + '\n';
}

nlohmann::ordered_json installation_json(const Installation& found, const Ranks& ranks) {
  using Json = nlohmann::ordered_json;
  Json json = {{"cuda_built", found.cuda_built},
               {"gpus", found.gpus.size()},
               {"ranks", ranks.count},
               {"cores", found.cores},
               {"simd", found.simd}};
  for (const auto& [name, version] : found.versions) json["versions"][name] = version;
  json["devices"] = json["checks"] = json["throughput"] = Json::array();
  for (const GpuFacts& gpu : found.gpus) {
    json["devices"].push_back({{"device", gpu.device},
                               {"name", gpu.name},
                               {"capability", gpu.capability},
                               {"bytes", gpu.bytes}});
  }
  return json;
}

ExitCode run_doctor_command(const DoctorFlags& flags, const Ranks& ranks) {
  // What the models log is of no interest here, but their warnings are.
  drop_information();
  const auto say = [&](const std::string& text) {
    if (!flags.json) print_result(text);
  };
  const Installation installation = describe_installation();
  nlohmann::ordered_json json = installation_json(installation, ranks);
  say(installation_text(installation));

  std::map<Check::Status, int> counts;
  const auto on_check = [&](const Check& check) {
    ++counts[check.status];
    json["checks"].push_back(
        {{"name", check.name}, {"status", status_name(check.status)}, {"detail", check.detail}});
    say(fmt::format("{:9}{} ({})\n", status_name(check.status), check.name, check.detail));
  };
  const auto on_throughput = [&](const Throughput& timed) {
    say(fmt::format("{}{:8.1f} steps/s of {} rows  {}: {}\n",
                    json["throughput"].empty() ? "\n" : "", timed.steps_per_second,
                    timed.batch_size, timed.model, timed.setting));
    json["throughput"].push_back({{"model", timed.model},
                                  {"setting", timed.setting},
                                  {"batch_size", timed.batch_size},
                                  {"steps_per_second", timed.steps_per_second}});
  };
  run_doctor(flags.options, ranks, {on_check, on_throughput});

  using enum Check::Status;
  print_result(flags.json ? json_text(json)
                          : fmt::format("\n{} passed, {} failed, {} skipped\n", counts[passed],
                                        counts[failed], counts[skipped]));
  return counts[failed] == 0 ? kDone : kFailed;
}

}  // namespace

Command add_doctor(CLI::App& app, const Ranks& ranks) {
  const auto flags = std::make_shared<DoctorFlags>();
  CLI::App& command =
      *app.add_subcommand("doctor", "Check that this machine trains correctly, and time it");
  OptionList options;
  const OptionSection section{options};
  section.add(flags->options.devices,
              {.flag = "devices",
               .placeholder = "LIST",
               .help = "The devices to check: auto, cpu, cuda, or a list such as cuda:0,cuda:1"});
  section.add(flags->options.seconds,
              {.flag = "seconds",
               .bounds = {0, 3600},
               .help = "How long to time each setting; 0 skips the timing"});
  declare_threads(section, flags->options.threads);
  add_json_option(options, flags->json);
  command.footer(R"(Examples:
  causalgan doctor
  mpiexec -n 4 causalgan doctor --seconds 5)");
  return {
      &command, options,
      [flags, ranks](const Settings& /*settings*/) { return run_doctor_command(*flags, ranks); },
      /*on_every_rank=*/true};
}

}  // namespace causalgan::app
