#include "causalgan/data/images/masks.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "causalgan/causalgan.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"

namespace causalgan {
namespace {

using Words = std::vector<std::string>;

/// Splits a path without its extension into runs of letters and runs of digits.
Words words_of_path(const std::string& path, bool has_classes) {
  const std::size_t start = has_classes ? path.find('/') + 1 : 0;
  Words words = {path.substr(0, start) + '/'};
  int last = 0;
  for (const unsigned char c : to_lower(path.substr(start, path.rfind('.') - start))) {
    const int kind = std::isdigit(c) != 0 ? 1 : std::isalpha(c) != 0 || c > 127 ? 2 : 0;
    if (kind != 0 && kind != last) words.emplace_back();
    if (kind != 0) words.back() += static_cast<char>(c);
    last = kind;
  }
  return words;
}

bool is_word_of_letters(const std::string& word) {
  return std::isalpha(static_cast<unsigned char>(word.front())) != 0 && word.back() != '/';
}

/// A hash of the first `count` words, apart from those equal to `left_out`.
std::size_t key_of_words(const Words& words, std::size_t count, const std::string& left_out = "") {
  std::string text;
  for (const std::string& word : std::span(words).first(count)) {
    if (word != left_out) text += word + ' ';
  }
  return std::hash<std::string>()(text);
}

/// Whether the image has only a few colours, or only black and white as JPEG blurs them. Nothing is
/// known of an image that cannot be read.
std::optional<bool> has_flat_shades(const fs::path& path) try {
  constexpr std::size_t kMostColours = 32;
  constexpr int kBlur = 12;
  require_size_within(path, kMostImageBytes, "a picture");
  const Image image = decode_image(read_file(path), {.scope = Window::Scope::each_own});
  std::set<std::string> colours;
  for (auto pixel = image.pixels.begin();
       pixel != image.pixels.end() && colours.size() <= kMostColours; pixel += image.channels)
    colours.emplace(pixel, pixel + image.channels);
  const auto extremes = std::ranges::count_if(
      image.pixels, [](int shade) { return shade < kBlur || shade > 255 - kBlur; });
  return colours.size() <= kMostColours || 100 * extremes >= 97 * std::ssize(image.pixels);
} catch (const InputError&) {
  return std::nullopt;
}

struct MaskPair {
  std::size_t mask;
  std::size_t picture;
};

/// Looks at a few of the pairs, of which three in four must be a flat file and a detailed one.
bool are_masks(const fs::path& root, const std::vector<std::string>& paths,
               const std::vector<MaskPair>& pairs) {
  const std::size_t looks = std::min<std::size_t>(pairs.size(), 12);
  std::size_t misses = 0;
  for (std::size_t i = 0; i < looks && 4 * misses <= looks; ++i) {
    const auto [mask, picture] = pairs[i * pairs.size() / looks];
    if (has_flat_shades(root / paths[mask]) != true ||
        has_flat_shades(root / paths[picture]) != false)
      ++misses;
  }
  return 4 * misses <= looks;
}

}  // namespace

std::vector<bool> find_masks(const fs::path& root, const std::vector<std::string>& paths,
                             bool has_classes) {
  // Each file is listed under its whole path, and under that path without each of its words.
  constexpr std::size_t kMostAlike = 4;
  std::vector<Words> words;
  std::unordered_map<std::size_t, std::vector<std::size_t>> files;
  for (std::size_t file = 0; file < paths.size(); ++file) {
    const Words& own = words.emplace_back(words_of_path(paths[file], has_classes));
    files[key_of_words(own, own.size())].push_back(file);
  }
  for (std::size_t file = 0; file < paths.size(); ++file) {
    for (const std::string& word : words[file]) {
      if (!is_word_of_letters(word)) continue;
      auto& alike = files[key_of_words(words[file], words[file].size(), word)];
      if (alike.size() < kMostAlike) alike.push_back(file);
    }
  }

  std::map<std::string, std::vector<MaskPair>> pairs;  // by the word that only the mask has
  for (std::size_t file = 0; file < paths.size(); ++file) {
    const Words& own = words[file];
    for (std::size_t w = 0; w < own.size(); ++w) {
      if (!is_word_of_letters(own[w])) continue;
      // A picture's second mask has a number after the word, as in 7_mask_1.png.
      for (const std::size_t count : {own.size(), w}) {
        const auto alike = files.find(key_of_words(own, count, own[w]));
        if (alike == files.end()) continue;
        const auto candidates =
            std::span(alike->second).first(std::min(alike->second.size(), kMostAlike));
        const auto picture = std::ranges::find_if(candidates, [&](std::size_t other) {
          return std::ranges::count(words[other], own[w]) == 0;
        });
        if (picture == candidates.end()) continue;
        pairs[own[w]].push_back({file, *picture});
        break;
      }
    }
  }

  // A word that few files have is more likely part of a name, and looking at all such would be
  // slow.
  constexpr std::size_t kRarest = 100;
  std::vector<bool> is_mask(paths.size());
  for (const auto& [word, of_word] : pairs) {
    if (of_word.size() * kRarest < paths.size() || !are_masks(root, paths, of_word)) continue;
    for (const MaskPair& pair : of_word) is_mask[pair.mask] = true;
  }
  return is_mask;
}

}  // namespace causalgan
