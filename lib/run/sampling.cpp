#include "run/sampling.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "data/dataset_writer.h"
#include "query/label_csv.h"
#include "query/label_sampler.h"
#include "report/figures.h"
#include "run/weights.h"

namespace causalgan {
namespace {

constexpr std::int64_t kMostGridPixels = 100'000'000;

/// Calls use(first row, values) for consecutive blocks, so that memory does not grow with the
/// count.
template <typename Use>
void for_each_block(const Controller& controller, const Query& query, const SampleOptions& options,
                    std::int64_t block_rows, const Use& use) {
  LabelSampler sampler(controller, query, options.seed);
  for (std::int64_t first = 0; first < options.count; first += block_rows) {
    use(first, sampler.next(std::min(block_rows, options.count - first)));
  }
}

void write_labels(const Controller& controller, const Query& query, const SampleOptions& options,
                  const TextSink& sink) {
  const LabelCsv csv(controller.model.schema, query);
  std::string text = csv.header();
  for_each_block(controller, query, options, 8192,
                 [&](std::int64_t, std::span<const float> values) {
                   csv.append_rows(values, text);
                   sink(text);
                   text.clear();
                 });
}

void write_grid(const Controller& controller, const Generator& generator, const Query& query,
                const SampleOptions& options) {
  const int side = std::max(generator.options.image_size, 100);  // small pictures are enlarged
  if (const std::int64_t most = kMostGridPixels / side / side; options.count > most) {
    throw InputError("-n {} is too many for one picture; the most is {}. Write a folder instead.",
                     options.count, most);
  }
  write_file_atomically(options.out,
                        encode_png(draw_samples(controller, generator, std::span(&query, 1),
                                                options.count, options.seed)));
}

void write_dataset(const Controller& controller, const Generator& generator, const Query& query,
                   const SampleOptions& options) {
  const LabelCsv csv(controller.model.schema, query);
  const int nodes = controller.model.nodes();
  DatasetWriter writer(options.out, csv.header());
  const auto write_block = [&](std::int64_t first, std::span<const float> values) {
    const std::vector<Image> images = generator.draw(values, options.seed, first);
    for (std::int64_t r = 0; r < std::ssize(images); ++r) {
      std::string labels;
      csv.append_rows(values.subspan(r * nodes, nodes), labels);
      writer.add(images[r], labels);
    }
  };
  for_each_block(controller, query, options, 256, write_block);
  writer.commit();
}

}  // namespace

void sample_run(const SampleOptions& options, const TextSink& sink) {
  const RunFolder folder{options.run};
  const RunRecord record = read_record(folder);
  const Query query = parse_query(record.schema, options.interventions, options.evidence);
  const Controller controller = load_controller(folder, record);
  if (options.out.empty()) return write_labels(controller, query, options, sink);

  const fs::path out = options.out;
  const std::string extension = fs::is_directory(out) ? "" : to_lower(out.extension().string());
  if (extension.empty())
    return write_dataset(controller, load_generator(folder, record), query, options);
  if (extension != ".csv" && extension != ".png") {
    throw InputError(
        R"(--out {}: expected a .csv file, a .png file, or a folder (end it with "/"))",
        options.out);
  }
  make_folder(out.parent_path());
  if (extension == ".png")
    return write_grid(controller, load_generator(folder, record), query, options);
  AtomicFile file(out);
  write_labels(controller, query, options, [&](std::string_view text) { file.write(text); });
  file.commit();
}

}  // namespace causalgan
