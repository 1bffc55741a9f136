#include "causalgan/run/plan/packing.h"

#include <numeric>

#include "causalgan/core/file_tree.h"
#include "causalgan/core/hash.h"
#include "causalgan/data/leftovers.h"
#include "causalgan/run/options/defaults.h"
#include "causalgan/run/plan/picture_checks.h"
#include "causalgan/run/store/covered_places.h"

namespace causalgan {

fs::path cache_folder(const Invocation& invocation) {
  return invocation.cache_dir.empty() ? user_cache_folder() / "packs"
                                      : fs::path(invocation.cache_dir);
}

std::shared_ptr<PackedImages> pack_images(const ImageSource& images, const Framing& framing,
                                          const Invocation& invocation, const Ranks& ranks) {
  const fs::path cache = cache_folder(invocation);
  require_true_statements("--cache-dir", cache, std::nullopt);
  // Rank 0, then one rank on each other machine, then the rest: whoever shares a cache with an
  // earlier rank finds the pack made.
  const int own_turn = ranks.leads() ? 0 : ranks.index == ranks.machine ? 1 : 2;
  std::shared_ptr<PackedImages> packed;
  for (int turn = 0; turn < 3; ++turn) {
    if (turn == own_turn)
      packed = std::make_shared<PackedImages>(images, framing, cache, invocation.threads);
    ranks.any(false);
  }
  if (ranks.count > 1)
    ranks.require_same({{"the pictures' hash", hash_hex(as_chars(packed->pixels()))}});
  return packed;
}

PackResult pack_dataset(RunOptions options, const Invocation& invocation) {
  const FolderMemory memory;
  Dataset dataset = open_dataset(options.data, {}, Reading::together, options.dataset);
  settle_file_column(dataset);
  const std::unique_ptr<ImageSource> images = open_images(dataset, options.window);
  warn_of_leftovers(find_leftovers(options.data, dataset, images.get(), ""));
  const Survey survey = survey_for_run(dataset, *images, options, invocation);
  choose_shade_scale(options, *images, survey);
  choose_image_defaults(options, dataset.layout, *images, survey);
  const auto packed = pack_images(*images, framing_of(options), invocation, {});
  if (!options.skip_bad_images) {
    std::vector<std::int64_t> rows(images->rows());
    std::iota(rows.begin(), rows.end(), 0);
    require_usable(packed->bad(), rows);
  }
  return {packed->path(), images->rows() - std::ssize(packed->bad()), packed->framing()};
}

}  // namespace causalgan
