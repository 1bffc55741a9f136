#include <nlohmann/json.hpp>
#include <ranges>
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/run/store/edit_scores_file.h"
#include "causalgan/run/use/command_options.h"
#include "causalgan/run/use/evaluation.h"
#include "causalgan/run/use/output.h"
#include "causalgan/run/use/sharing.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

using EvalJson = nlohmann::ordered_json;

struct EvalFlags {
  RunChoice run;
  EvaluationOptions options;
  std::string out;
  bool json = false;
};

EvalJson labels_json(const LabelScores& scores) {
  EvalJson json = {{"rows", scores.rows}, {"samples", scores.samples}};
  if (scores.joint) {
    json["tvd"] = scores.joint->distance;
    json["tvd_floor"] = scores.joint->floor;
  }
  for (const auto& [key, list] : {std::pair("marginals", &scores.marginals),
                                  {"mechanisms", &scores.mechanisms},
                                  {"pairs", &scores.pairs}}) {
    json[key] = EvalJson::array();
    for (const auto& [of, distance, floor] : *list)
      json[key].push_back({{"of", of}, {"tvd", distance}, {"floor", floor}});
  }
  return json;
}

EvalJson set_json(const Schema& schema, const SetScores& scores) {
  EvalJson json = {{"agreement", mean_score(scores.agreement)},
                   {"train_on_these_test_on_real", mean_score(scores.teaching)},
                   {"variety", scores.variety},
                   {"nearest_training_distance", scores.nearest},
                   {"copies", scores.copies},
                   {"frechet_distance", scores.frechet},
                   {"precision", scores.precision},
                   {"recall", scores.recall}};
  for (std::size_t n = 0; n < schema.size(); ++n) {
    if (schema[n].conditions_image)
      json["nodes"][schema[n].name] = {{"agreement", scores.agreement[n]},
                                       {"train_on_these_test_on_real", scores.teaching[n]}};
  }
  return json;
}

EvalJson images_json(const Schema& schema, const ImageScores& scores, const std::string& features) {
  EvalJson json = {{"compared", scores.compared},
                   {"features", features},
                   {"real", set_json(schema, scores.real)},
                   {"generated", set_json(schema, scores.generated)},
                   {"warnings", scores.warnings}};
  for (const auto& [key, nodes] :
       {std::pair("unreadable", &scores.unreadable), {"exaggerated", &scores.exaggerated}}) {
    json[key] = EvalJson::array();
    for (const int n : *nodes) json[key].push_back(schema[n].name);
  }
  for (const auto& [node, done, kept] : scores.edits)
    json["counterfactuals"][schema[node].name] = {{"done", done}, {"others_kept", kept}};
  return json;
}

std::string labels_text(const LabelScores& scores) {
  const auto cell = [](const Distance& d) {
    return fmt::format("{:.4f} ({:.4f})", d.distance, d.floor);
  };
  std::string text = fmt::format(
      "Labels: total variation distance from {}, and in brackets that of a perfect model\n",
      count_of(scores.rows, "row"));
  if (scores.joint) text += fmt::format("  {:42}{}\n", "all nodes together", cell(*scores.joint));
  text += fmt::format("  {:42}{:18}{}\n", "", "alone", "given its parents");
  for (std::size_t n = 0; n < scores.marginals.size(); ++n) {
    text += fmt::format("  {:41} {:18}{}\n", scores.marginals[n].of, cell(scores.marginals[n]),
                        cell(scores.mechanisms[n]));
  }
  if (!scores.pairs.empty()) text += "  the worst pairs\n";
  for (const Distance& pair : scores.pairs | std::views::take(5))
    text += fmt::format("    {:39} {}\n", pair.of, cell(pair));
  return text;
}

std::string images_text(const Schema& schema, const ImageScores& scores,
                        const std::string& features) {
  const SetScores& real = scores.real;
  const SetScores& generated = scores.generated;
  std::string text = fmt::format("\n{:44}{:18}generated\n", "Images", "held-out real");
  const auto add = [&](const std::string& name, double left, double right) {
    if (!std::isnan(left))
      text += fmt::format("  {:41} {:<18.3f}{}\n", name, left,
                          std::isnan(right) ? "-" : fmt::format("{:.3f}", right));
  };
  add("agreement with the labels", mean_score(real.agreement), mean_score(generated.agreement));
  for (std::size_t n = 0; n < schema.size(); ++n)
    add("  " + schema[n].name, real.agreement[n], generated.agreement[n]);
  for (const int n : scores.unreadable)
    text += fmt::format("    {:39} cannot be read from real pictures\n", schema[n].name);
  add("train on this kind, test on real", mean_score(real.teaching),
      mean_score(generated.teaching));
  add("variety within a label", real.variety, generated.variety);
  add("distance to the nearest training image", real.nearest, generated.nearest);
  add("share of near copies", real.copies, generated.copies);
  text += fmt::format("  in the features of {}, on {}\n", features,
                      count_of(scores.compared, "picture"));
  add("  Frechet distance", real.frechet, generated.frechet);
  add("  precision", real.precision, generated.precision);
  add("  recall", real.recall, generated.recall);
  text += fmt::format("\n{:44}{:18}others stay\n", "Counterfactuals, as the classifier reads",
                      "it changes");
  for (const auto& [node, done, kept] : scores.edits) add("do " + schema[node].name, done, kept);
  return text;
}

