#include "causalgan/run/use/images_to_edit.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/decoding.h"
#include "causalgan/data/sources/label_files.h"
#include "causalgan/image/editor/full_size.h"
#include "causalgan/run/plan/holding_out.h"
#include "causalgan/run/plan/loading.h"

namespace causalgan {
namespace {

/// Throws unless the run has an editor.
Framing framing_of_editor(const TrainedRun& run) {
  run.images();
  if (run.editor) return framing_of(run.record.options);
  throw InputError(
      "{} has no editor, which real pictures need. To add one: causalgan train --resume --editor "
      "--out {}",
      run.folder.path.string(),
      run.record.exported ? "ORIGINAL_RUN" : shell_word(run.folder.path.string()));
}

/// Opens a dataset, or else makes one without labels of an image or of a folder of images.
Dataset open_individuals(const TrainedRun& run, const std::string& data) {
  const fs::path path = data;
  const bool is_folder = fs::is_directory(path);
  const std::vector<fs::path> entries = is_folder ? visible_entries(path) : std::vector{path};
  const auto is_image = [](const fs::path& entry) { return is_image_name(entry.string()); };
  const auto may_hold_labels = [](const fs::path& entry) {
    return fs::is_directory(entry) || is_table_name(entry.native()) ||
           entry.filename() == "dataset.json" || entry.stem() == "list_attr_celeba";
  };
  if (!fs::exists(path) || std::ranges::none_of(entries, is_image) ||
      std::ranges::any_of(entries, may_hold_labels) ||
      (is_folder && !run.record.options.dataset.name_pattern.empty()))
    return open_run_dataset(run.folder, run.record, data);
  // The commas keep the reader from taking a space in a name for the separator.
  const std::vector<std::string> names = {"file_name"};
  std::string text = "file_name,\n";
  for (const fs::path& entry : entries) {
    if (is_image(entry)) text += csv_field(entry.filename().string()) + ",\n";
  }
  return {.layout = Dataset::Layout::table,
          .root = is_folder ? path : fs::absolute(path).parent_path(),
          .table = Table(text, data, names),
          .options = {.array_channels = run.record.options.dataset.array_channels}};
}

}  // namespace

ImagesToEdit::ImagesToEdit(const TrainedRun& run, const Choice& choice)
    : run_(run),
      framing_(framing_of_editor(run)),
      full_size_(choice.full_size),
      dataset_(open_individuals(run, choice.data)),
      images_(open_images(dataset_, run.record.options.window)) {
  const std::int64_t rows = std::ssize(table().lines());
  require_image_count(dataset_, *images_, rows);
  chosen_ = choice.held_out ? rows_held_out_by_run(run.folder, run.record, dataset_)
                            : std::vector(rows, true);
  for (std::int64_t row = 0; row < rows; ++row)
    chosen_[row] = chosen_[row] && dataset_.is_chosen(row);
  if (chosen_count() == 0) {
    throw InputError("the run holds no row of {} out. Train with --holdout, or name other data.",
                     table().source());
  }
}

void ImagesToEdit::visit(const Labels& known, std::uint64_t seed,
                         const std::function<bool(std::int64_t)>& is_wanted,
                         const std::function<void(std::int64_t, Image, GuessedLabels)>& use) const {
  BadImages bad;
  for (std::int64_t row = 0; row < std::ssize(chosen_); ++row) {
    if (!chosen_[row] || !is_wanted(row)) continue;
    Image image;
    try {
      image = load_framed(*images_, row, framing_);
    } catch (const InputError& error) {
      if (!run_.record.options.skip_bad_images) throw;
      bad[row] = error.what();
      continue;
    }
    GuessedLabels labels =
        guess_labels(run_, known.row(row), image, Random(seed, Purpose::missing_values, 0, row));
    use(row, std::move(image), std::move(labels));
  }
  if (!bad.empty()) {
    log_warning("left out {} with an image that cannot be used:{}",
                count_of(std::ssize(bad), "row"), list_bad_images(bad));
  }
}

ImagesToEdit::Originals ImagesToEdit::load(std::span<const std::int64_t> rows) const {
  Originals originals;
  for (const std::int64_t row : rows) {
    Image source = images_->load_centre(row, full_size_ ? 0 : framing_.crop);
    originals.framed.push_back(frame_image(source, framing_));
    originals.shown.push_back(full_size_ ? std::move(source) : Image(originals.framed.back()));
  }
  return originals;
}

std::vector<Image> ImagesToEdit::show(const Originals& originals, std::vector<Image> edits) const {
  for (std::size_t i = 0; full_size_ && i < edits.size(); ++i)
    edits[i] = edit_at_full_size(originals.shown[i], framing_, originals.framed[i], edits[i]);
  return edits;
}

}  // namespace causalgan
