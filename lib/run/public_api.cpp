#include "causalgan/causalgan.h"

#include "causalgan/run/options/resolve.h"
#include "causalgan/run/options/training_options.h"
#include "causalgan/run/train/training.h"
#include "causalgan/run/use/command_options.h"
#include "causalgan/scm/query/changes.h"
#include "causalgan/scm/query/label_csv.h"
#include "causalgan/scm/query/label_sampler.h"

namespace causalgan {

struct Run::State {
  TrainedRun trained;
};

namespace {

fs::path train_with(const Run::Flags& flags, bool images) {
  TrainingRequest blank = read_request({}, images);
  const OptionList offered = declare_training_options(blank.options, blank.invocation);
  Settings settings;
  for (const auto& [flag, value] : flags) {
    std::ranges::copy(settings_for(offered, images ? "train" : "pretrain", flag, {value}),
                      std::back_inserter(settings));
  }
  if (read_request(settings, images).invocation.dry_run)
    throw InputError("--dry-run trains nothing, so there would be no run");
  const RunPlan plan = plan_request(settings, images);
  train_run(plan);
  return plan.folder.path;
}

}  // namespace

Run Run::train(const Flags& flags) {
  return open(train_with(flags, /*images=*/true));
}

Run Run::pretrain(const Flags& flags) {
  return open(train_with(flags, /*images=*/false));
}

Run Run::open(const fs::path& folder) {
  return Run(std::make_shared<const State>(open_run({folder.string()})));
}

const fs::path& Run::folder() const {
  return state_->trained.folder.path;
}

std::vector<std::string> Run::nodes() const {
  return variable_names(state_->trained.record.schema);
}

std::optional<std::string> Run::privacy_statement() const {
  const std::optional<Ledger>& ledger = state_->trained.ledger;
  return ledger ? std::optional(ledger->statement()) : std::nullopt;
}

Run::Samples Run::sample(std::int64_t count, const Scenario& scenario, std::uint64_t seed) const {
  return draw(count, scenario, seed, /*with_pictures=*/false);
}

Run::Samples Run::sample_pictures(std::int64_t count, const Scenario& scenario,
                                  std::uint64_t seed) const {
  return draw(count, scenario, seed, /*with_pictures=*/true);
}

Run::Samples Run::draw(std::int64_t count, const Scenario& scenario, std::uint64_t seed,
                       bool with_pictures) const {
  SampleOptions options{{}, count};
  require_valid(declare_sample_options(options));
  const TrainedRun& run = state_->trained;
  const Schema& schema = run.record.schema;
  const Query query = parse_scenario(schema, {scenario.actions, scenario.given});
  run.warn_about(query);
  const std::vector<float> values = LabelSampler(run.scm, query, seed).next(count);

  Samples samples;
  const LabelCsv spelling(schema, query);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i % schema.size() == 0) samples.rows.emplace_back();
    const Variable& node = schema[i % schema.size()];
    // A level needs no quotes outside a CSV file.
    samples.rows.back().push_back(
        node.is_discrete() ? node.format(values[i]) : spelling.field(i % schema.size(), values[i]));
  }
  if (!with_pictures) return samples;
  for (Image& image : run.images().draw(values, seed, 0))
    samples.pictures.push_back(
        {image.width, image.height, image.channels, std::move(image.pixels)});
  return samples;
}

std::vector<Run::Value> Run::query(const std::vector<std::string>& targets,
                                   const Scenario& scenario, std::uint64_t seed) const {
  if (targets.empty()) throw InputError("a query needs a target, such as a node's name");
  std::vector<Value> values;
  for (const Answer& answer :
       ask(state_->trained, {targets, scenario.actions, scenario.given, {}, {.seed = seed}})
           .answers) {
    values.push_back({answer.subject, answer.estimate.value, answer.estimate.standard_error});
    if (answer.interval) values.back().interval = {answer.interval->low, answer.interval->high};
  }
  return values;
}

}  // namespace causalgan
