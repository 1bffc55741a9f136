#include "causalgan/data/images/packed_images.h"

#include <fmt/ranges.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

// Raise it when decoding or framing changes, so that older packs are rebuilt.
constexpr int kPackVersion = 3;
// A pack is a header, the pixels, the CRC-32 of each row's pixels, and for each row a byte that is
// 1 if its image is unusable. The checksum of such a row is inverted, so that it covers that
// byte.
constexpr std::size_t kHeaderBytes = 128;

std::uint32_t checksum_of(std::span<const std::uint8_t> pixels, bool is_bad) {
  const std::uint32_t checksum = crc32_z(0, pixels.data(), pixels.size());
  return is_bad ? ~checksum : checksum;
}

void require_room(const fs::path& folder, std::uint64_t bytes) {
  require_free_space(folder, bytes, "the image cache",
                     "Free some, or pass another --cache-dir or a smaller --image-size.");
}

/// Keeps the folder's packs from other users, because they hold real images. It also removes the
/// partial files of packing that was interrupted, which can be gigabytes.
void tidy_cache(const fs::path& folder) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename().string();
    if (name.ends_with(".pack")) fs::permissions(entry, kForOwnerAlone, ignored);
    if (name.find(".pack.") != std::string::npos && name.ends_with(".partial") &&
        entry.last_write_time(ignored) < long_ago) {
      fs::remove(entry, ignored);
    }
  }
}

BadImages write_pack(const ImageSource& source, const Framing& framing, const std::string& header,
                     const fs::path& path, int threads) {
  make_folder(path.parent_path());
  std::error_code ignored;
  fs::remove(path, ignored);  // out of date, and its room may be needed
  require_room(path.parent_path(), PackedImages::file_bytes(source.rows(), framing));
  AtomicFile file(path, kForOwnerAlone);
  file.write(header);
  std::vector<std::uint32_t> checksums;
  BadImages bad = decode_all(source, framing, threads, [&](auto block) {
    file.write(as_chars(block));
    for (; !block.empty(); block = block.subspan(framing.bytes()))
      checksums.push_back(checksum_of(block.first(framing.bytes()), /*is_bad=*/false));
  });
  std::string flags(source.rows(), 0);
  for (const auto& [row, reason] : bad) {
    flags[row] = 1;
    checksums[row] = ~checksums[row];
  }
  file.write(as_chars(std::span(checksums)));
  file.write(flags);
  file.commit();
  return bad;
}

}  // namespace

std::uint64_t PackedImages::file_bytes(std::int64_t rows, const Framing& framing) {
  return kHeaderBytes + rows * (framing.bytes() + sizeof(std::uint32_t) + 1);
}

PackedImages::PackedImages(const ImageSource& source, const Framing& framing,
                           const fs::path& cache_folder)
    : framing_(framing) {
  // The name leaves the fingerprint out, so that a rebuilt pack replaces the stale one.
  const std::string recipe =
      fmt::format("size {}{} channels {} crop {} fit {} resize {}", framing.size,
                  framing.height() == framing.size ? "" : fmt::format("x{}", framing.height()),
                  framing.channels, framing.crop, fmt::underlying(framing.fit),
                  fmt::underlying(framing.resize));
  path_ = cache_folder / (hash_hex(source.identity() + recipe) + ".pack");
  header_ = fmt::format(
      "{:{}}\n", fmt::format("causalgan pack {} {} {}", kPackVersion, source.fingerprint(), recipe),
      kHeaderBytes - 1);
}