std::string edits_text(const Schema& schema, const RealEditScores& scores) {
  const auto cell = [](double x) { return std::isnan(x) ? "-" : fmt::format("{:.3f}", x); };
  constexpr const char* kRow = "{:30} {:15}{:14}{:13}{:8}{}\n";
  std::string text = fmt::format("\nThe editor, on {}\n", count_of(scores.images, "real picture"));
  text += fmt::format(kRow, "", "effectiveness", "on originals", "others stay", "change",
                      "reversibility");
  for (const NodeEditScores& node : scores.nodes) {
    text += fmt::format(kRow, "  do " + schema[node.node].name, cell(node.effectiveness),
                        cell(node.on_originals), cell(node.others_kept), cell(node.change),
                        cell(node.reversibility));
  }
  text +=
      fmt::format("  composition, the change under a null action: {}\n", cell(scores.composition));
  constexpr const char* kDirection = "{:30} {:24}{:24}{}\n";
  text += '\n' + fmt::format(kDirection, "Against real pictures", "completeness in pixels",
                             "in features", "realism");
  for (const NodeEditScores& node : scores.nodes) {
    for (const auto& [to, quality] : node.directions) {
      text += fmt::format(kDirection, fmt::format("  {} to {}", schema[node.node].name, to),
                          quality.completeness.text(), quality.feature_completeness.text(),
                          quality.realism.text());
    }
  }
  return text;
}

ExitCode run_eval(const EvalFlags& flags) {
  const TrainedRun run = open_run(flags.run, !flags.options.labels_only);
  require_outside_private_run(run, flags.out);
  if (!flags.out.empty()) make_folder(flags.out);
  const Evaluation evaluation = evaluate(run, flags.options);
  const std::string features =
      flags.options.features.empty() ? "the classifier" : flags.options.features;

  EvalJson json = {{"labels", labels_json(evaluation.labels)}};
  std::string text = labels_text(evaluation.labels);
  if (const std::optional<ImageScores>& images = evaluation.images) {
    json["images"] = images_json(run.record.schema, *images, features);
    text += images_text(run.record.schema, *images, features);
    for (const std::string& warning : images->warnings) log_warning("{}", warning);
    if (!flags.out.empty()) write_image(fs::path(flags.out) / "nearest.png", images->nearest_sheet);
  }
  if (const auto& edits = evaluation.edits) {
    json["editor"] = edit_scores_json(run.record.schema, *edits);
    text += edits_text(run.record.schema, *edits);
    for (const std::string& warning : edits->warnings) log_warning("{}", warning);
    if (!flags.out.empty()) write_image(fs::path(flags.out) / "edits.png", edits->sheet);
  }
  add_lack_of_cover(json, run.ledger);
  if (run.ledger) text += fmt::format("\n{}\n", kNotCovered);
  if (!flags.out.empty()) write_file_atomically(fs::path(flags.out) / "eval.json", json_text(json));
  print_result(flags.json ? json_text(json) : text);
  return kDone;
}

}  // namespace

Command add_eval(CLI::App& app) {
  const auto flags = std::make_shared<EvalFlags>();
  CLI::App& command =
      *app.add_subcommand("eval", "Measure a run's labels and images against real ones");
  OptionList options = declare_evaluation_options(flags->run, flags->options);
  OptionSection{options}.add(
      flags->out, {.flag = "out",
                   .placeholder = "DIR",
                   .help = "Also write into this folder eval.json, nearest.png with the real "
                           "pictures nearest to generated ones, and an editor's edits.png"});
  add_json_option(options, flags->json);
  command.footer(R"(Examples:
  causalgan eval runs/001
  causalgan eval runs/001 --features resnet18.pt --out evaluation/)");
  return {&command, options, [flags](const Settings& /*settings*/) { return run_eval(*flags); }};
}

}  // namespace causalgan::app
