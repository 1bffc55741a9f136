#include "causalgan/run/plan/plan.h"

#include <algorithm>
#include <cmath>

#include "causalgan/causalgan.h"
#include "causalgan/core/allocator.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/batch_plan.h"
#include "causalgan/data/demo/demo.h"
#include "causalgan/engine/backend/devices.h"
#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/graph/load_graph.h"
#include "causalgan/run/options/defaults.h"
#include "causalgan/run/options/network_options.h"
#include "causalgan/run/options/private_defaults.h"
#include "causalgan/run/options/resolve.h"
#include "causalgan/run/options/training_options.h"
#include "causalgan/run/plan/agreement.h"
#include "causalgan/run/plan/footprint.h"
#include "causalgan/run/plan/loading.h"
#include "causalgan/run/plan/packing.h"
#include "causalgan/run/plan/placing.h"
#include "causalgan/run/plan/privacy_advice.h"
#include "causalgan/run/plan/private_count.h"
#include "causalgan/run/plan/regression_plan.h"
#include "causalgan/run/plan/resume.h"
#include "causalgan/run/plan/starting_run.h"
#include "causalgan/run/plan/time_budget.h"
#include "causalgan/run/stages.h"
#include "causalgan/run/store/covered_places.h"
#include "causalgan/run/store/held_out_list.h"
#include "causalgan/run/store/weights.h"
#include "causalgan/scm/regression/related_roots.h"