PackedImages::PackedImages(const ImageSource& source, const Framing& framing,
                           const fs::path& cache_folder, int threads)
    : PackedImages(source, framing, cache_folder) {
  tidy_cache(cache_folder);
  const std::optional<std::string> flaw = open_and_judge(source);
  if (!flaw) {
    log_info("using the packed images in {}", path_.string());
    return;
  }
  log_info("packing {} into {} ({}){}", count_of(source.rows(), "image"), path_.string(),
           format_bytes(file_bytes(source.rows(), framing)),
           file_ ? ", as the earlier pack is " + *flaw : "");
  file_.reset();
  reader_.reset();
  const auto start = std::chrono::steady_clock::now();
  bad_ = write_pack(source, framing, header_, path_, threads);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  log_info("packed in {}", format_duration(elapsed.count()));
  file_ = std::make_unique<MappedFile>(path_);
  open(source.rows());
}

std::unique_ptr<PackedImages> PackedImages::open_without_building(const ImageSource& source,
                                                                  const Framing& framing,
                                                                  const fs::path& cache_folder) {
  std::unique_ptr<PackedImages> pack(new PackedImages(source, framing, cache_folder));
  if (!pack->open_and_judge(source)) return pack;
  require_writable(cache_folder);
  const std::uint64_t needed = file_bytes(source.rows(), framing);
  const std::uint64_t freed = pack->file_ ? pack->file_->bytes().size() : 0;
  require_room(cache_folder, needed - std::min(needed, freed));
  return nullptr;
}

void PackedImages::open(std::int64_t rows) {
  const std::string_view bytes = file_->bytes();
  if (bytes.size() != file_bytes(rows, framing_))
    throw RunError("another program is changing {}. Run the command again.", path_.string());
  reader_ = std::make_unique<File>(path_, File::Mode::read);
  pixels_ = {reinterpret_cast<const std::uint8_t*>(bytes.data()) + kHeaderBytes,
             static_cast<std::size_t>(rows * framing_.bytes())};
  checksums_.resize(rows);
  std::memcpy(checksums_.data(), pixels_.data() + pixels_.size(), rows * sizeof(std::uint32_t));
}

std::optional<std::string> PackedImages::open_and_judge(const ImageSource& source) {
  if (!fs::exists(path_)) return "absent";
  if (::access(path_.c_str(), R_OK) != 0)
    throw InputError("{} is another user's. Pass a --cache-dir of your own.", path_.string());
  file_ = std::make_unique<MappedFile>(path_);
  const std::string_view bytes = file_->bytes();
  if (!bytes.starts_with(header_)) return "out of date";
  if (bytes.size() != file_bytes(source.rows(), framing_)) return "damaged";
  open(source.rows());
  const std::string_view flags = bytes.substr(bytes.size() - source.rows());
  for (std::int64_t index = 0; index < source.rows(); ++index) {
    if (checksum_of(row(index), flags[index] != 0) != checksums_[index]) return "damaged";
    if (flags[index] == 0) continue;
    // Trying a bad one again gives its reason, and notices a file that has become readable.
    try {
      load_framed(source, index, framing_);
      return "out of date";
    } catch (const InputError& error) {
      bad_[index] = error.what();
    }
  }
  return std::nullopt;
}

void PackedImages::copy_at(std::int64_t source_row, std::span<std::uint8_t> out) const {
  const auto is_intact = [&] {
    return checksum_of(out, bad_.contains(source_row)) == checksums_[source_row];
  };
  if (reader_->read_at(kHeaderBytes + source_row * framing_.bytes(), out) && is_intact()) return;
  if (fallback_ != nullptr) {
    std::call_once(*warning_, [&] {
      log_warning(
          "{} was damaged while in use. Its pictures are now decoded from their files, which is "
          "slower, and the next command rebuilds it.",
          path_.string());
    });
    std::ranges::copy(load_framed(*fallback_, source_row, framing_).pixels, out.begin());
    if (is_intact()) return;
  }
  throw RunError("{} was damaged while in use. Run the command again, with --resume if it trains.",
                 path_.string());
}

void PackedImages::remove_file() const {
  std::error_code error;
  fs::remove(path_, error);
  if (error)
    log_warning("cannot remove {}, which holds real pictures: {}", path_.string(), error.message());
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
