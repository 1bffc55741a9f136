#include <fmt/ranges.h>

#include <atomic>
#include <csignal>
#include <nlohmann/json.hpp>

#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/run/options/resolve.h"
#include "causalgan/run/options/training_options.h"
#include "causalgan/run/plan/describe.h"
#include "causalgan/run/store/covered_places.h"
#include "causalgan/run/train/training.h"
#include "causalgan/run/use/sharing.h"
#include "commands.h"
#include "console.h"
#include "fit.h"
#include "flags.h"

// `train`, and `pretrain`, which is its first stage alone.
namespace causalgan::app {
namespace {

struct TrainingFlags {
  RunOptions options;  // These lack the defaults that depend on other flags; see resolve_request.
  Invocation invocation;
  std::string preview;
  bool json = false;
};

std::atomic<bool> interrupted = false;

/// Turns SIGINT, SIGTERM, SIGUSR1 and SIGHUP into a request to save and stop.
void catch_signals() {
  const auto stop = [](int /*signal*/) { interrupted = true; };
  interrupted = false;
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) std::signal(signal, stop);
  // Under nohup, a lost terminal must not stop the run.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) std::signal(SIGHUP, stop);
}

std::string query_flags(const Schema& schema, const Query& query) {
  std::string text;
  const auto add = [&](std::string_view flag, const Assignment& assignment) {
    text += fmt::format(" {} {}", flag, shell_word(assignment.describe(schema)));
  };
  for (const Assignment& set : query.interventions) add("--do", set);
  for (const Assignment& seen : query.evidence) add("--given", seen);
  return text;
}

std::string summary(const RunPlan& plan, const RunResult& result) {
  const std::string program = program_name();
  const std::string run = shell_word(plan.folder.path.string());
  std::string text = result.finished ? fmt::format("Finished {}.\n", run)
                                     : fmt::format("Stopped and saved {} at {} step {}.\n", run,
                                                   result.stage, result.step);
  text += describe_fit(result.fit);
  if (result.ledger) text += result.ledger->statement() + '\n';
  if (const std::int64_t best = result.best_checkpoint; best > 0) {
    text += best == plan.folder.last_checkpoints().newest_step()
                ? "The last checkpoint is the best.\n"
                : fmt::format(
                      "The best checkpoint is that of step {0}. Commands use it "
                      "with --checkpoint {0}.\n",
                      best);
  }
  if (!result.figure.empty()) text += fmt::format("Look at {}\n", result.figure.string());
  if (!result.report.empty()) text += fmt::format("The report is {}\n", result.report.string());
  text += "Try next:\n";
  if (!result.finished) {
    text += fmt::format("  {} {} --resume --out {}\n", program,
                        plan.options().images ? "train" : "pretrain", run);
  }
  for (const Query& query : result.examples) {
    text +=
        fmt::format("  {} sample {}{} {}\n", program, run, query_flags(plan.record.schema, query),
                    result.figure.empty()    ? "-n 10"
                    : query.evidence.empty() ? "--out do.png"
                                             : "--out given.png");
  }
  if (!result.figure.empty())
    text += fmt::format("  {} sample {} -n 1000 --out generated/\n", program, run);
  if (result.stage == kEditorStage && !result.examples.empty()) {
    text +=
        fmt::format("  {} counterfactual {}{} {} --out edited/\n", program, run,
                    query_flags(plan.record.schema, result.examples.back()),
                    plan.record.held_out_rows != 0 ? "--held-out"
                                                   : "--data " + shell_word(plan.options().data));
  }
  return text;
}

std::string summary_json(const RunPlan& plan, const RunResult& result) {
  nlohmann::ordered_json json = {{"run", plan.folder.path.string()},
                                 {"finished", result.finished},
                                 {"stage", result.stage},
                                 {"step", result.step}};
  if (!result.figure.empty()) json["figure"] = result.figure.string();
  if (!result.report.empty()) json["report"] = result.report.string();
  if (result.best_checkpoint > 0) json["best_checkpoint"] = result.best_checkpoint;
  add_fit(json, result.fit);
  add_statement(json, result.ledger);
  return json_text(json);
}

ExitCode run_training(const TrainingFlags& flags, const Settings& settings, const Ranks& ranks) {
  ranks.require_same_flag("--dry-run", flags.invocation.dry_run);
  ranks.require_same_flag("--json", flags.json);
  const RunPlan plan = plan_request(settings, flags.options.images, ranks);
  if (!flags.preview.empty() && ranks.leads()) {
    const Image sheet = preview_images(plan);
    require_true_statements("--preview", flags.preview, std::nullopt);
    make_folder(fs::path(flags.preview).parent_path());
    write_file_atomically(flags.preview, encode_png(sheet));
    attach_statement(flags.preview, std::nullopt);
    log_info("{} shows what the networks see", flags.preview);
  }
  if (flags.invocation.dry_run) {
    rehearse_run(plan);
    print_result(flags.json ? plan_to_json(plan) + '\n'
                            : fmt::format("{}\n", fmt::join(describe_plan(plan), "\n")));
    return kDone;
  }
  for (const std::string& line : describe_plan(plan)) log_info("{}", line);
  const auto on_start = [&] {
    send_event({{"event", "start"}, {"run", plan.folder.path.string()}});
    catch_signals();
    show_warnings_of_every_rank();
  };
  const RunResult result =
      train_run(plan, {on_start, show_progress, [] { return interrupted.load(); }});
  print_summary(flags.json ? summary_json(plan, result) : summary(plan, result));
  return ranks.any(interrupted) && !result.finished ? kInterrupted : kDone;
}

Command add_training_command(CLI::App& command, const Ranks& ranks, bool images) {
  const auto flags = std::make_shared<TrainingFlags>();
  flags->options.images = images;
  OptionList options = declare_training_options(flags->options, flags->invocation);
  OptionSection{.options = options, .group = "Pictures", .is_offered = images}.add(
      flags->preview, {.flag = "preview",
                       .placeholder = "FILE.png",
                       .help = "Write a sheet of the real pictures as the networks will see them"});
  add_json_option(options, flags->json);
  return {
      &command, options,
      [flags, ranks](const Settings& settings) { return run_training(*flags, settings, ranks); },
      /*on_every_rank=*/true,
      [images]() -> const auto& {
        static const std::array defaults = {training_defaults(false), training_defaults(true)};
        return defaults.at(images ? 1 : 0);
      }};
}

}  // namespace

