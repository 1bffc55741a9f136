#include "causalgan/run/use/output.h"
#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"

namespace causalgan {

OutputForm output_form(const fs::path& out) {
  if (out.empty()) return OutputForm::stream;
  const std::string extension = fs::is_directory(out) ? "" : to_lower(out.extension().string());
  if (extension.empty()) return OutputForm::folder;
  if (extension == ".csv") return OutputForm::table;
  if (extension == ".png") return OutputForm::image;
  throw InputError(R"(--out {}: expected a .csv file, a .png file, or a folder (end it with "/"))",
                   out.string());
}

void write_text(const fs::path& out, const TextSink& sink,
                const std::function<void(const TextSink&)>& write) {
  if (out.empty()) return write(sink);
  make_folder(out.parent_path());
  AtomicFile file(out);
  write([&](std::string_view text) { file.write(text); });
  file.commit();
}

void write_image(const fs::path& out, const Image& image) {
  make_folder(out.parent_path());
  write_file_atomically(out, encode_png(image));
}

void require_fits_in_grid(std::int64_t count, int side) {
  constexpr std::int64_t kMostPixels = 100'000'000;
  const int shown = std::max(side, 100);  // a grid enlarges small images
  if (const std::int64_t most = kMostPixels / shown / shown; count > most) {
    throw InputError(
        "{} pictures are too many for one grid; the most is {}. Lower -n, or write a folder "
        "instead.",
        count, most);
  }
}

}  // namespace causalgan
