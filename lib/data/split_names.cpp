#include "causalgan/data/split_names.h"

#include <algorithm>

#include "causalgan/core/text.h"

namespace causalgan {
namespace {

/// Whether one of the words in the file's or folder's name is among `words`.
bool is_named(const fs::path& path, std::initializer_list<std::string_view> words) {
  std::string name = to_lower(path.filename().string());
  std::ranges::replace_if(name, [](char c) { return c < 'a' || c > 'z'; }, ' ');
  const std::vector<std::string> own = split(name, ' ');
  return std::ranges::find_first_of(own, words) != own.end();
}

}  // namespace

bool is_for_training(const fs::path& path) {
  return is_named(path, {"train", "training", "trainset"});
}

bool is_for_testing(const fs::path& path) {
  return is_named(path,
                  {"test", "testing", "testset", "val", "valid", "validation", "dev", "eval"});
}

}  // namespace causalgan
