#include "data/packed_images.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>

#include "core/error.h"
#include "core/hash.h"
#include "core/log.h"
#include "core/text.h"
#include "core/thread_team.h"

namespace causalgan {
namespace {

// Raise it when decoding or framing changes, so that older packs are rebuilt.
constexpr int kPackVersion = 1;
constexpr std::int64_t kRowsPerBlock = 1024;
constexpr std::size_t kProblemsShown = 5;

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

void write_pack(const ImageSource& source, const Framing& framing, const std::string& header,
                const fs::path& path, int threads) {
  AtomicFile file(path);
  file.write(header);
  ThreadTeam team(threads);
  std::vector<std::string> problems;
  for (std::int64_t first = 0; first < source.rows(); first += kRowsPerBlock) {
    const std::int64_t count = std::min(kRowsPerBlock, source.rows() - first);
    std::vector<std::uint8_t> block(count * framing.bytes());
    std::vector<std::string> reasons(count);
    team.run([&](int member) {
      for (std::int64_t i = member; i < count; i += threads) {
        try {
          std::ranges::copy(frame_image(source.load(first + i), framing).pixels,
                            &block[i * framing.bytes()]);
        } catch (const InputError& error) {
          reasons[i] = fmt::format("{}: {}", source.name(first + i), error.what());
        }
      }
    });
    std::ranges::copy_if(reasons, std::back_inserter(problems),
                         [](const std::string& reason) { return !reason.empty(); });
    if (problems.empty()) file.write(as_chars(std::span(block)));
  }
  if (!problems.empty()) {
    throw InputError(
        "{} of {} cannot be used. Mend them or remove their rows:\n  {}{}", problems.size(),
        count_of(source.rows(), "image"),
        fmt::join(std::span(problems).first(std::min(problems.size(), kProblemsShown)), "\n  "),
        problems.size() > kProblemsShown ? "\n  ..." : "");
  }
  file.commit();
}

}  // namespace

PackedImages::PackedImages(const ImageSource& source, const Framing& framing,
                           const fs::path& cache_folder, int threads)
    : framing_(framing) {
  // The name leaves the fingerprint out, so that a rebuilt pack replaces the stale one.
  const std::string recipe =
      fmt::format("size {} channels {} crop {} fit {}", framing.size, framing.channels,
                  framing.crop, fmt::underlying(framing.fit));
  const fs::path path = cache_folder / (hash_hex(source.identity() + recipe) + ".pack");
  const std::string header = fmt::format(
      "{:127}\n",
      fmt::format("causalgan pack {} {} {}", kPackVersion, source.fingerprint(), recipe));
  const std::size_t size = header.size() + source.rows() * framing.bytes();

  if (fs::exists(path)) file_ = std::make_unique<MappedFile>(path);
  if (file_ && file_->bytes().size() == size && file_->bytes().starts_with(header)) {
    log_info("using the packed images in {}", path.string());
  } else {
    log_info("packing {} into {} ({:.0f} MB){}", count_of(source.rows(), "image"), path.string(),
             static_cast<double>(size) / 1e6, file_ ? ", as the earlier pack is out of date" : "");
    const auto start = std::chrono::steady_clock::now();
    make_folder(cache_folder);
    remove_abandoned_files(cache_folder);
    write_pack(source, framing, header, path, threads);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    log_info("packed in {}", format_duration(elapsed.count()));
    file_ = std::make_unique<MappedFile>(path);
  }
  pixels_ = {reinterpret_cast<const std::uint8_t*>(file_->bytes().data()) + header.size(),
             size - header.size()};
}

}  // namespace causalgan
