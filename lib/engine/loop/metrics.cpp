#include "causalgan/engine/loop/metrics.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "causalgan/core/text.h"

namespace causalgan {
namespace {

fs::path rewound(const fs::path& path, const std::string& stage, std::int64_t step) {
  if (!fs::exists(path)) return path;
  std::string kept;
  for (const std::string& line : split(read_file(path), '\n')) {
    // A killed process can leave half a line.
    const auto entry = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (entry.is_object() &&
        (entry.value("stage", "") != stage || entry.value("step", std::int64_t{0}) <= step)) {
      kept += line + '\n';
    }
  }
  write_file_atomically(path, kept);
  return path;
}

}  // namespace

MetricsLog::MetricsLog(const fs::path& path, const std::string& stage, std::int64_t resumed_step)
    : file_(rewound(path, stage, resumed_step), File::Mode::append) {}

void MetricsLog::write(const Progress& progress) {
  nlohmann::ordered_json entry = {{"stage", progress.stage}, {"step", progress.position.step}};
  if (!progress.privacy) {
    entry["seconds"] = std::round(progress.position.seconds * 1e6) / 1e6;
    entry["rows_seen"] = progress.position.rows_seen;
  } else if (progress.privacy->epsilon) {
    entry["epsilon"] = *progress.privacy->epsilon;
  }
  entry["loss"] = nlohmann::ordered_json::object();
  const auto add = [&](const char* key, const NamedValues& values) {
    for (const auto& [name, value] : values) {
      // Going through text keeps only a float's digits, where a cast to double would add more.
      entry[key][name] = parse_number(fmt::format("{}", value)).value_or(0);
    }
  };
  add("loss", progress.losses);
  add("fit", progress.fit);
  file_.write(entry.dump() + '\n');
}

}  // namespace causalgan