namespace causalgan {
namespace {

void choose_sources(RunOptions& options) {
  if (options.data.empty() && options.graph.empty() && options.scm_run.empty()) {
    options.data = kDemoName;
  }
  if (options.data.empty()) {
    throw InputError(R"(--data is missing: name a dataset folder, a table, or "{}")", kDemoName);
  }
}

/// With absolute paths, the run can be resumed from any directory.
void make_paths_absolute(RunOptions& options) {
  const auto absolute = [](std::string& path) {
    if (!path.empty()) path = fs::absolute(path).lexically_normal().string();
  };
  if (options.data != kDemoName) absolute(options.data);
  if (!is_built_in_graph(options.graph)) absolute(options.graph);
  absolute(options.dataset.images);
  std::ranges::for_each(options.dataset.joins, absolute);
  absolute(options.scm_run);
  absolute(options.init_run);
}

/// Takes the SCM, and with it the graph and the nodes' kinds, from another run.
Scm borrow_scm(const RunFolder& lender, RunOptions& options, const Ranks& ranks) {
  const RunRecord record = read_record(lender, ranks);
  if (!options.nodes.empty()) {
    throw InputError("--node cannot go with --controller, whose nodes are fixed already");
  }
  const auto same_node = [](const CausalGraph::Node& a, const Variable& b) {
    Variable placed = b;
    placed.take_place_of(a);
    if (b.is_related_root() && placed.parents.empty()) placed.parents = placed.proxies = b.proxies;
    return placed == b;
  };
  if (!options.graph.empty() &&
      !std::ranges::equal(
          load_graph(options.graph, {}, options.image_node, record.options.dataset.is_current())
              .nodes(),
          record.schema, same_node)) {
    throw InputError(
        "the controller of {} was trained on another graph than {}. Leave --graph out.",
        lender.path.string(), options.graph);
  }
  if (!options.image_node.empty() && options.image_node != record.options.image_node) {
    throw InputError(
        "--image-node is part of the graph, so give it to the run that trains the controller");
  }
  options.graph.clear();
  options.image_node = record.options.image_node;
  options.scm = record.options.scm;
  options.scm_stage = record.options.scm_stage;
  return load_scm(lender, record, ranks);
}

RunFolder choose_folder(const Invocation& invocation, const Ranks& ranks) {
  const bool numbered = ranks.leads() && invocation.out.empty();
  return {ranks.broadcast(numbered ? next_numbered_run("runs").path.string() : invocation.out)};
}

/// A resumed run keeps its cache's folder. With an absolute path, later commands find it too.
void choose_cache(Invocation& invocation, const Invocation& earlier) {
  if (invocation.cache_dir.empty()) invocation.cache_dir = earlier.cache_dir;
  if (!invocation.cache_dir.empty())
    invocation.cache_dir = fs::absolute(invocation.cache_dir).lexically_normal().string();
}

/// Keeps the run and its cache of real images away from statements that are not true of them.
void require_places_apart(const RunPlan& plan, const RunOptions& options,
                          const Invocation& invocation) {
  if (!plan.resumes && plan.ranks.leads())
    require_true_statements("--out", fs::absolute(plan.folder.path / "..").lexically_normal(), {});
  if (!options.images || !options.privacy.is_on()) return;
  if (const fs::path cache = cache_folder(invocation); lies_in(cache, plan.folder.path)) {
    throw InputError(
        "the image cache {} holds real pictures, so it cannot lie in the private run's folder. "
        "Choose another --cache-dir.",
        cache.string());
  }
}

std::int64_t steps_in_epochs(double epochs, std::int64_t rows, RunOptions& options) {
  const BatchPlan batches(rows, options.last_stage().batch_size, options.seed);
  const double per_step =
      stage_named(options.images ? kImageStage : kScmStage).batches_per_step(options);
  return std::llround(std::min(
      std::ceil(epochs * static_cast<double>(batches.steps_per_epoch()) / per_step), kMostSteps));
}

void choose_lengths(RunOptions& options, double epochs, std::int64_t units) {
  if (options.privacy.is_on()) choose_private_batches(options, units);
  if (epochs > 0 && (options.images || options.scm.takes_steps()))
    options.last_stage().steps = steps_in_epochs(epochs, units, options);
  if (options.privacy.is_on()) choose_private_steps(options, units);
  if (options.has_editor && options.editor_stage.steps == 0)
    options.editor_stage.steps = options.editor_stage.default_steps;
  choose_scm_steps(options, units);
}

/// A run that borrows a controller holds out the same rows as its lender.
std::string choose_holdout_key(const RunPlan& plan, const RunOptions& options) {
  if (!needs_holdout_key(options) || !plan.ranks.leads()) return "";
  const RunFolder lender{options.scm_run};
  if (plan.resumes && (fs::exists(plan.folder.holdout_key()) ||
                       needs_holdout_key(read_record(plan.folder).options)))
    return read_holdout_key(plan.folder, options);
  if (plan.borrowed && fs::exists(lender.holdout_key())) return read_holdout_key(lender, options);
  const std::optional<std::uint64_t>& seed = options.privacy.insecure_seed;
  return hash_hex((seed ? SecureKey::from_seed(*seed, "holdout") : SecureKey::fresh()).bytes());
}

/// A resumed run keeps the related roots that it has, as its mechanisms depend on them.
void choose_related_roots(const RunPlan& plan, const RunOptions& options, LoadedData& data) {
  Schema& schema = data.labels.schema;
  if (plan.resumes) {
    const Schema saved = read_record(plan.folder, plan.ranks).schema;
    std::vector<std::vector<int>> sets = related_roots(saved);
    const auto is_still_root = [&](int n) {
      return n < std::ssize(schema) && schema[n].name == saved[n].name && schema[n].parents.empty();
    };
    std::erase_if(sets, [&](const auto& set) { return !std::ranges::all_of(set, is_still_root); });
    relate_roots(schema, sets);
  } else if (why_no_exact_fit(options).empty()) {
    relate_roots(schema, find_related_roots(data.labels, data.weights));
  }
}

void warn_of_tiny_slices(const RunPlan& plan) {
  constexpr std::int64_t kFewestRows = 8;
  if (!plan.options().images || !plan.options().gan.couples_rows()) return;
  const Placement& placement = plan.image_placement;
  const std::int64_t rows = std::min(plan.options().image_stage.batch_size, plan.data.rows()) /
                            plan.ranks.enumerate(placement.towers).count / placement.microbatches;
  if (rows >= kFewestRows) return;
  log_warning(
      "a slice has as few as {}, which makes its statistics poor. Use a larger --batch-size, or "
      "fewer --towers or --microbatches.",
      count_of(std::max<std::int64_t>(rows, 1), "row"));
}

void warn_of_small_data(const RunPlan& plan) {
  std::int64_t batch = 0;
  for (const StageKind& stage : trained_stages_of(plan.options())) {
    if (stage.batches_per_step(plan.options()) > 0)
      batch = std::max(batch, (plan.options().*stage.options).batch_size);
  }
  if (plan.data.rows() < batch) {
    log_warning("the data has {}, fewer than a batch of {}; such a batch reads all of them",
                describe_rows(plan.record), batch);
  }
}

void warn_of_memory(const RunPlan& plan) {
  // A GPU's share of the estimate is not known, so only runs on the CPU are judged.
  if (plan.options().images && !plan.image_placement.on_cpu()) return;
  const std::uint64_t needed = estimate_footprint(plan).memory;
  if (needed <= usable_memory()) return;
  log_warning(
      "this run needs about {} of memory, but only {} can be had here. Use more --microbatches, or "
      "a smaller --batch-size, --image-size or --width.",
      format_bytes(needed), format_bytes(usable_memory()));
}

/// A private run cannot look for repeated people in the values, but it can read the header.
void require_unit_of_privacy(const RunOptions& options, const Invocation& invocation,
                             const LoadedData& data) {
  if (!options.privacy.adds_noise() || !options.group_by.empty() ||
      invocation.rows_are_independent || data.id_columns.empty())
    return;
  throw InputError(
      "the column \"{}\" seems to identify people, and the guarantee would protect only one of a "
      "person's rows. Pass --group-by {} to protect all of them, or --group-by none if each row is "
      "another person's.",
      data.id_columns.front(), shell_word(data.id_columns.front()));
}

}  // namespace

std::optional<RunOptions> resumed_options(const Invocation& invocation, const Ranks& ranks) {
  ranks.require_same_flag("--resume", invocation.resume);
  if (invocation.checkpoint > 0 && !invocation.resume)
    throw InputError("--checkpoint needs --resume");
  if (!invocation.resume) return std::nullopt;
  if (invocation.out.empty()) {
    throw InputError("--resume needs --out, to say which run to continue");
  }
  const RunFolder folder{invocation.out};
  if (!ranks.any(ranks.leads() && folder.holds_run())) return std::nullopt;
  RunRecord record = read_record(folder, ranks);
  if (std::string& graph = record.options.graph;
      !fs::exists(graph) && !is_built_in_graph(graph) && fs::exists(folder.graph()))
    graph = folder.graph().string();
  if (record.exported)
    throw InputError("{} is an export, which has no checkpoints. Resume the run that it came from.",
                     invocation.out);
  return record.options;
}

RunPlan plan_run(RunOptions options, Invocation invocation, const Ranks& ranks) {
  require_valid(options, invocation);
  RunPlan plan;
  plan.ranks = ranks;
  const Clock::time_point start = Clock::now();
  const std::optional<RunOptions> resumed = resumed_options(invocation, ranks);
  plan.resumes = resumed.has_value();
  plan.folder = choose_folder(invocation, ranks);
  if (!plan.resumes && ranks.leads()) plan.folder.require_free(options.privacy.is_on());
  choose_sources(options);
  const std::vector<c10::Device> devices = choose_devices(invocation.devices, ranks);
  const int threads = choose_threads(ranks);
  if (invocation.threads == 0) invocation.threads = threads;
  choose_cache(invocation,
               plan.resumes ? read_record(plan.folder, ranks).invocation : Invocation());
  require_places_apart(plan, options, invocation);

  ranks.require_same_flag("--controller", !options.scm_run.empty());
  // A run keeps a copy of the SCM that it borrowed, and then needs the lender no more.
  const RunFolder lender =
      plan.resumes && fs::exists(plan.folder.scm()) ? plan.folder : RunFolder{options.scm_run};
  require_private_options(options, invocation);
  if (!options.scm_run.empty()) plan.borrowed = borrow_scm(lender, options, ranks);

  ranks.require_same_flag("--init", !options.init_run.empty());
  if (!options.init_run.empty() &&
      !ranks.any(ranks.leads() && plan.resumes && plan.folder.has_begun_images()))
    match_starting_run(options, ranks);

  options.holdout_key = ranks.broadcast(choose_holdout_key(plan, options));
  const std::optional<RunRecord> saved =
      plan.resumes ? std::optional(read_record(plan.folder, ranks)) : std::nullopt;
  // A run has its graph, so it can go on without the graph's file.
  const bool lacks_graph = saved && options.graph == saved->options.graph &&
                           !is_built_in_graph(options.graph) && !options.graph.empty() &&
                           !fs::exists(options.graph);
  const Schema* fixed = plan.borrowed ? &plan.borrowed->model.schema
                        : lacks_graph ? &saved->schema
                                      : nullptr;
  LoadedData data = load_data(options, invocation, fixed, ranks, /*is_new=*/!plan.resumes);
  if (!plan.resumes) require_unit_of_privacy(options, invocation, data);
  if (options.preset == Preset::paper || options.scm.paper_wgan) {
    require_binary_nodes(data.labels.schema);
    if (has_hidden_causes(data.labels.schema))
      throw InputError("hidden causes need a likelihood, which the paper's controller lacks");
    choose_paper_batches(options,
                         ranks.enumerate(paper_towers(options, invocation, devices)).count);
  }
  if (!plan.borrowed) choose_related_roots(plan, options, data);
  const bool is_private = options.privacy.is_on();
  if (saved) require_same_kind_of_run(plan.folder, saved->options, options);
  const std::int64_t units =
      is_private ? public_units(options, data, saved ? &plan.folder : nullptr, ranks)
                 : data.labels.rows();
  if (is_private && !plan.borrowed && !saved)
    choose_private_fit(options, data.labels.schema, units);
  if (!plan.borrowed) choose_regression_fit(options, data.labels, data.groups, plan.resumes);
  choose_lengths(options, invocation.epochs, units);
  make_paths_absolute(options);
  require_complete(options);  // The run must be able to read its own run.json.

  plan.data = TrainingData(std::move(data), options, units);
  plan.record = {std::move(options), std::move(invocation),   plan.data.schema(),
                 plan.data.rows(),   plan.data.labels_hash(), plan.data.held_out_rows()};
  if (is_private && saved) {
    plan.record.rows = saved->rows;
    if (saved->held_out_rows > 0 && plan.record.held_out_rows == kUncounted)
      plan.record.held_out_rows = saved->held_out_rows;
  }
  to_json_text(plan.record);  // throws now, and not after packing, if it cannot be written
  for (const StageKind& stage : stage_kinds())
    plan.*stage.placement = stage.place(plan.record, devices, ranks);
  ranks.require_same_flag("--plan-minutes", plan.record.invocation.plan_minutes > 0);
  // The steps are public, so they must not tell how long a private run's data took to load.
  if (plan.record.invocation.plan_minutes > 0)
    fit_steps_to_time(plan, resumed, plan.options().privacy.is_on() ? Clock::now() : start);
  require_agreement(plan);
  if (plan.resumes && ranks.leads()) {
    require_resumable(plan.folder, read_record(plan.folder), plan.record);
  }
  plan.goes_back = goes_back(saved.value_or(RunRecord()), plan.record);
  if (plan.goes_back && ranks.leads())
    plan.folder.last_checkpoints().load(plan.record.invocation.checkpoint);
  if (plan.options().privacy.is_on()) {
    plan.privacy = plan_privacy(plan.options(), units, plan.folder, plan.resumes, lender, ranks,
                                plan.record.schema);
  }
  for (const std::string& warning : budget_warnings(plan)) log_warning("{}", warning);
  warn_of_small_data(plan);
  warn_of_tiny_slices(plan);
  warn_of_memory(plan);
  return plan;
}

RunPlan plan_request(const Settings& settings, bool images, const Ranks& ranks) {
  const Invocation given = read_request(settings, images).invocation;
  const std::optional<RunOptions> resumed = resumed_options(given, ranks);
  auto [options, invocation] =
      resolve_request(settings, images, resumed, std::max(count_gpus(given, ranks), 1));
  RunPlan plan = plan_run(options, invocation, ranks);
  options = plan.options();
  const OptionList declared = declare_training_options(options, invocation);
  require_effect(declared, settings);
  for (const Option& option : declared) {
    if (option.group == kPaperScmGroup && !options.scm.paper_wgan &&
        is_given(settings, option.flag))
      log_warning("{} changes nothing, as only --controller-loss wgan-gp has networks",
                  option.name());
  }
  return plan;
}

}  // namespace causalgan
