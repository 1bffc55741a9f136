#include "causalgan/image/editor/edit_targets.h"

#include "causalgan/image/editor/editor.h"
#include "causalgan/scm/mechanisms/reference_labels.h"
#include "causalgan/scm/query/counterfactual.h"

namespace causalgan {
namespace {

constexpr std::int64_t kTargetSamples = 20'000;

template <typename T>
T pick_one(const std::vector<T>& items, Random& random) {
  return items[random.bits() % items.size()];
}

}  // namespace

EditTargets::EditTargets(const Scm& scm, const Labels& labels, std::uint64_t seed)
    : scm_(scm),
      labels_(labels),
      samples_(reference_labels(scm, kTargetSamples, seed)),
      rare_labels_(labels.schema, samples_),
      matcher_(labels) {}

const std::vector<std::int64_t>& EditTargets::pick_level(int node, Random& random) const {
  // A level with fewer rows than this is picked less often, as they would be learnt by heart.
  constexpr std::size_t kEnoughRows = 100;
  const auto& levels = matcher_.rows_by_level(node);
  const std::vector<std::int64_t>* picked = &levels.front();
  for (std::size_t total = 0; const std::vector<std::int64_t>& rows : levels) {
    const std::size_t weight = std::min(rows.size(), kEnoughRows);
    total += weight;
    if (weight > 0 && random.bits() % total < weight) picked = &rows;
  }
  return *picked;
}

float EditTargets::pick_value(int node, float old, Random& random) const {
  const Schema& schema = labels_.schema;
  const std::size_t levels = schema[node].levels.size();
  if (levels == 0) return samples_[random.bits() % kTargetSamples * schema.size() + node];
  const std::size_t ahead = 1 + random.bits() % std::max<std::size_t>(levels - 1, 1);
  return static_cast<float>((static_cast<std::size_t>(old) + ahead) % levels);
}

std::vector<float> EditTargets::without_gaps(std::span<const float> row,
                                             const Random& random) const {
  if (std::ranges::none_of(row, [](float value) { return std::isnan(value); }))
    return {row.begin(), row.end()};
  std::vector<std::optional<float>> known(row.size());
  for (std::size_t n = 0; n < row.size(); ++n) {
    if (!std::isnan(row[n])) known[n] = row[n];
  }
  return scm_.generate(1, [&](std::int64_t /*row*/) { return random.at(0); }, known);
}

EditTargets::Target EditTargets::draw(Random random) const {
  constexpr int kTries = 8;
  constexpr float kShareOfPairs = 0.15F;
  constexpr float kShareOfDirect = 0.5F;
  constexpr std::int64_t kCandidates = 256;
  const Schema& schema = labels_.schema;
  const int node = pick_one(matcher_.shown(), random);
  const std::vector<std::int64_t>& among = pick_level(node, random);
  // An audit keeps all other labels. Without such edits, a node's look is credited to its children.
  const bool is_direct = random.uniform() < kShareOfDirect;
  for (int attempt = 0; attempt < kTries && !among.empty(); ++attempt) {
    const std::int64_t source = pick_one(among, random);
    const std::span<const float> row = labels_.row(source);
    std::vector<Assignment> action = {{node, pick_value(node, row[node], random), ""}};
    if (const int second = pick_one(matcher_.shown(), random);
        random.uniform() < kShareOfPairs && second != node && !std::isnan(row[second]))
      action.push_back({second, pick_value(second, row[second], random), ""});
    const std::vector<float> whole = without_gaps(row, random);
    Target target{source,
                  is_direct ? whole : counterfactual_rows(scm_, whole, action, random.bits())};
    for (const Assignment& one : action) target.labels[one.node] = one.value;
    const bool is_usual = random.uniform() >= rare_labels_.novelty(whole, target.labels);
    for (std::size_t n = 0; n < row.size(); ++n) {
      if (std::isnan(row[n])) target.labels[n] = NAN;
    }
    if (is_usual) {
      const auto matches = matcher_.find(target.labels, row, kCandidates, random);
      if (!matches.empty()) target.example = pick_one(matches, random);
    }
    // A new level looks the same in any company, so usual rows teach it. A continuous node that
    // follows its parents closely has hardly any usual edits.
    const bool insists_on_example = schema[node].is_discrete() && attempt + 1 < kTries;
    if (target.example || (!insists_on_example && changes_image(schema, row, target.labels)))
      return target;
  }
  const auto any = static_cast<std::int64_t>(random.bits() % labels_.rows());
  return {any, labels_.gather(std::array{any})};
}

}  // namespace causalgan
