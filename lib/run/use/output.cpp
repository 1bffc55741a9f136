#include "causalgan/run/use/output.h"
#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"

namespace causalgan {

OutputForm output_form(const fs::path& out, std::string_view flag) {
  if (out.empty()) return OutputForm::stream;
  const std::string extension = fs::is_directory(out) ? "" : to_lower(out.extension().string());
  if (extension.empty()) return OutputForm::folder;
  if (extension == ".csv") return OutputForm::table;
  if (extension == ".png") return OutputForm::image;
  throw InputError(R"({} {}: expected a .csv file, a .png file, or a folder (end it with "/"))",
                   flag, out.string());
}

Outputs::Outputs(const fs::path& out, const fs::path& also) : places{{"--out", out}} {
  if (!also.empty()) places.emplace_back("--also", also);
  for (const auto& [flag, path] : places) {
    const OutputForm form = output_form(path, flag);
    auto& place = form == OutputForm::image ? grid : form == OutputForm::folder ? folder : table;
    if (place) throw InputError("--also {} has the same form as --out", path.string());
    place = path;
  }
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
