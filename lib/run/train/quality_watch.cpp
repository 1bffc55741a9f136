#include "causalgan/run/train/quality_watch.h"

#include <ATen/TensorOperators.h>
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/image/scores/distances.h"
#include "causalgan/run/store/ratings.h"
#include "causalgan/run/store/weights.h"
#include "causalgan/scm/query/label_sampler.h"

namespace causalgan {
namespace {

constexpr std::int64_t kFewestRated = 100;

/// Drawing and rating an image costs less than a fifth of training on one.
std::int64_t images_to_rate(const RunPlan& plan) {
  constexpr std::int64_t kMostBytes = 50'000'000;
  const StageOptions& stage = plan.options().image_stage;
  const std::int64_t trained = std::min(stage.checkpoint_every, stage.steps) * stage.batch_size;
  const auto fitting = static_cast<std::int64_t>(kMostBytes / plan.framing().bytes());
  return std::min(trained / 8, std::clamp<std::int64_t>(fitting, kFewestRated, 2000));
}

}  // namespace

bool QualityWatch::suits(const RunPlan& plan) {
  return plan.data.disclosed() != nullptr && plan.data.rows() > 1 &&
         images_to_rate(plan) >= kFewestRated;
}

QualityWatch::QualityWatch(const RunPlan& plan, const Scm& scm)
    : plan_(plan), scm_(scm), features_(plan.framing().channels) {
  constexpr std::int64_t kFewestHeldOut = 50;
  constexpr std::uint64_t kMostBytesSearched = 200'000'000;
  std::vector<Image> real = plan.data.some_images(images_to_rate(plan), /*held_out=*/true);
  const bool is_held_out = std::ssize(real) >= kFewestHeldOut;
  if (!is_held_out) real = plan.data.some_images(images_to_rate(plan), /*held_out=*/false);
  log_info("image: each checkpoint's distance is measured from {}{}",
           count_of(std::ssize(real), is_held_out ? "held-out picture" : "training picture"),
           is_held_out
               ? ""
               : fmt::format(", as fewer than {} are held out (see --holdout)", kFewestHeldOut));
  reference_ = features_(real);
  if (plan.data.rows() <= 5000 && plan.data.rows() * plan.framing().bytes() <= kMostBytesSearched)
    training_ = plan.data.some_images(plan.data.rows(), /*held_out=*/false);
}

std::vector<Image> QualityWatch::draw(const Generator& generator, std::int64_t count) const {
  const std::uint64_t seed = plan_.options().seed;
  return generator.draw(LabelSampler(scm_, {}, seed).next(count), seed, 0);
}

double QualityWatch::copies_of(const Generator& generator) const {
  return share_of_copies(draw(generator, kFewestRated), training_, plan_.options().flip == true);
}

NamedValues QualityWatch::rate(const Generator& generator) const {
  const at::Tensor drawn = features_(draw(generator, images_to_rate(plan_)));
  const at::Tensor scale = RandomFeatures::units_for(reference_);
  NamedValues values = {{kDistanceMetric, frechet_distance(drawn / scale, reference_ / scale)}};
  if (!training_.empty()) values.emplace_back(kCopiesMetric, copies_of(generator));
  return values;
}

bool QualityWatch::has_collapsed(std::int64_t step) {
  constexpr double kMostRise = 10;
  const std::vector<Rating> ratings = read_ratings(plan_.folder);
  const std::optional<Rating> best = best_rating(ratings);
  if (!best || !fs::exists(plan_.folder.generator())) return false;
  const bool is_collapsed = ratings.back().distance > kMostRise * best->distance;
  if (!std::exchange(was_collapsed_, is_collapsed) && is_collapsed) {
    log_warning(
        "at step {}, the generator has collapsed: its distance is {:.1f}, and was {:.1f}. The "
        "run's outputs keep the weights from before that. To try again from there, use --resume "
        "--checkpoint {} with a lower --generator-rate.",
        step, ratings.back().distance, best->distance, best->step);
  }
  return is_collapsed;
}

bool QualityWatch::rejects(const Generator& generator, std::int64_t step) {
  if (has_collapsed(step)) return true;
  const double copies = training_.empty() ? 0 : copies_of(generator);
  const bool was_copying = std::exchange(was_copying_, copies > kMostCopies);
  if (!was_copying_) return false;
  const bool has_better = fs::exists(plan_.folder.generator()) &&
                          copies_of(load_generator(plan_.folder, plan_.record)) <= kMostCopies;
  if (!was_copying) {
    log_warning(
        "at step {}, {:.0f}% of the generated pictures are near copies of training pictures. {}",
        step, 100 * copies,
        has_better ? "The run's outputs keep the last weights that did not copy."
                   : "Use fewer steps or more pictures.");
  }
  return has_better;
}

}  // namespace causalgan
