#pragma once

#include "causalgan/data/dataset.h"
#include "causalgan/data/images/framing.h"
#include "causalgan/run/use/label_guesser.h"

namespace causalgan {

/// The real images that a command edits, with their table.
class ImagesToEdit {
 public:
  struct Choice {
    std::string data;       ///< A dataset, a folder of images or an image. Empty for the run's own.
    bool held_out = false;  ///< Whether to take only the rows that the run held out.
    bool full_size = false;  ///< Whether images are shown at their own size, and not the run's.
  };

  /// Throws InputError if the run has no editor. `run` must outlive this.
  ImagesToEdit(const TrainedRun& run, const Choice& choice);

  const Table& table() const { return dataset_.table; }
  std::int64_t chosen_count() const { return std::ranges::count(chosen_, true); }
  std::string name(std::int64_t row) const { return images_->name(row); }

  /// Goes through the chosen rows that `is_wanted`, and calls `use` with each one's framed image
  /// and its labels, in which the gaps of `known` are filled.
  void visit(const Labels& known, std::uint64_t seed,
             const std::function<bool(std::int64_t row)>& is_wanted,
             const std::function<void(std::int64_t row, Image, GuessedLabels)>& use) const;

  struct Originals {
    std::vector<Image> framed;  ///< as the editor reads them
    std::vector<Image> shown;   ///< as the user gets them
  };
  /// Loads at most `kAtOnce` rows, so that large images fit in memory.
  Originals load(std::span<const std::int64_t> rows) const;
  static constexpr std::int64_t kAtOnce = 16;

  /// Returns the editor's `edits` of `originals` as the user gets them.
  std::vector<Image> show(const Originals& originals, std::vector<Image> edits) const;

 private:
  const TrainedRun& run_;
  Framing framing_;
  bool full_size_;
  Dataset dataset_;
  std::unique_ptr<ImageSource> images_;
  std::vector<bool> chosen_;
};

}  // namespace causalgan
