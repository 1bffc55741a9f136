#include "causalgan/run/use/sampling.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/dataset_writer.h"
#include "causalgan/data/images/npy.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/figures/figures.h"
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
void for_each_block(const Scm& scm, const Query& query, const SampleOptions& options,
                    std::int64_t block_rows, const Use& use) {
  LabelSampler sampler(scm, query, options.seed);
  for (std::int64_t first = 0; first < options.count; first += block_rows) {
    use(first, sampler.next(std::min(block_rows, options.count - first)));
  }
}

void write_labels(const Scm& scm, const Query& query, const SampleOptions& options,
                  const TextSink& sink) {
  const LabelCsv csv(scm.model.schema, query);
  std::string text = csv.header();
  for_each_block(scm, query, options, 8192, [&](std::int64_t, std::span<const float> values) {
    csv.append_rows(values, text);
    sink(text);
    text.clear();
  });
}

void write_grid(const Scm& scm, const Generator& generator, const Query& query,
                const SampleOptions& options) {
  require_fits_in_grid(options.count, generator.options.longer_side());
  write_image(options.out,
              draw_samples(scm, generator, std::span(&query, 1), options.count, options.seed));
}

void write_dataset(const Scm& scm, const Generator& generator, const Query& query,
                   const SampleOptions& options) {
  const LabelCsv csv(scm.model.schema, query);
  const int nodes = scm.model.nodes();
  DatasetWriter writer(options.out, csv.header());
  const auto write_block = [&](std::int64_t first, std::span<const float> values) {
    const std::vector<Image> images = generator.draw(values, options.seed, first);
    for (std::int64_t r = 0; r < std::ssize(images); ++r) {
      std::string labels;
      csv.append_rows(values.subspan(r * nodes, nodes), labels);
      writer.add(images[r], labels);
    }
    log_progress("pictures", first + std::ssize(images), options.count);
  };
  for_each_block(scm, query, options, 256, write_block);
  writer.commit();
}

void write_arrays(const Scm& scm, const Generator& generator, const Query& query,
                  const SampleOptions& options) {
  const GanOptions& gan = generator.options;
  std::optional<AtomicFile> images;
  std::optional<AtomicFile> inputs;
  const auto start = [&](std::optional<AtomicFile>& file, const fs::path& path, const char* type,
                         const std::vector<std::int64_t>& shape) {
    if (path.empty()) return;
    make_folder(path.parent_path());
    file.emplace(path).write(npy_header(type, shape));
  };
  std::vector<std::int64_t> shape = {options.count, gan.height(), gan.image_size};
  if (gan.channels > 1) shape.push_back(gan.channels);
  start(images, options.array, "|u1", shape);
  start(inputs, options.inputs, "<f4",
        {options.count, gan.noise_size + feature_offsets(generator.schema).back()});
  const auto write_block = [&](std::int64_t first, std::span<const float> values) {
    const at::Tensor input = generator.input(values, options.seed, first);
    if (inputs) inputs->write(as_chars(floats_of(input)));
    if (!images) return;
    std::string bytes;
    for (const Image& image : generator.draw(input)) bytes += as_chars(std::span(image.pixels));
    images->write(bytes);
    log_progress("pictures", first + input.size(0), options.count);
  };
  for_each_block(scm, query, options, 256, write_block);
  if (images) images->commit_without_sync();
  if (inputs) inputs->commit_without_sync();
}

}  // namespace

bool draws_images(const SampleOptions& options) {
  return shows_images(output_form(options.out)) || !(options.array + options.inputs).empty();
}

void write_samples(const TrainedRun& run, const SampleOptions& options, const TextSink& sink) {
  const OutputForm form = output_form(options.out);
  const Schema& schema = run.record.schema;
  const auto& [before, kept, allows_unidentified] = options.scenario;
  const Query query = parse_scenario(schema, {options.interventions, options.evidence, before, kept,
                                              options.against, allows_unidentified});
  require_true_statements("--out", options.out, run.ledger);
  std::vector<std::string> arrays;
  for (const auto& [flag, file] :
       {std::pair("--array", options.array), {"--inputs", options.inputs}}) {
    if (file.empty()) continue;
    if (!has_ending(file, {".npy"})) throw InputError("{} {}: expected a .npy file", flag, file);
    require_true_statements(flag, file, run.ledger);
    arrays.push_back(file);
  }
  if (!arrays.empty() && shows_images(form))
    throw InputError("--array and --inputs go with labels in CSV, but --out is {}", options.out);
  if (arrays.size() == 2 && fs::weakly_canonical(arrays[0]) == fs::weakly_canonical(arrays[1]))
    throw InputError("--array and --inputs both name {}", options.array);
  const std::vector<int> wanted = form == OutputForm::image && has_hidden_causes(schema)
                                      ? shown_nodes(schema)
                                      : all_nodes(schema);
  std::string obstacle = obstacle_to(schema, query, wanted);
  if (!obstacle.empty())
    obstacle += " Samples need all of their labels together; `query` may still answer for some.";
  const std::string mark = require_identified(schema, query, obstacle);
  run.warn_about(query, wanted);

  if (!arrays.empty()) write_arrays(run.scm, run.images(), query, options);
  switch (form) {
    case OutputForm::stream:
    case OutputForm::table:
      write_text(options.out, sink,
                 [&](const TextSink& to) { write_labels(run.scm, query, options, to); });
      break;
    case OutputForm::image:
      write_grid(run.scm, run.images(), query, options);
      break;
    case OutputForm::folder:
      write_dataset(run.scm, run.images(), query, options);
      break;
  }
  attach_statement(options.out, run.ledger);
  mark_unidentified(options.out, mark);
  for (const std::string& file : arrays) {
    attach_statement(file, run.ledger);
    mark_unidentified(file, mark);
  }
}

}  // namespace causalgan
