#include "causalgan/data/screening.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/masks.h"

namespace causalgan {
namespace {

/// Sets of rows that must stay together, each of which is known by its first row.
class TiedRows {
 public:
  explicit TiedRows(std::size_t rows) : earlier_(rows) {
    std::iota(earlier_.begin(), earlier_.end(), 0);
  }

  std::int64_t first(std::int64_t row) {
    while (earlier_[row] != row) row = earlier_[row] = earlier_[earlier_[row]];
    return row;
  }

  /// Ties each chosen row to the first such row that has the same key.
  template <typename Key>
  void tie_equal(const Dataset& dataset, const std::vector<Key>& keys) {
    std::unordered_map<Key, std::int64_t> seen;
    for (std::int64_t row = 0; row < std::ssize(earlier_); ++row) {
      if (!dataset.is_chosen(row)) continue;
      const auto [one, other] =
          std::minmax({first(row), first(seen.try_emplace(keys[row], row).first->second)});
      earlier_[other] = one;
    }
  }

 private:
  std::vector<std::int64_t> earlier_;
};

}  // namespace

void leave_out_masks(const fs::path& root, std::vector<std::string>& paths, bool has_classes,
                     Reading reading) {
  const std::vector<bool> is_mask = find_masks(root, paths, has_classes);
  std::vector<std::string> masks;
  std::vector<std::string> others;
  for (std::size_t i = 0; i < paths.size(); ++i)
    (is_mask[i] ? masks : others).push_back(std::move(paths[i]));
  paths = std::move(others);
  if (masks.empty()) return;
  if (reading == Reading::each_row_alone) {
    throw InputError(
        "{} holds masks beside their pictures, such as {}. Move them away, or pass "
        "--keep-all-pictures to train on them.",
        root.string(), masks.front());
  }
  log_info("left out {} of other pictures (--keep-all-pictures keeps them): {}",
           count_of(std::ssize(masks), "mask"), list_some(masks, 3));
}

std::vector<bool> find_blank_images(const Survey& survey) {
  std::unordered_set<std::uint64_t> flat;
  std::size_t detailed = 0;
  for (const ImageFacts& facts : survey) {
    if (facts.is_flat) flat.insert(facts.content);
    if (facts.is_readable() && !facts.is_flat) ++detailed;
  }
  std::vector<bool> is_blank(survey.size());
  for (std::size_t row = 0; row < survey.size() && flat.size() < detailed; ++row)
    is_blank[row] = survey[row].is_flat;
  return is_blank;
}

std::vector<std::int64_t> first_copies(const Survey& survey) {
  std::unordered_map<std::uint64_t, std::int64_t> seen;
  std::vector<std::int64_t> firsts(survey.size());
  for (std::int64_t row = 0; row < std::ssize(survey); ++row) {
    const ImageFacts& facts = survey[row];
    firsts[row] = facts.is_readable() && !facts.is_flat
                      ? seen.try_emplace(facts.content, row).first->second
                      : row;
  }
  return firsts;
}

std::int64_t keep_copies_together(const Dataset& dataset, const Survey& survey,
                                  const std::string& group_by, bool keeps_share,
                                  std::vector<bool>& held) {
  TiedRows tied(held.size());
  tied.tie_equal(dataset, first_copies(survey));
  if (!group_by.empty()) tied.tie_equal(dataset, dataset.table.read(group_by).cells);
  std::vector<bool> is_set_held = held;
  bool is_any_held = false;
  for (std::int64_t row = 0; row < std::ssize(held); ++row)
    is_any_held |= dataset.is_chosen(row) && held[tied.first(row)];
  for (std::int64_t row = 0; row < std::ssize(held) && !(keeps_share && is_any_held); ++row) {
    if (held[row]) is_set_held[tied.first(row)] = true;
  }
  std::int64_t moved = 0;
  std::int64_t training = 0;
  for (std::int64_t row = 0; row < std::ssize(held); ++row) {
    const bool is_held = is_set_held[tied.first(row)];
    moved += is_held != held[row] ? 1 : 0;
    training += !is_held && dataset.is_chosen(row) ? 1 : 0;
    held[row] = is_held;
  }
  if (moved > 0 && training == 0) {
    throw InputError(
        "copies of the same pictures tie every row of {} to a held-out one, which leaves 0 rows. "
        "Pass --holdout 0.",
        dataset.table.source());
  }
  return moved;
}

}  // namespace causalgan
