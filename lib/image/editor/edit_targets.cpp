#include "causalgan/image/editor/edit_targets.h"

#include "causalgan/image/editor/editor.h"
#include "causalgan/scm/mechanisms/reference_labels.h"
#include "causalgan/scm/query/counterfactual.h"

namespace causalgan {
namespace {

constexpr std::int64_t kTargetSamples = 20'000;

}  // namespace

EditTargets::EditTargets(const Scm& scm, std::uint64_t seed)
    : scm_(scm),
      schema_(scm.model.schema),
      samples_(reference_labels(scm, kTargetSamples, seed)),
      rare_labels_(schema_, samples_) {
  for (std::size_t n = 0; n < schema_.size(); ++n) {
    std::vector<float>& shares = shares_.emplace_back(schema_[n].levels.size());
    for (std::size_t i = n; i < samples_.size() && !shares.empty(); i += schema_.size())
      shares[static_cast<std::size_t>(samples_[i])] += 1.0F / kTargetSamples;
  }
}

int EditTargets::pick_node(std::span<const float> row, Random& random) const {
  int picked = -1;
  float total = 0;
  for (int n = 0; n < std::ssize(row); ++n) {
    if (std::isnan(row[n])) continue;
    const std::vector<float>& shares = shares_[n];
    const float usualness = shares.empty() ? 1
                                           : shares[static_cast<std::size_t>(row[n])] *
                                                 static_cast<float>(shares.size());
    const float weight = 1 / std::clamp(usualness, 0.1F, 1.0F);
    total += weight;
    if (random.uniform() * total < weight) picked = n;
  }
  return picked;
}

float EditTargets::pick_value(int node, float old, Random& random) const {
  const std::size_t levels = schema_[node].levels.size();
  if (levels == 0) return samples_[random.bits() % kTargetSamples * schema_.size() + node];
  const std::size_t ahead = 1 + random.bits() % std::max<std::size_t>(levels - 1, 1);
  return static_cast<float>((static_cast<std::size_t>(old) + ahead) % levels);
}

EditTargets::Target EditTargets::draw(std::span<const float> row, Random random) const {
  constexpr int kTries = 8;
  constexpr float kShareOfPairs = 0.15F;
  // The counterfactual needs every parent's value, so the SCM fills the gaps.
  std::vector<float> whole(row.begin(), row.end());
  if (std::ranges::any_of(row, [](float value) { return std::isnan(value); })) {
    std::vector<std::optional<float>> known(row.size());
    for (std::size_t n = 0; n < row.size(); ++n) {
      if (!std::isnan(row[n])) known[n] = row[n];
    }
    whole = scm_.generate(1, [&](std::int64_t /*row*/) { return random.at(0); }, known);
  }
  for (int attempt = 0; attempt < kTries; ++attempt) {
    std::vector<Assignment> action;
    bool is_continuous = false;
    for (int count = random.uniform() < kShareOfPairs ? 2 : 1; count > 0; --count) {
      const int node = pick_node(row, random);
      if (node < 0 || std::ranges::count(action, node, &Assignment::node) > 0) continue;
      action.push_back({node, pick_value(node, row[node], random), ""});
      is_continuous |= !schema_[node].is_discrete();
    }
    std::vector<float> after = counterfactual_rows(scm_, whole, action, random.bits());
    const bool is_usual = random.uniform() >= rare_labels_.novelty(whole, after);
    // A new level looks the same in any company, so usual rows teach it. A continuous node that
    // follows its parents closely has hardly any usual edits.
    if (!is_usual && !is_continuous) continue;
    for (std::size_t n = 0; n < row.size(); ++n) {
      if (std::isnan(row[n])) after[n] = NAN;
    }
    if (changes_image(schema_, row, after)) return {after, is_usual};
  }
  return {{row.begin(), row.end()}, false};
}

}  // namespace causalgan
