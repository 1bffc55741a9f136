#pragma once

#include <functional>
#include <optional>
#include "causalgan/core/files.h"
#include "causalgan/data/images/image.h"

namespace causalgan {

enum class OutputForm { stream, table, image, folder };

/// Returns the form of output that `--out` asks for. An empty path means a stream, and any other is
/// a .csv file, a .png file or a folder. Throws InputError for any other extension.
OutputForm output_form(const fs::path& out, std::string_view flag = "--out");

/// The places that `--out` and `--also` name, by their form.
struct Outputs {
  /// `also` may be empty. Throws InputError if it has the same form as `out`.
  Outputs(const fs::path& out, const fs::path& also);

  bool shows_images() const { return grid || folder; }

  std::vector<std::pair<std::string_view, fs::path>> places;  ///< each with its flag
  std::optional<fs::path> table;                              ///< an empty path for a stream
  std::optional<fs::path> grid;
  std::optional<fs::path> folder;
};

using TextSink = std::function<void(std::string_view)>;

/// Calls `write` with a sink that fills the file `out`, which appears whole or not at all. If `out`
/// is empty, `write` gets `sink` instead.
void write_text(const fs::path& out, const TextSink& sink,
                const std::function<void(const TextSink&)>& write);

void write_image(const fs::path& out, const Image& image);

/// Throws InputError if a grid of that many images would be too large.
void require_fits_in_grid(std::int64_t count, int side);

}  // namespace causalgan
