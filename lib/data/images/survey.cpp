#include "causalgan/data/images/survey.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstring>

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/core/thread_team.h"

namespace causalgan {
namespace {

// Raise it when decoding or ImageFacts changes, so that older surveys are made again.
constexpr int kSurveyVersion = 2;

Survey look_at_all(const ImageSource& images, int threads) {
  if (images.rows() > 10'000) log_info("looking at {}", count_of(images.rows(), "picture"));
  Survey survey(images.rows());
  std::atomic<std::int64_t> next = 0;
  ThreadTeam team(threads > 0 ? threads : static_cast<int>(allowed_cores().size()));
  team.run([&](int /*member*/) {
    for (std::int64_t row = next++; row < images.rows(); row = next++) {
      try {
        survey[row] = facts_of(images.load(row));
      } catch (const InputError&) {
        continue;  // Packing reports all such images together.
      }
    }
  });
  return survey;
}

/// A saved survey is its facts, after a hash of those and of the state of the source.
std::string survey_seal(const std::string& state, std::string_view facts) {
  return hash_hex(state + hash_hex(facts));
}

/// Returns an empty survey unless the file is whole and current.
Survey saved_survey(const fs::path& path, const std::string& state, std::int64_t rows) try {
  const std::string bytes = read_file(path);
  const std::size_t size = rows * sizeof(ImageFacts);
  if (bytes.size() <= size) return {};
  const std::string_view facts = std::string_view(bytes).substr(bytes.size() - size);
  if (!bytes.starts_with(survey_seal(state, facts))) return {};
  Survey survey(rows);
  std::memcpy(survey.data(), facts.data(), size);
  return survey;
} catch (const InputError&) {
  return {};
}

/// It does nothing if the folder cannot be written, which packing reports.
void save_survey(const fs::path& path, const std::string& state, const Survey& survey) try {
  const std::string_view facts = as_chars(std::span(survey));
  make_folder(path.parent_path());
  AtomicFile file(path, kForOwnerAlone);
  file.write(survey_seal(state, facts));
  file.write(facts);
  file.commit_without_sync();
} catch (const std::runtime_error&) {
  return;
}

}  // namespace

ImageFacts facts_of(const Image& image) {
  const std::span pixels(image.pixels);
  ImageFacts facts{image.stored, 0, image.width, image.height, image.channels};
  facts.is_flat = std::ranges::equal(pixels.subspan(image.channels),
                                     pixels.first(pixels.size() - image.channels));
  for (std::size_t i = 0; image.channels == 3 && i < pixels.size() && !facts.has_colour; i += 3)
    facts.has_colour = pixels[i] != pixels[i + 1] || pixels[i] != pixels[i + 2];
  const std::string hash =
      hash_hex(fmt::format("{} {} {} {} {}", image.width, image.channels, image.stored.least,
                           image.stored.most, hash_hex(as_chars(pixels))));
  std::from_chars(hash.data(), hash.data() + 2 * sizeof(facts.content), facts.content, 16);
  return facts;
}

Survey survey_images(ImageSource& images, const Window& window, const SurveyOptions& options) {
  // A few images are decoded so quickly that a file in the cache would save nothing.
  constexpr std::int64_t kFewestSaved = 256;
  images.set_window({.scope = Window::Scope::each_own,
                     .reads_as_meant = window.reads_as_meant,
                     .array_channels = window.array_channels});
  const bool uses_cache = images.rows() >= kFewestSaved;
  const fs::path path = options.cache_folder / (hash_hex(images.identity()) + ".survey");
  const std::string state =
      uses_cache ? fmt::format("{} {}", kSurveyVersion, images.fingerprint()) : "";
  Survey survey = uses_cache ? saved_survey(path, state, images.rows()) : Survey();
  if (survey.empty()) {
    survey = look_at_all(images, options.threads);
    if (uses_cache && options.may_write) save_survey(path, state, survey);
  }
  images.set_window(window);
  return survey;
}

}  // namespace causalgan
