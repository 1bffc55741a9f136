#include "causalgan/data/images/decoding.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "causalgan/causalgan.h"
#include "causalgan/core/thread_team.h"

namespace causalgan {

Image load_framed(const ImageSource& source, std::int64_t row, const Framing& framing) try {
  return frame_image(source.load_centre(row, framing.crop), framing);
} catch (const InputError& error) {
  throw InputError("{}: {}", source.name(row), error.what());
}

BadImages decode_all(const ImageSource& source, const Framing& framing, int threads,
                     const std::function<void(std::span<const std::uint8_t>)>& use) {
  constexpr std::int64_t kRowsPerBlock = 1024;
  if (threads == 0) threads = static_cast<int>(allowed_cores().size());
  ThreadTeam team(threads);
  BadImages bad;
  std::mutex mutex;
  for (std::int64_t first = 0; first < source.rows(); first += kRowsPerBlock) {
    const std::int64_t count = std::min(kRowsPerBlock, source.rows() - first);
    std::vector<std::uint8_t> block(count * framing.bytes());
    // The rows are handed out in order, which suits a source that can only be read forwards.
    std::atomic<std::int64_t> next = 0;
    team.run([&](int /*member*/) {
      for (std::int64_t i = next++; i < count; i = next++) {
        try {
          std::ranges::copy(load_framed(source, first + i, framing).pixels,
                            &block[i * framing.bytes()]);
        } catch (const InputError& error) {
          const std::scoped_lock lock(mutex);
          bad[first + i] = error.what();
        }
      }
    });
    use(block);
  }
  return bad;
}

std::string list_bad_images(const BadImages& bad) {
  constexpr int kShown = 5;
  std::string text;
  for (int shown = 0; const auto& [row, reason] : bad) {
    if (shown++ == kShown) return text + "\n  ...";
    text += "\n  " + reason;
  }
  return text;
}

}  // namespace causalgan
