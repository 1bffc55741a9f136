#pragma once

#include <functional>
#include <optional>

#include "causalgan/core/files.h"
#include "causalgan/data/images/image.h"

namespace causalgan {

/// Scores a folder of PNG files. It returns CSV, with `file_name` and a column for each score.
using UsersClassifier = std::function<std::string(const fs::path& folder)>;

/// Collects images for the user's classifier, and keeps their scores.
class ScoreBook {
 public:
  explicit ScoreBook(UsersClassifier classifier) : classifier_(std::move(classifier)) {}

  /// Returns the image's number. The classifier runs whenever 2 GB of images have gathered.
  std::int64_t add(const Image& image);
  /// Has the remaining images scored. Throws InputError unless each gets a number for each score.
  void finish();

  const std::vector<std::string>& names() const { return names_; }
  /// The values of one score, by the images' numbers.
  std::span<const double> scores(std::size_t score) const { return scores_[score]; }

 private:
  UsersClassifier classifier_;
  std::optional<TemporaryFolder> folder_;
  std::int64_t added_ = 0;
  std::int64_t scored_ = 0;
  std::uint64_t bytes_ = 0;
  std::vector<std::string> names_;
  std::vector<std::vector<double>> scores_;
};

}  // namespace causalgan
