#pragma once

#include "causalgan/data/dataset.h"

namespace causalgan {

/// What lies in a dataset's folder, but is not part of the dataset as it was opened.
struct Leftovers {
  fs::path folder;
  std::vector<std::string> label_files = {};
  std::vector<std::string> images = {};
  std::vector<std::string> foreign_images = {};  ///< in formats that cannot be read
  bool is_whole = true;  ///< false if the folder was too large to search to its end
};

/// Searches the folder `data`, and the dataset's own folder of images. If `data` is a file, then
/// other label files do not count, because the user has chosen. Without `images`, images do not.
/// `graph` names a file that does not count either.
Leftovers find_leftovers(const std::string& data, const Dataset& dataset, const ImageSource* images,
                         const std::string& graph);

/// Logs a warning for each kind of leftover that there is.
void warn_of_leftovers(const Leftovers& leftovers);

/// Returns lines for the plan, which say where the labels and any `images` were found.
std::vector<std::string> describe_origins(const Dataset& dataset, const ImageSource* images);

}  // namespace causalgan
