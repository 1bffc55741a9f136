#include "causalgan/image/scores/image_scores.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/image/figures/grid.h"
#include "causalgan/image/scores/classifier.h"
#include "causalgan/image/scores/distances.h"
#include "causalgan/image/scores/edit_scores.h"
#include "causalgan/image/scores/readability.h"
#include "causalgan/scm/query/counterfactual.h"

namespace causalgan {
namespace {

ImageSet draw_set(const Generator& generator, std::vector<float> values, std::uint64_t seed) {
  return {generator.draw(values, seed, 0), {generator.schema, std::move(values)}};
}

double median_of(std::vector<float> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

EditScores score_edits(const Scm& scm, const Generator& generator, const Classifier& classifier,
                       int node, std::span<const double> real_agreement, std::int64_t count,
                       std::uint64_t seed) {
  const Schema& schema = generator.schema;
  const auto noise_from = [seed](std::int64_t first) {
    return [=](std::int64_t r) { return Random(seed, Purpose::evaluation, 1, first + r); };
  };
  const ImageSet before = draw_set(generator, scm.generate(count, noise_from(0)), seed);
  std::vector<float> changed;
  std::vector<std::optional<float>> set(schema.size());
  for (std::int64_t r = 0; r < count; ++r) {
    set[node] = other_value(schema[node], before.labels.row(r)[node]);
    std::ranges::copy(scm.generate(1, noise_from(r), set), std::back_inserter(changed));
  }
  const std::vector<float> old_readings = classifier.read(before);
  const std::vector<float> readings = classifier.read(draw_set(generator, changed, seed));
  std::vector<double> done;
  std::vector<double> kept;
  for (std::size_t i = 0; i < changed.size(); ++i) {
    const std::size_t n = i % schema.size();
    if (std::cmp_equal(n, node)) {
      done.push_back(reads_same(readings[i], changed[i]) ? 1 : 0);
    } else if (!std::isnan(real_agreement[n]) && changed[i] == before.labels.values[i]) {
      kept.push_back(reads_same(readings[i], old_readings[i]) ? 1 : 0);
    }
  }
  return {node, std::isnan(real_agreement[node]) ? NAN : mean_score(done), mean_score(kept)};
}

/// Finds the nodes that cannot be read or are exaggerated, and removes the agreement of the former.
void judge_agreement(const Labels& real, ImageScores& scores) {
  for (const int n : all_nodes(real.schema)) {
    double& on_real = scores.real.agreement[n];
    double& on_generated = scores.generated.agreement[n];
    if (!real.schema[n].conditions_image) continue;
    if (!is_readable(real, n, on_real)) {
      scores.unreadable.push_back(n);
      on_real = on_generated = NAN;
    } else if (is_exaggerated(real, n, on_real, on_generated)) {
      scores.exaggerated.push_back(n);
    }
  }
}

std::vector<std::string> image_warnings(const Schema& schema, const ImageScores& scores) {
  const SetScores& real = scores.real;
  const SetScores& generated = scores.generated;
  std::vector<std::string> found;
  const auto names_of = [&](const std::vector<int>& nodes) {
    std::vector<std::string> names(nodes.size());
    std::ranges::transform(nodes, names.begin(), [&](int n) { return schema[n].name; });
    return list_some(names);
  };
  if (!scores.unreadable.empty()) {
    found.push_back(
        fmt::format("the classifier cannot read {} from real pictures clearly better than by "
                    "guessing, so no agreement is given for that",
                    names_of(scores.unreadable)));
  }
  if (!scores.exaggerated.empty()) {
    found.push_back(fmt::format(
        "the generator exaggerates {}: its pictures show that more plainly than real ones do",
        names_of(scores.exaggerated)));
  }
  if (generated.variety < 0.25 * real.variety) {
    found.push_back(
        fmt::format("the generator has collapsed: it nearly repeats one image for each label (its "
                    "variety is {:.2f} of the data's)",
                    generated.variety / real.variety));
  }
  if (generated.copies > real.copies + 0.05) {
    found.push_back(
        fmt::format("{:.0f}% of the generated pictures are near copies of training pictures",
                    100 * generated.copies));
  }
  if (mean_score(generated.agreement) < mean_score(real.agreement) - 0.2)
    found.emplace_back("the generated pictures often do not show their labels");
  if (scores.compared < 500)
    found.push_back(fmt::format("only {} could be compared, so these figures are rough",
                                count_of(scores.compared, "picture")));
  return found;
}

}  // namespace

double mean_score(std::span<const double> scores) {
  double sum = 0;
  int count = 0;
  for (const double score : scores) {
    if (std::isnan(score)) continue;
    sum += score;
    ++count;
  }
  return count > 0 ? sum / count : NAN;
}

double generated_variety(const Scm& scm, const Generator& generator, std::int64_t pairs,
                         std::uint64_t seed) {
  const std::vector<float> values = LabelSampler(scm, {}, seed).next(pairs);
  return mean_distance(generator.draw(values, seed, 0), generator.draw(values, seed, pairs));
}

ImageScores score_images(const Scm& scm, const Generator& generator, const ImageSet& training,
                         const ImageSet& held_out, const ImageScoring& scoring) {
  constexpr std::int64_t kMostLookedUp = 500;
  constexpr std::size_t kMostEditedNodes = 16;
  const std::uint64_t seed = scoring.seed;
  const std::int64_t count = std::min({scoring.count, training.size() / 3, held_out.size()});
  const ImageSet generated = draw_set(
      generator, LabelSampler(scm, {}, seed).next(std::min(5 * scoring.count, training.size())),
      seed);
  log_info("training a classifier on real pictures, and one on generated ones");
  // A classifier gives distinctive features to the images that it was trained on, so the
  // reference images are left out of its training.
  const Classifier classifier(training.first(training.size() - count), scoring.classifier_steps,
                              seed, generator.weights.device());
  const FeatureFunction features =
      scoring.features ? scoring.features
                       : [&](const at::Tensor& images) { return classifier.features(images); };
  const at::Tensor reference = training.last(count).map(features);

  ImageScores scores;
  scores.compared = count;
  const auto score_set = [&](const ImageSet& set, const ImageSet& compared, SetScores& out) {
    const at::Tensor own = compared.map(features);
    const Neighbours nearest = nearest_images(set.first(std::min(count, kMostLookedUp)), training);
    out.agreement = classifier.accuracy(set);
    out.frechet = frechet_distance(own, reference);
    out.precision = share_within(own, reference);
    out.recall = share_within(reference, own);
    out.nearest = median_of(nearest.distances);
    const auto copies = std::ranges::count_if(
        nearest.distances, [&](float distance) { return distance < scores.real.nearest / 4; });
    out.copies = static_cast<double>(copies) / static_cast<double>(nearest.distances.size());
    return nearest;
  };
  const ImageSet real = held_out.first(count);
  score_set(held_out, real, scores.real);
  scores.real.teaching = scores.real.agreement;
  scores.real.variety = distance_within_labels(held_out);
  // The generated images that are compared get the real images' labels, so that chance
  // differences in the labels cannot favour either set.
  const Neighbours nearest =
      score_set(generated, draw_set(generator, real.labels.values, seed), scores.generated);
  scores.generated.teaching =
      Classifier(generated, scoring.classifier_steps, seed, generator.weights.device())
          .accuracy(held_out);
  scores.generated.variety =
      generated_variety(scm, generator, std::min(count, kMostLookedUp), seed);

  judge_agreement(held_out.labels, scores);
  for (const int n : all_nodes(generator.schema)) {
    if (!generator.schema[n].conditions_image || scores.edits.size() == kMostEditedNodes) continue;
    scores.edits.push_back(score_edits(scm, generator, classifier, n, scores.real.agreement,
                                       std::min<std::int64_t>(scoring.count, 256), seed));
  }
  if (scoring.with_classifier) scoring.with_classifier(classifier);
  const std::span shown =
      std::span(nearest.rows).first(std::min<std::size_t>(nearest.rows.size(), 36));
  scores.nearest_sheet =
      draw_grid(std::array{Panel{"generated", generated.first(std::ssize(shown)).images},
                           Panel{"the nearest training pictures", training.select(shown).images}});
  scores.warnings = image_warnings(generator.schema, scores);
  return scores;
}

}  // namespace causalgan
