#include "causalgan/run/use/trained_run.h"
#include <ATen/Parallel.h>
#include <list>
#include <ranges>
#include <set>
#include "causalgan/causalgan.h"
#include "causalgan/core/json.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/backend/devices.h"
#include "causalgan/engine/backend/stream.h"
#include "causalgan/engine/backend/torch_settings.h"
#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/editor/editor.h"
#include "causalgan/run/plan/privacy_plan.h"
#include "causalgan/run/store/weights.h"
#include "causalgan/run/use/findings.h"
#include "causalgan/scm/noisy/noisy_tables.h"
#include "causalgan/scm/noisy/round_objective.h"
#include "causalgan/scm/query/label_sampler.h"
#include "causalgan/scm/query/overlap.h"
#include "causalgan/scm/query/twin_mechanisms.h"

namespace causalgan {

namespace {

/// The regressions that a checkpoint's rounds give. Counted nodes do not change with the steps.
Scm rounds_at(std::int64_t step, const RunFolder& folder, const RunRecord& record) {
  const Labels no_rows{record.schema, {}};
  const TablePlan tables(record.schema, record.options.scm.table_cells.value_or(0));
  Regressions known(record.schema.size());
  if (!tables.tables.empty()) known = *load_scm(folder, record).regressions;
  for (const int n : all_nodes(record.schema)) {
    if (!tables.is_counted[n]) known[n] = {};
  }
  const std::int64_t units =
      record.options.privacy.is_on() ? read_ledger(folder).units : record.rows;
  RoundObjective objective(
      no_rows, {record.schema, known, static_cast<double>(units), 0, record.options.seed}, {});
  folder.checkpoints(kScmStage).restore_state(step, objective);
  return objective.scm(record.options.scm.replicates.value_or(0));
}

Scm scm_at(std::int64_t step, const RunFolder& folder, const RunRecord& record) {
  if (step == 0 || folder.has_begun_after(kScmStage)) return load_scm(folder, record);
  const Checkpoints checkpoints = folder.checkpoints(kScmStage);
  if (checkpoints.has_group(step, RoundObjective::kGroup)) return rounds_at(step, folder, record);
  // A stage without steps has its result as that of its last one.
  const std::optional<Scm> networks = networks_in(checkpoints, step, record);
  return networks && (record.options.scm.takes_steps() || step != record.options.scm_stage.steps)
             ? *networks
             : load_scm(folder, record);
}

Generator generator_at(std::int64_t step, const TrainedRun& run) {
  Generator generator(run.record.schema, run.record.options.gan);
  generator.adopt(
      run.folder.last_checkpoints().sampling_weights(step, "generator", generator.network.layout()),
      run.scm, run.record.options.seed);
  return generator;
}

}  // namespace

const Generator& TrainedRun::images() const {
  if (generator) return *generator;
  if (record.options.images)
    throw InputError("{} does not exist: the run has not saved that stage yet",
                     folder.generator().string());
  throw InputError(
      "{0} has a controller but no image generator, so it samples only to a .csv file. "
      "To add images: causalgan train --controller {0} --data FOLDER",
      folder.path.string());
}

namespace {

/// Marks the nodes that the query's interventions set, and their descendants.
std::vector<bool> moved_by(const Query& query, const Schema& schema) {
  const MixedGraph graph = mixed_graph_of(schema);
  return graph.descendants(graph.set_of(query.acted_nodes()));
}

/// Warns if a shift or a draw often takes a continuous node beyond the data. `values` is [rows,
/// nodes].
void warn_of_changes_outside(const Schema& schema, const Query& query,
                             std::span<const float> values) {
  constexpr double kOften = 0.05;
  for (const Change& change : query.changes) {
    const Variable& node = schema[change.node];
    double share = 0;
    for (std::size_t i = change.node; i < values.size() && !node.is_discrete(); i += schema.size())
      share += node.clamp(values[i]) != values[i]
                   ? static_cast<double>(schema.size()) / static_cast<double>(values.size())
                   : 0;
    if (share < kOften || change.kind == Change::Kind::keep) continue;
    log_warning(
        R"(in {:.0f}% of the cases, {} leads outside what the model saw of "{}", which is {}: it must extrapolate)",
        100 * share, change.spelling, node.name, node.describe());
  }
}

/// Logs the warnings that are particular to a rewired query, and marks the mechanisms that it has
/// `used`. Returns the rows that each moved mechanism reads, with the number of its node.
std::vector<std::pair<int, std::vector<float>>> inspect_twin(const Scm& scm, const Query& query,
                                                             std::span<const int> wanted,
                                                             std::vector<bool>& used,
                                                             std::set<std::string>& coupled) {
  constexpr std::size_t kMostInspected = 30;
  const Schema& schema = scm.model.schema;
  const Scm twin = twin_scm(scm, query, wanted);
  const TwinNetwork& twin_network = twin.twin_mechanisms->twin_network();
  LabelSampler sampler(twin, twin_network.query, 0);
  sampler.warn();
  const std::vector<float> values = sampler.next(1000);
  warn_of_changes_outside(schema, query, twin.twin_mechanisms->project(values));
  const std::vector<bool> moved = moved_by(query, schema);
  std::vector<std::pair<int, std::vector<float>>> inputs;
  for (int n = 0; n < std::ssize(twin_network.nodes); ++n) {
    const TwinNetwork::Node& node = twin_network.nodes[n];
    if (!node.estimand) continue;
    used[node.base] = true;
    for (const Estimand::Factor& factor : node.estimand->factors)
      used[factor.estimand->node] = true;
    if (node.kind == TwinNetwork::Node::Kind::coupled) coupled.insert(schema[node.base].name);
    if (node.is_acted_world && moved[node.base] && inputs.size() < kMostInspected)
      inputs.emplace_back(node.base, twin.twin_mechanisms->typical_inputs(n, values));
  }
  return inputs;
}

/// Rows from the model, which stand in for the data where a run may keep no record of that.
Labels synthetic_rows(const TrainedRun& run) {
  constexpr std::int64_t kMostValues = 200'000;
  const Schema& schema = run.record.schema;
  const std::int64_t rows =
      std::clamp<std::int64_t>(kMostValues / std::ssize(schema), 1, run.record.rows);
  return {schema, LabelSampler(run.scm, {}, 1).next(rows)};
}

void log_gaps(const TrainedRun& run, std::span<const Overlap::Cases> actions) {
  const fs::path file = run.folder.overlap();
  const bool hides_data = run.ledger || run.record.exported;
  if (actions.empty() || (!hides_data && !fs::exists(file))) return;
  try {
    const std::vector<std::string> gaps =
        (hides_data ? Overlap(synthetic_rows(run)) : Overlap(run.record.schema, read_file(file)))
            .gaps(actions);
    for (const std::string& gap : gaps | std::views::take(3)) log_warning("{}", gap);
  } catch (const InputError& error) {
    log_warning("{} is damaged, so gaps in the data go unnoticed: {}", file.string(),
                plain_message(error));
  }
}

void log_poor_fits(const TrainedRun& run, const std::vector<bool>& used) {
  if (run.ledger) return;
  if (const std::optional<Findings> findings = read_findings(run.folder))
    warn_of_poor_fits(*findings, run.record.schema, used);
}

}  // namespace

void TrainedRun::warn_about(const Query& query, std::span<const int> wanted) const {
  warn_about(query, std::nullopt, wanted);
}

void TrainedRun::warn_about(const Query& query, const std::optional<Query>& against,
                            std::span<const int> wanted, bool starts_from_rows) const {
  const Schema& schema = record.schema;
  const std::vector<int> all = all_nodes(schema);
  std::vector<Query> queries = {query};
  if (against) queries.push_back(*against);
  std::vector<bool> used_by_any(schema.size());
  std::vector<std::vector<float>> samples(queries.size());
  std::vector<Overlap::Cases> actions;
  std::list<std::vector<float>> inputs;
  std::set<std::string> coupled;
  for (std::size_t q = 0; q < queries.size(); ++q) {
    const Query& asked = queries[q];
    if (needs_twin_network(schema, asked)) {
      for (auto& [n, rows] :
           inspect_twin(scm, asked, wanted.empty() ? all : wanted, used_by_any, coupled)) {
        actions.push_back({inputs.emplace_back(std::move(rows)), std::vector<bool>(schema.size()),
                           moved_by(asked, schema)});
        actions.back().used[n] = true;
      }
      continue;
    }
    const std::vector<bool> used =
        Constraints(schema, asked).relevant(schema, wanted.empty() ? all : wanted);
    for (const int n : all) used_by_any[n] = used_by_any[n] || used[n];
    if (asked.interventions.empty() && asked.evidence.empty()) continue;
    LabelSampler sampler(scm, asked, 0);
    sampler.warn();
    // The paper WGAN may need a million tries for each row that meets some evidence.
    if (asked.interventions.empty() || (scm.model.is_paper_wgan() && !asked.evidence.empty()))
      continue;
    samples[q] = sampler.next(1000);
    actions.push_back({samples[q], used, moved_by(asked, schema)});
  }
  if (!coupled.empty()) {
    log_warning(
        "this question needs {} both with and without the action, for the same individual. No data "
        "shows "
        "both, so the answer also rests on the form of the noise that counterfactuals assume.",
        list_some(std::vector(coupled.begin(), coupled.end())));
  }
  if (starts_from_rows) {
    const std::vector<bool> moved = moved_by(query, schema);
    for (const int n : all) used_by_any[n] = used_by_any[n] && moved[n];
  }
  log_poor_fits(*this, used_by_any);
  log_gaps(*this, actions);
}

void TrainedRun::warn_about_counterfactuals(const Query& action, std::span<const float> changed,
                                            bool were_observed) const {
  const std::vector<bool> moved = moved_by(action, record.schema);
  Overlap::Cases cases{changed, moved, moved};
  for (const int n : action.acted_nodes()) cases.used[n] = false;
  warn_of_changes_outside(record.schema, action, changed);
  log_poor_fits(*this, were_observed ? cases.used : std::vector(moved.size(), true));
  log_gaps(*this, std::span(&cases, 1));
}

TrainedRun open_run(const RunChoice& choice, bool with_images) {
  const RunFolder folder{choice.folder};
  const RunRecord record = read_record(folder);
  TrainedRun run{folder, record, scm_at(choice.checkpoint, folder, record), {}, {}};
  if (choice.checkpoint > 0) {
    if (folder.has_begun(kImageStage) && with_images) {
      run.generator = generator_at(choice.checkpoint, run);
    } else if (folder.has_begun(kImageStage)) {
      folder.last_checkpoints().load(choice.checkpoint);  // A step that has none is still refused.
    }
  } else if (with_images && record.options.images && fs::exists(folder.generator())) {
    run.generator = load_generator(folder, record);
  }
  if (choice.threads > 0) at::set_num_threads(choice.threads);
  // Labels alone never wake a GPU, but a device that does not exist is still refused.
  const c10::Device device =
      run.generator || choice.devices != "auto" ? parse_devices(choice.devices).front() : c10::kCPU;
  if (run.generator && !device.is_cpu()) {
    make_current(device);
    prepare_gpu(device);
    run.generator->weights = run.generator->weights.to(device);
  }
  if (with_images && record.options.has_editor && fs::exists(folder.editor())) {
    Editor editor = load_editor(folder, record);
    editor.weights = editor.weights.to(device);
    editor.discriminator_weights = editor.discriminator_weights.to(device);
    run.editor = std::make_shared<const Editor>(std::move(editor));
  }
  // Training charges for steps before it takes them, so a ledger that is read last covers the
  // weights that were read before it.
  if (record.options.privacy.is_on()) run.ledger = read_ledger(folder);
  return run;
}

}  // namespace causalgan