Command add_pretrain(CLI::App& app, const Ranks& ranks) {
  CLI::App& command = *app.add_subcommand(
      "pretrain", "Train only the controller, which generates labels along the graph");
  command.footer(R"(Examples:
  causalgan pretrain --graph big_causal_graph --data list_attr_celeba.txt --out runs/labels
  causalgan pretrain --graph clinic.dot --data patients.csv --node age:continuous:0,100
  causalgan pretrain --config pretrain.toml    (flags as TOML keys: steps = 5000))");
  return add_training_command(command, ranks, /*images=*/false);
}

Command add_train(CLI::App& app, const Ranks& ranks) {
  CLI::App& command = *app.add_subcommand(
      "train", "Train a model of the labels and then of the images, by default on the demo");
  command.footer(R"(Examples:
  causalgan train
  causalgan train --graph big_causal_graph --data data/celeba --image-size 32 --plan-minutes 10
  causalgan train --graph clinic.dot --data scans/ --init runs/001 --image-size 64x48
  causalgan train --controller runs/labels --data photos/ --towers 4 --dry-run
  causalgan train --graph faces.dot --data photos/ --dp-epsilon 8 --group-by person
  causalgan train --resume --out runs/001 --steps 40000
  causalgan train --resume --out runs/001 --editor --plan-minutes 10
  mpiexec -n 4 causalgan train --graph big_causal_graph --data data/celeba --batch-size 256
  causalgan train --config train.toml    (flags as TOML keys: batch-size = 128))");
  return add_training_command(command, ranks, /*images=*/true);
}

}  // namespace causalgan::app
