#include "data/images/packed_images.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>

#include "core/error.h"
#include "core/hash.h"
#include "core/log.h"
#include "core/text.h"

namespace causalgan {
namespace {

// Raise it when decoding or framing changes, so that older packs are rebuilt.
constexpr int kPackVersion = 2;
// A pack is a header, the pixels, and for each row a byte that is 1 if its picture is unusable.
constexpr std::size_t kHeaderBytes = 128;

/// Packing that was interrupted leaves a partial file, which can be gigabytes.
void remove_abandoned_files(const fs::path& folder) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    std::error_code ignored;
    if (name.find(".pack.") != std::string::npos && name.ends_with(".partial") &&
        entry.last_write_time(ignored) < long_ago) {
      fs::remove(entry, ignored);
    }
  }
}

BadImages write_pack(const ImageSource& source, const Framing& framing, const std::string& header,
                     const fs::path& path, int threads) {
  make_folder(path.parent_path());
  remove_abandoned_files(path.parent_path());
  std::error_code ignored;
  fs::remove(path, ignored);  // out of date, and its room may be needed
  require_free_space(path.parent_path(), PackedImages::file_bytes(source.rows(), framing),
                     "the image cache",
                     "Free some, or pass another --cache-dir or a smaller --image-size.");
  AtomicFile file(path);
  file.write(header);
  BadImages bad =
      decode_all(source, framing, threads, [&](auto block) { file.write(as_chars(block)); });
  std::string flags(source.rows(), 0);
  for (const auto& [row, reason] : bad) flags[row] = 1;
  file.write(flags);
  file.commit();
  return bad;
}

}  // namespace

std::uint64_t PackedImages::file_bytes(std::int64_t rows, const Framing& framing) {
  return kHeaderBytes + rows * (framing.bytes() + 1);
}

PackedImages::PackedImages(const ImageSource& source, const Framing& framing,
                           const fs::path& cache_folder, int threads)
    : framing_(framing) {
  // The name leaves the fingerprint out, so that a rebuilt pack replaces the stale one.
  const std::string recipe =
      fmt::format("size {}{} channels {} crop {} fit {} resize {}", framing.size,
                  framing.height() == framing.size ? "" : fmt::format("x{}", framing.height()),
                  framing.channels, framing.crop, fmt::underlying(framing.fit),
                  fmt::underlying(framing.resize));
  path_ = cache_folder / (hash_hex(source.identity() + recipe) + ".pack");
  const std::string header = fmt::format(
      "{:{}}\n", fmt::format("causalgan pack {} {} {}", kPackVersion, source.fingerprint(), recipe),
      kHeaderBytes - 1);
  if (open_if_current(source, header)) {
    log_info("using the packed images in {}", path_.string());
  } else {
    log_info("packing {} into {} ({}){}", count_of(source.rows(), "image"), path_.string(),
             format_bytes(file_bytes(source.rows(), framing)),
             file_ ? ", as the earlier pack is out of date" : "");
    file_.reset();
    const auto start = std::chrono::steady_clock::now();
    bad_ = write_pack(source, framing, header, path_, threads);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    log_info("packed in {}", format_duration(elapsed.count()));
    file_ = std::make_unique<MappedFile>(path_);
  }
  pixels_ = {reinterpret_cast<const std::uint8_t*>(file_->bytes().data()) + kHeaderBytes,
             source.rows() * framing.bytes()};
}

bool PackedImages::open_if_current(const ImageSource& source, const std::string& header) {
  if (!fs::exists(path_)) return false;
  file_ = std::make_unique<MappedFile>(path_);
  const std::string_view bytes = file_->bytes();
  if (bytes.size() != file_bytes(source.rows(), framing_) || !bytes.starts_with(header))
    return false;
  // Trying the bad ones again gives their reasons, and notices a file that has become readable.
  const std::string_view flags = bytes.substr(bytes.size() - source.rows());
  for (std::int64_t row = 0; row < source.rows(); ++row) {
    if (flags[row] == 0) continue;
    try {
      load_framed(source, row, framing_);
      return false;
    } catch (const InputError& error) {
      bad_[row] = error.what();
    }
  }
  return true;
}

void PackedImages::select(std::vector<std::int64_t> rows) {
  require_usable(bad_, rows);
  selected_ = std::move(rows);
}

void require_usable(const BadImages& bad, std::span<const std::int64_t> rows) {
  BadImages needed;
  for (const std::int64_t row : rows) {
    if (const auto found = bad.find(row); found != bad.end()) needed.insert(*found);
  }
  if (needed.empty()) return;
  throw InputError(
      "{} of {} cannot be used. Mend them, or leave their rows out with --skip-bad-images:{}",
      needed.size(), count_of(std::ssize(rows), "image"), list_bad_images(needed));
}

}  // namespace causalgan
