#include <nlohmann/json.hpp>
#include "commands.h"
#include "console.h"
#include "flags.h"
#include "run/use/asking.h"
#include "run/use/command_options.h"
#include "run/use/sharing.h"

namespace causalgan::app {
namespace {

struct QueryFlags {
  RunChoice run;
  Question question;
  bool json = false;
};

nlohmann::ordered_json estimate_json(const Estimate& estimate, const char* name) {
  return {{name, estimate.value},
          {"standard_error", estimate.standard_error},
          {"exact", estimate.is_exact}};
}

nlohmann::ordered_json answer_json(const Answer& answer) {
  const char* name = answer.is_mean ? "mean" : "probability";
  nlohmann::ordered_json json = estimate_json(answer.estimate, name);
  json["of"] = answer.subject;
  if (answer.against) {
    json["against"] = estimate_json(*answer.against, name);
    json["effect"] = estimate_json(difference(answer.estimate, *answer.against), "difference");
  }
  return json;
}

std::string estimate_text(const Estimate& estimate) {
  return estimate.is_exact
             ? fmt::format("{:.4g}\n", estimate.value)
             : fmt::format("{:.5g} +- {:.2g}\n", estimate.value, estimate.standard_error);
}

std::string answer_text(const Answers& all, const Answer& answer) {
  const auto line = [&](const std::string& condition, const Estimate& estimate) {
    return fmt::format("{}({}{}{}) = {}", answer.is_mean ? "mean" : "P", answer.subject,
                       condition.empty() ? "" : " | ", condition, estimate_text(estimate));
  };
  if (!answer.against) return line(all.condition, answer.estimate);
  return line(all.condition, answer.estimate) + line(all.against, *answer.against) +
         "effect = " + estimate_text(difference(answer.estimate, *answer.against));
}

ExitCode run_query(const QueryFlags& flags) {
  const TrainedRun run = open_run(flags.run, /*with_pictures=*/false);
  const Answers all = ask(run, flags.question);
  attach_statement({}, run.ledger);
  std::string text;
  nlohmann::ordered_json json;
  for (const Answer& answer : all.answers) {
    text += answer_text(all, answer);
    json["levels"].push_back(answer_json(answer));
  }
  if (all.answers.size() == 1) json = answer_json(all.answers.front());
  add_statement(json, run.ledger);
  print_result(flags.json ? json_text(json) : text);
  return kDone;
}

}  // namespace

Command add_query(CLI::App& app) {
  const auto flags = std::make_shared<QueryFlags>();
  CLI::App& command = *app.add_subcommand(
      "query", "Compute a probability, a mean or an effect, under --do and --given");
  OptionList options = declare_query_options(flags->run, flags->question);
  add_json_option(options, flags->json);
  command.footer(R"(Examples:
  causalgan query runs/001 Male=1 --given Mustache=1
  causalgan query runs/001 Mouth_Slightly_Open=1 --do Smiling=1 --against Smiling=0
  causalgan query runs/digits intensity --given 'thickness>3')");
  return {&command, options, [flags](const Settings& /*settings*/) { return run_query(*flags); }};
}

}  // namespace causalgan::app
