#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/run/use/asking.h"
#include "causalgan/run/use/command_options.h"
#include "causalgan/run/use/effect_table.h"
#include "causalgan/run/use/sharing.h"
#include "commands.h"
#include "console.h"
#include "flags.h"
#include "open_runs.h"

namespace causalgan::app {
namespace {

struct QueryFlags {
  RunChoice run;
  Question question;
  bool json = false;
};

nlohmann::ordered_json estimate_json(const Estimate& estimate, const std::optional<Range>& interval,
                                     const char* name) {
  nlohmann::ordered_json json = {{name, estimate.value},
                                 {"interval", nullptr},
                                 {"standard_error", estimate.standard_error},
                                 {"exact", estimate.is_exact}};
  if (interval) json["interval"] = {interval->low, interval->high};
  return json;
}

nlohmann::ordered_json ratio_json(const std::optional<Ratio>& ratio) {
  nlohmann::ordered_json json = {{"value", nullptr}, {"interval", nullptr}};
  if (ratio) json["value"] = ratio->value;
  if (ratio && ratio->interval) json["interval"] = {ratio->interval->low, ratio->interval->high};
  return json;
}

void add_adjustment(nlohmann::ordered_json& effect, const Adjustment& adjustment) {
  const auto& [action, against] = adjustment.overlap;
  effect["covariates"] = adjustment.covariates;
  effect["overlap"] = {{"rows", {action.rows, against.rows}},
                       {"effective_rows", {action.effective_rows, against.effective_rows}},
                       {"uncovered", {action.uncovered, against.uncovered}}};
  effect["balance"] = nlohmann::ordered_json::array();
  for (const auto& [covariate, before, after] : adjustment.balance)
    effect["balance"].push_back({{"covariate", covariate}, {"before", before}, {"after", after}});
}

nlohmann::ordered_json answer_json(const Answers& all, const Answer& answer) {
  const char* name = answer.is_mean ? "mean" : "probability";
  nlohmann::ordered_json json = estimate_json(answer.estimate, answer.interval, name);
  json["of"] = answer.subject;
  if (answer.against) {
    json["against"] = estimate_json(*answer.against, answer.against_interval, name);
    json["effect"] = estimate_json(difference(answer.estimate, *answer.against),
                                   answer.effect_interval, "difference");
    nlohmann::ordered_json& effect = json["effect"];
    effect["method"] = all.adjustment ? "doubly robust" : "model";
    if (!answer.is_mean) effect["ratio"] = ratio_json(answer.ratio);
    if (!answer.is_mean) effect["odds_ratio"] = ratio_json(answer.odds_ratio);
    if (all.adjustment) add_adjustment(effect, *all.adjustment);
  }
  return json;
}

/// Rounds a value at the second digit of its error.
std::string as_precise_as(double value, double error) {
  if (!(error > 1e-9 * std::abs(value)) || !std::isfinite(error))
    return fmt::format("{:.6g}", value);
  const int decimals = 1 - static_cast<int>(std::floor(std::log10(error)));
  const double unit = std::pow(10.0, -decimals);
  return fmt::format("{:.{}f}", std::round(value / unit) * unit + 0.0, std::max(decimals, 0));
}

std::string estimate_text(const Estimate& estimate, const std::optional<Range>& interval) {
  if (interval) {
    const double error = (interval->high - interval->low) / 2;
    return fmt::format("{}   (95% interval: {} to {})\n", as_precise_as(estimate.value, error),
                       as_precise_as(interval->low, error), as_precise_as(interval->high, error));
  }
  if (estimate.is_exact) return fmt::format("{:.4g}\n", estimate.value);
  // The sampling's error is left out, as it would pass for the answer's.
  return as_precise_as(estimate.value, estimate.standard_error) + '\n';
}

std::string ratio_text(std::string_view name, const std::optional<Ratio>& ratio) {
  if (!ratio || !ratio->interval) return "";
  return fmt::format("{} = {:.3g}   (95% interval: {:.3g} to {:.3g})\n", name, ratio->value,
                     ratio->interval->low, ratio->interval->high);
}

std::string adjustment_text(const Answers& all, const Adjustment& adjustment) {
  constexpr double kWorthTelling = 0.01;
  std::string text =
      fmt::format("This is a doubly robust effect, adjusted for {}.\n",
                  adjustment.covariates.empty() ? "nothing" : list_some(adjustment.covariates));
  for (std::size_t arm = 0; const auto& [rows, effective, uncovered] : adjustment.overlap) {
    text += fmt::format("  {}: {}, which count as {:.0f}", arm++ == 0 ? all.condition : all.against,
                        count_of(rows, "row"), effective);
    if (uncovered >= kWorthTelling)
      text += fmt::format("; too few resemble {:.0f}% of the population, which widens the interval",
                          100 * uncovered);
    text += '\n';
  }
  if (adjustment.balance.empty()) return text;
  const auto& [covariate, before, after] = adjustment.balance.front();
  return text +
         fmt::format(
             "  worst balance: {} differs by {:.2f} deviations, and by {:.2f} without weights\n",
             covariate, std::abs(after), std::abs(before));
}

std::string answer_text(const Answers& all, const Answer& answer) {
  const auto line = [&](const std::string& condition, const std::string& value) {
    return fmt::format("{}({}{}{}) = {}", answer.is_mean ? "mean" : "P", answer.subject,
                       condition.empty() ? "" : " | ", condition, value);
  };
  std::string text = line(all.condition, estimate_text(answer.estimate, answer.interval));
  if (!answer.against) return text;
  return text + line(all.against, estimate_text(*answer.against, answer.against_interval)) +
         "effect = " +
         estimate_text(difference(answer.estimate, *answer.against), answer.effect_interval) +
         ratio_text("risk ratio", answer.ratio) + ratio_text("odds ratio", answer.odds_ratio);
}

ExitCode run_for_rows(const TrainedRun& run, const QueryFlags& flags) {
  if (flags.json && flags.question.out.empty()) throw InputError("--json with --rows needs --out");
  const std::int64_t rows = write_effect_table(run, flags.question, print_result);
  if (flags.json)
    print_result(
        json_text({{"rows", rows}, {"out", flags.question.out}, {"warnings", logged_warnings()}}));
  return kDone;
}

ExitCode run_query(const QueryFlags& flags) {
  const TrainedRun& run = opened_run(flags.run, /*with_images=*/false);
  if (!flags.question.rows.empty()) return run_for_rows(run, flags);
  const Answers all = ask(run, flags.question);
  attach_statement({}, run.ledger);
  std::string text;
  nlohmann::ordered_json json;
  if (all.mean) json = answer_json(all, *all.mean);
  for (const Answer& answer : all.answers) {
    text += answer_text(all, answer);
    json["levels"].push_back(answer_json(all, answer));
  }
  if (all.mean) text += answer_text(all, *all.mean);
  if (all.adjustment) text += adjustment_text(all, *all.adjustment);
  if (all.answers.size() == 1) json = answer_json(all, all.answers.front());
  json["condition"] = all.condition;
  if (!all.against.empty()) json["against_condition"] = all.against;
  json["identifiable"] = all.is_identified;
  if (!all.is_identified) text += "NOT IDENTIFIABLE: this answer ignores hidden causes.\n";
  json["warnings"] = logged_warnings();
  if (!all.why_no_intervals.empty()) {
    const std::string caveat = fmt::format(
        "There is no interval, because {}. The answer may be far off.", all.why_no_intervals);
    text += caveat + '\n';
    json["warnings"].push_back(caveat);
  }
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
  causalgan query runs/digits intensity --given 'thickness>3'
  causalgan query runs/clinic pain --do 'dose*=1.1' --against 'dose*=1'
  causalgan query runs/clinic pain --do drug=1 --against drug=0 --before drug=1    (on the treated)
  causalgan query runs/clinic pain --do drug=1 --against drug=0 --keep sleep       (a direct effect)
  causalgan query runs/clinic pain --do drug=1 --against drug=0 --rows patients.csv --out effects.csv)");
  return {&command, options, [flags](const Settings& /*settings*/) { return run_query(*flags); }};
}

}  // namespace causalgan::app
