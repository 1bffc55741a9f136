#include "causalgan/run/audit/audit.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "causalgan/core/child_process.h"
#include "causalgan/core/text.h"
#include "causalgan/run/store/edit_scores_file.h"
#include "causalgan/run/use/command_options.h"
#include "commands.h"
#include "console.h"
#include "flags.h"
#include "open_runs.h"

namespace causalgan::app {
namespace {

struct AuditFlags {
  RunChoice run;
  AuditOptions options;
  std::string classifier;
  bool json = false;
};

UsersClassifier classifier_for(const std::string& command) {
  if (command == "-") {
    return [](const fs::path& folder) {
      return ask_client({{"event", "score"}, {"folder", folder.string()}});
    };
  }
  return [start = words_of_command(command)](const fs::path& folder) {
    const TemporaryFolder scratch;
    std::vector<std::string> words = start;
    words.push_back(folder.string());
    run_child(words, scratch.path() / "scores");
    return read_file(scratch.path() / "scores");
  };
}

void put_changes(nlohmann::ordered_json& json, const ScoreChanges& changes) {
  json["pictures"] = changes.images;
  put_measured(json, "direct", changes.direct);
  put_measured(json, "total", changes.total);
  put_measured(json, "direct_decisions", changes.direct_decisions);
  put_measured(json, "total_decisions", changes.total_decisions);
}

nlohmann::ordered_json effect_json(const AuditedAction& action, const AuditEffect& effect) {
  nlohmann::ordered_json json = {{"action", action.action},
                                 {"score", effect.score},
                                 {"verdict", verdict_name(effect.verdict)},
                                 {"reason", effect.reason}};
  put_changes(json, effect.changes);
  put_measured(json, "placebo", effect.placebo);
  put_measured(json, "real_gap", effect.real_gap);
  put_edit_quality(json, action.quality);
  json["threshold"] = effect.threshold;
  json["tolerance"] = effect.tolerance;
  json["unsure"] = action.unsure;
  json["subgroups"] = nlohmann::ordered_json::array();
  for (const auto& [name, changes] : effect.subgroups)
    put_changes(json["subgroups"].emplace_back(nlohmann::ordered_json{{"subgroup", name}}),
                changes);
  return json;
}

std::string effect_text(const AuditedAction& action, const AuditEffect& effect) {
  std::string text = fmt::format("{} under do {}, on {}: {}. {}\n", effect.score, action.action,
                                 count_of(effect.changes.images, "picture"),
                                 verdict_name(effect.verdict), effect.reason);
  for (const std::vector<std::string>& row : summary_of(action, effect))
    text += fmt::format("  {:18} {:27} {}\n", row[0], row[1], row[2]);
  return text;
}

ExitCode run_audit(const AuditFlags& flags) {
  const UsersClassifier classifier = classifier_for(flags.classifier);
  const TrainedRun& run = opened_run(flags.run, /*with_images=*/true);
  const Audit audit = audit_classifier(run, flags.options, classifier);
  nlohmann::ordered_json json;
  std::string text;
  for (const AuditedAction& action : audit.actions) {
    for (const AuditEffect& effect : action.effects) {
      json["effects"].push_back(effect_json(action, effect));
      text += effect_text(action, effect);
    }
  }
  json["group_by"] = nullptr;
  if (!audit.group_by.empty()) {
    json["group_by"] = audit.group_by;
    text +=
        fmt::format("The intervals allow for several pictures with one \"{}\".\n", audit.group_by);
  }
  if (const std::string& out = flags.options.out; !out.empty()) {
    json["out"] = out;
    text += fmt::format("Look at {}\n", (fs::path(out) / "report.html").string());
  }
  json["warnings"] = logged_warnings();
  add_lack_of_cover(json, run.ledger);
  print_result(flags.json ? json_text(json) : text);
  return kDone;
}

}  // namespace

Command add_audit(CLI::App& app) {
  const auto flags = std::make_shared<AuditFlags>();
  CLI::App& command = *app.add_subcommand(
      "audit", "Measure whether a classifier's scores depend on a label, by editing real pictures");
  OptionList options = declare_audit_options(flags->run, flags->options);
  OptionSection{options}.add(
      flags->classifier,
      {.flag = "classifier",
       .placeholder = "COMMAND",
       .help =
           "A command that gets a folder of PNG files as its last argument, and prints CSV with "
           "file_name and a column for each score. It is started without a shell",
       .required = true});
  add_json_option(options, flags->json);
  command.footer(R"(Examples:
  causalgan audit runs/001 --classifier 'python score.py' --do Male=1 --out audit/
  causalgan audit runs/scans --classifier ./score --do sex=M --do 'age+=10' --data test.csv --json)");
  return {&command, options, [flags](const Settings& /*settings*/) { return run_audit(*flags); }};
}

}  // namespace causalgan::app
