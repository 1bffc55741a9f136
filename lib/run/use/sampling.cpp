#include "causalgan/run/use/sampling.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/dataset_writer.h"
#include "causalgan/data/images/npy.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/figures/grid.h"
#include "causalgan/run/store/covered_places.h"
#include "causalgan/run/use/sharing.h"
#include "causalgan/run/use/unidentified.h"
#include "causalgan/scm/query/changes.h"
#include "causalgan/scm/query/label_csv.h"
#include "causalgan/scm/query/label_sampler.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {
namespace {

/// Calls use(first row, values) for consecutive blocks, so that memory does not grow with the
/// count.
template <typename Use>
void for_each_block(LabelSampler sampler, const SampleOptions& options, std::int64_t block_rows,
                    const Use& use) {
  for (std::int64_t first = 0; first < options.count; first += block_rows) {
    use(first, sampler.next(std::min(block_rows, options.count - first)));
  }
}

void write_labels(const Scm& scm, const Query& query, const SampleOptions& options,
                  const TextSink& sink) {
  const LabelCsv csv(scm.model.schema, query);
  std::string text = csv.header();
  for_each_block(LabelSampler(scm, query, options.seed), options, 8192,
                 [&](std::int64_t, std::span<const float> values) {
                   csv.append_rows(values, text);
                   sink(text);
                   text.clear();
                 });
}

/// Draws each image once, for the folder, the grid and the array, and writes the inputs too.
void write_images(const TrainedRun& run, const Query& query, const SampleOptions& options,
                  const Outputs& outputs) {
  const Schema& schema = run.record.schema;
  const Generator& generator = run.images();
  const GanOptions& gan = generator.options;
  const std::vector<int> shown =
      outputs.table || outputs.folder ? all_nodes(schema) : shown_nodes(schema);
  Panel panel{describe_query(schema, query), {}};
  if (!obstacle_to(schema, query, shown).empty()) panel.caption += kUnidentifiedMark;
  if (panel.caption.empty()) panel.caption = "samples";
  if (outputs.grid) require_fits_in_grid(options.count, gan.longer_side());
  const LabelCsv csv(schema, query);
  std::optional<DatasetWriter> dataset;
  if (outputs.folder) dataset.emplace(*outputs.folder, csv.header());
  std::optional<AtomicFile> array;
  std::optional<AtomicFile> inputs;
  const auto start = [&](std::optional<AtomicFile>& file, const fs::path& path, const char* type,
                         const std::vector<std::int64_t>& shape) {
    if (path.empty()) return;
    make_folder(path.parent_path());
    file.emplace(path).write(npy_header(type, shape));
  };
  std::vector<std::int64_t> shape = {options.count, gan.height(), gan.image_size};
  if (gan.channels > 1) shape.push_back(gan.channels);
  start(array, options.array, "|u1", shape);
  start(inputs, options.inputs, "<f4",
        {options.count, gan.noise_size + feature_offsets(generator.schema).back()});
  const auto write_block = [&](std::int64_t first, std::span<const float> values) {
    const at::Tensor input = generator.input(values, options.seed, first);
    if (inputs) inputs->write(as_chars(floats_of(input)));
    if (!array && !outputs.shows_images()) return;
    const std::vector<Image> images = generator.draw(input);
    std::string bytes;
    for (std::size_t r = 0; r < images.size(); ++r) {
      if (array) bytes += as_chars(std::span(images[r].pixels));
      if (outputs.grid) panel.images.push_back(images[r]);
      if (!dataset) continue;
      std::string labels;
      csv.append_rows(values.subspan(r * schema.size(), schema.size()), labels);
      dataset->add(images[r], labels);
    }
    if (array) array->write(bytes);
    log_progress("pictures", first + input.size(0), options.count);
  };
  for_each_block(LabelSampler(run.scm, query, options.seed, shown), options, 256, write_block);
  if (dataset) dataset->commit();
  if (outputs.grid) write_image(*outputs.grid, draw_grid(std::span(&panel, 1)));
  if (array) array->commit_without_sync();
  if (inputs) inputs->commit_without_sync();
}

}  // namespace

bool draws_images(const SampleOptions& options) {
  return Outputs(options.out, options.also).shows_images() ||
         !(options.array + options.inputs).empty();
}

void write_samples(const TrainedRun& run, const SampleOptions& options, const TextSink& sink) {
  const Outputs outputs(options.out, options.also);
  const Schema& schema = run.record.schema;
  const auto& [before, kept, allows_unidentified] = options.scenario;
  const Query query = parse_scenario(schema, {options.interventions, options.evidence, before, kept,
                                              options.against, allows_unidentified});
  for (const auto& [flag, path] : outputs.places) require_true_statements(flag, path, run.ledger);
  std::vector<std::string> arrays;
  for (const auto& [flag, file] :
       {std::pair("--array", options.array), {"--inputs", options.inputs}}) {
    if (file.empty()) continue;
    if (!has_ending(file, {".npy"})) throw InputError("{} {}: expected a .npy file", flag, file);
    require_true_statements(flag, file, run.ledger);
    arrays.push_back(file);
  }
  if (!arrays.empty() && !outputs.table)
    throw InputError("--array and --inputs go with labels in CSV, but --out is {}", options.out);
  if (arrays.size() == 2 && fs::weakly_canonical(arrays[0]) == fs::weakly_canonical(arrays[1]))
    throw InputError("--array and --inputs both name {}", options.array);
  const std::vector<int> wanted = !outputs.table && !outputs.folder && has_hidden_causes(schema)
                                      ? shown_nodes(schema)
                                      : all_nodes(schema);
  std::string obstacle = obstacle_to(schema, query, wanted);
  if (!obstacle.empty())
    obstacle += " Samples need all of their labels together; `query` may still answer for some.";
  const std::string mark = require_identified(schema, query, obstacle);
  run.warn_about(query, wanted);

  if (draws_images(options)) write_images(run, query, options, outputs);
  if (outputs.table) {
    write_text(*outputs.table, sink,
               [&](const TextSink& to) { write_labels(run.scm, query, options, to); });
  }
  for (const auto& [flag, path] : outputs.places) {
    attach_statement(path, run.ledger);
    mark_unidentified(path, mark);
  }
  for (const std::string& file : arrays) {
    attach_statement(file, run.ledger);
    mark_unidentified(file, mark);
  }
}

}  // namespace causalgan
