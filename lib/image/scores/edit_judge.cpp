#include "causalgan/image/scores/edit_judge.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/cdist.h>
#include <fmt/format.h>

#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

constexpr std::int64_t kFewestJudged = 10;

at::Tensor flat_pixels(const ImageSet& set) {
  return set.map([](const at::Tensor& block) { return block.permute({0, 2, 3, 1}).flatten(1); });
}

/// `changes` has a row for each edit, and `real` one for each real image. `sides` holds the real
/// images' weights in the mean for the old labels, and in that for the new ones.
Measured completeness_of(const at::Tensor& changes, const at::Tensor& real,
                         const std::array<at::Tensor, 2>& sides) {
  const std::array means = {sides[0].matmul(real), sides[1].matmul(real)};
  const at::Tensor goal = means[1] - means[0];
  // The chance of which images were matched lengthens the goal, by this much in its square.
  const at::Tensor norms = real.norm(2, 1).square();
  double chance = 0;
  for (const int side : {0, 1}) {
    const at::Tensor spreads = norms - 2 * real.mv(means[side]) + means[side].square().sum();
    chance += sides[side].square().dot(spreads).item<double>();
  }
  const double length = goal.square().sum().item<double>() - chance;
  if (!(length > std::max(chance, 1e-6))) return {};

  const at::Tensor shares = changes.mv(goal) / length;
  const auto share = shares.mean().item<double>();
  const at::Tensor by_goal = (changes.mean(0) - 2 * share * goal) / length;
  const at::Tensor along = real.mv(by_goal);
  const at::Tensor of_real =
      sides[1] * (along - means[1].dot(by_goal)) - sides[0] * (along - means[0].dot(by_goal));
  const std::vector<float> influences =
      values_of(at::cat({(shares - share) / changes.size(0), of_real}));
  return with_interval(share, std::vector<double>(influences.begin(), influences.end()));
}

Measured realism_of(const at::Tensor& edits, const at::Tensor& real) {
  constexpr std::int64_t kFewestReal = 20;
  if (real.size(0) < kFewestReal) return {};
  const at::Tensor usual = at::cdist(real, real).fill_diagonal_(INFINITY).amin(1).quantile(0.95);
  return measured_share((at::cdist(edits, real).amin(1) <= usual).sum().item<double>(),
                        static_cast<double>(edits.size(0)));
}

}  // namespace

std::string EditQuality::describe() const {
  return fmt::format("completeness {} in pixels and {} in features, and realism {}",
                     completeness.text(), feature_completeness.text(), realism.text());
}

EditJudge::EditJudge(const ImageSet& real)
    : matcher_(real.labels),
      network_(real.images.front().channels),
      pixels_(flat_pixels(real)),
      features_(network_(real.images)),
      deviations_(RandomFeatures::units_for(features_)) {
  features_ /= deviations_;
}

EditQuality EditJudge::judge(const ImageSet& originals, const ImageSet& edits,
                             std::uint64_t seed) const {
  constexpr std::int64_t kCandidates = 1000;
  std::vector<std::int64_t> judged;
  std::array<std::vector<float>, 2> weights;
  weights.fill(std::vector<float>(pixels_.size(0)));
  for (std::int64_t r = 0; r < originals.size(); ++r) {
    Random random(seed, Purpose::evaluation, 1, r);
    const std::span before = originals.labels.row(r);
    const std::span after = edits.labels.row(r);
    const std::array matches = {matcher_.find(before, after, kCandidates, random),
                                matcher_.find(after, before, kCandidates, random)};
    if (matches[0].empty() || matches[1].empty()) continue;
    judged.push_back(r);
    for (const int side : {0, 1}) {
      for (const std::int64_t row : matches[side])
        weights[side][row] += 1 / static_cast<float>(matches[side].size());
    }
  }
  const std::int64_t count = std::ssize(judged);
  if (count < kFewestJudged) return {count};
  const std::array sides = {to_tensor(weights[0], {-1}, at::kCPU) / count,
                            to_tensor(weights[1], {-1}, at::kCPU) / count};
  const ImageSet before = originals.select(judged);
  const ImageSet after = edits.select(judged);
  const at::Tensor features = features_of(after);
  const at::Tensor examples = sides[1].nonzero().flatten().slice(0, 0, kCandidates);
  return {count, completeness_of(flat_pixels(after) - flat_pixels(before), pixels_, sides),
          completeness_of(features - features_of(before), features_, sides),
          realism_of(features, features_.index_select(0, examples))};
}

}  // namespace causalgan
