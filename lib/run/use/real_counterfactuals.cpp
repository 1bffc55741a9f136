#include "core/log.h"
#include "core/text.h"
#include "gan/inversion.h"
#include "query/label_csv.h"
#include "report/grid.h"
#include "run/plan/loading.h"
#include "run/use/counterfactuals.h"
#include "run/use/sharing.h"

namespace causalgan {
namespace {

constexpr std::array kPictureKinds = {"original", "reconstruction", "counterfactual", "difference"};

/// Returns a picture of the difference `after` - `before`, which is mid-grey where nothing changes.
Image difference_of(const Image& before, Image after) {
  std::ranges::transform(after.pixels, before.pixels, after.pixels.begin(),
                         [](int a, int b) { return static_cast<std::uint8_t>((256 + a - b) / 2); });
  return after;
}

}  // namespace

CounterfactualResult write_real_counterfactuals(const TrainedRun& run, const Query& action,
                                                const CounterfactualOptions& options) {
  constexpr std::int64_t kAtOnce = 64;
  constexpr std::int64_t kOnSheet = 36;
  const Generator& generator = run.pictures();
  const LoadedData data = load_run_data(
      run.folder, run.record,
      {options.data, /*images=*/true, options.held_out, /*all_rows=*/!options.held_out});
  const std::int64_t count = std::min(options.count > 0 ? options.count : 64, data.labels.rows());
  const std::int64_t nodes = std::ssize(run.record.schema);
  const std::span observed = std::span(data.labels.values).first(count * nodes);
  const std::vector<float> changed = act_on_rows(run, action, observed, options.seed);

  const fs::path out = options.out;
  make_empty_folder(out);
  const LabelCsv csv(run.record.schema, action);
  std::string table = "file_name,source,reconstruction_error," + csv.header();
  std::vector<Panel> sheet;
  double errors = 0;
  for (std::int64_t first = 0; first < count; first += kAtOnce) {
    const std::int64_t rows = std::min(kAtOnce, count - first);
    const std::span labels = observed.subspan(first * nodes, rows * nodes);
    std::array<std::vector<Image>, 4> pictures;
    auto& [originals, reconstructions, counterfactuals, differences] = pictures;
    for (std::int64_t r = 0; r < rows; ++r)
      originals.push_back(
          load_framed(*data.images, data.rows[first + r], framing_of(run.record.options)));
    const at::Tensor noise = find_noise(generator, originals, labels, options.steps, options.seed);
    reconstructions = draw_with_noise(generator, labels, noise);
    counterfactuals =
        draw_with_noise(generator, std::span(changed).subspan(first * nodes, rows * nodes), noise);
    std::ranges::transform(reconstructions, counterfactuals, std::back_inserter(differences),
                           difference_of);

    for (std::int64_t r = 0; r < rows; ++r) {
      for (std::size_t k = 0; k < pictures.size(); ++k) {
        File(out / fmt::format("{:06}-{}.png", first + r, kPictureKinds.at(k)), File::Mode::write)
            .write(encode_png(pictures.at(k)[r]));
      }
      const double error = pixel_distance(originals[r], reconstructions[r]);
      errors += error;
      table += fmt::format("{:06}-counterfactual.png,{},{:.4f},", first + r,
                           csv_field(data.images->name(data.rows[first + r])), error);
      csv.append_rows(std::span(changed).subspan((first + r) * nodes, nodes), table);
    }
    for (std::size_t k = 0; k < pictures.size() && first == 0; ++k) {
      pictures.at(k).resize(std::min(rows, kOnSheet));
      sheet.push_back({k == 2 ? describe_query(run.record.schema, action) : kPictureKinds.at(k),
                       pictures.at(k)});
    }
    log_info("{} of {}", first + rows, count_of(count, "picture"));
  }
  write_picture(out / "sheet.png", draw_grid(sheet));
  if (run.ledger) write_file_atomically(out / "NOT-PRIVATE.txt", fmt::format("{}\n", kNotCovered));
  write_file_atomically(out / "metadata.csv", table);
  return {count, errors / static_cast<double>(count)};
}

}  // namespace causalgan
