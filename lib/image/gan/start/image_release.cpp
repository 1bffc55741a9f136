#include "causalgan/image/gan/start/image_release.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <cmath>

#include "causalgan/image/gan/generator.h"
#include "causalgan/image/gan/modulated/safe_augmentations.h"
#include "causalgan/image/gan/start/label_geometry.h"

// Every use of a real row in this file ends in a sum that goes through `publish`.
namespace causalgan {
namespace {

/// Each kind of round's share of the release.
struct RoundShares {
  /// `power` is the number of rows divided by the noise. With little of it, only means can be
  /// measured, so they get most.
  explicit RoundShares(double power) {
    const double poor = std::min(1000 / power, 1.0);
    count = std::lerp(0.002, 0.02, poor);
    radius = std::lerp(0.002, 0.01, poor);
    centre = std::lerp(0.02, 0.22, poor);
    gram = std::lerp(0.01, 0.04, poor);
    effects = std::lerp(0.14, 0.32, poor);
    directions = std::lerp(0.25, 0.2, poor);
  }

  double left() const { return 1 - count - 2 * radius - centre - gram - effects - directions; }

  double count;
  double radius;  // There are two such rounds.
  double centre;
  double gram;
  double effects;
  double directions;
};

/// The factor, [rows, 1], that cuts each row down to the length `radius`.
at::Tensor clipping_factors(const at::Tensor& rows, double radius) {
  return (radius / rows.norm(2, {1}, /*keepdim=*/true)).clamp_max(1);
}

at::Tensor clipped_rows(const at::Tensor& rows, double radius) {
  return rows * clipping_factors(rows, radius);
}

/// The rows of `values` added up by their `group`, of which there are `groups`.
at::Tensor sums_by_group(const at::Tensor& values, const at::Tensor& group, std::int64_t groups) {
  return values.new_zeros({groups, values.size(1)}).index_add_(0, group, values);
}

at::Tensor public_normals(at::IntArrayRef shape, Random random) {
  const at::Tensor values = at::empty(shape, at::kDouble);
  std::generate_n(values.data_ptr<double>(), values.numel(), [&] { return random.normal(); });
  return values;
}

/// Shrinks each run of 16 values in a row by the share of its energy that is expected to be noise.
/// Fine patterns that the noise has drowned then vanish, instead of showing as grain.
at::Tensor without_noise(const at::Tensor& rows, const at::Tensor& variance) {
  std::vector<at::Tensor> runs = rows.split(16, 1);
  for (at::Tensor& run : runs) {
    const at::Tensor energy = run.square().mean(1, /*keepdim=*/true).clamp_min(1e-30);
    run = run * (1 - variance / energy).clamp_min(0);
  }
  return at::cat(runs, 1);
}

class ImageFit {
 public:
  ImageFit(const ImageData& data, std::span<const std::int64_t> rows, std::int64_t units,
           const GanOptions& options, std::uint64_t seed, Release& release)
      : data_(data),
        rows_(rows),
        options_(options),
        release_(release),
        units_(static_cast<double>(units)),
        power_(units_ / release.noise()),
        shares_(power_),
        basis_(options, by_power(8, 48, 2048)),
        geometry_(data.scm, seed),
        labels_(label_features(data.labels.schema, data.labels.gather(rows)).to(at::kDouble)),
        random_(seed, Purpose::image_components, 0, 0) {
    model_.centre = at::zeros({basis_.size()}, at::kDouble);
    model_.effects = at::zeros({labels_.size(1), basis_.size()}, at::kDouble);
    model_.metric = geometry_.metric;
  }

  ImageStatisticsModel fit() {
    const at::Tensor count = labels_.new_full({1}, static_cast<double>(rows_.size()));
    count_ = std::clamp(publish(count, 1, shares_.count).value.item<double>(), units_ / 20, units_);
    const double longest = std::sqrt(static_cast<double>(data_.images.framing().bytes()));
    fit_centre(longest);
    const double spread = mean_length(longest);
    fit_effects(1.1 * spread);
    fit_components(fit_directions(mean_length(2 * spread)));
    // A network reads scores best if each has a variance of about 1.
    const double scale = std::sqrt(static_cast<double>(model_.means.size(1)));
    model_.means *= scale;
    model_.roots *= scale;
    model_.directions /= scale;
    return model_;
  }

 private:
  struct Noisy {
    at::Tensor value;
    double deviation;
  };

  Noisy publish(const at::Tensor& sums, double sensitivity, double share) {
    const at::Tensor copy = sums.clone(at::MemoryFormat::Contiguous);
    const std::span values(copy.data_ptr<double>(), copy.numel());
    return {copy, release_.add_noise(values, sensitivity, share)};
  }

  /// A size that grows with the root of the power.
  std::int64_t by_power(double factor, double least, double most) const {
    return std::llround(std::clamp(factor * std::sqrt(power_), least, most));
  }

  /// Calls use(labels, residuals) for blocks of rows. A *residual* is what the model's centre and
  /// effects, as they stand, leave of an image's coefficients.
  template <typename Use>
  void for_each_block(const Use& use) const {
    const std::int64_t block = 4 * images_at_once(options_);
    for (std::int64_t first = 0; first < std::ssize(rows_); first += block) {
      std::vector<Image> images;
      for (std::int64_t r = first; r < std::min(first + block, std::ssize(rows_)); ++r)
        images.push_back(data_.images.image(rows_[r]));
      const at::Tensor labels = labels_.slice(0, first, first + block);
      use(labels, basis_.coefficients(images_to_tensor(images).to(at::kDouble)) - model_.centre -
                      labels.mm(model_.effects));
    }
  }

  void fit_centre(double longest) {
    const at::Tensor sum = at::zeros({1, basis_.size()}, at::kDouble);
    for_each_block([&](const at::Tensor& /*labels*/, const at::Tensor& residuals) {
      sum.add_(clipped_rows(residuals, longest).sum(0));
    });
    const auto [noisy, deviation] = publish(sum, longest, shares_.centre);
    model_.centre = without_noise(noisy, sum.new_full({}, deviation * deviation))[0] / count_;
  }

  double mean_length(double bound) {
    const at::Tensor sum = at::zeros({1}, at::kDouble);
    for_each_block([&](const at::Tensor& /*labels*/, const at::Tensor& residuals) {
      sum.add_(residuals.norm(2, {1}).clamp_max(bound).sum());
    });
    const auto [noisy, deviation] = publish(sum, bound, shares_.radius);
    return std::min(std::max(noisy.item<double>(), 2 * deviation) / count_, bound);
  }

  /// Regresses the residuals on the labels. A row whose regressors are clipped has its residual
  /// scaled alike, so it weighs less, but does not bias the fit.
  void fit_effects(double radius) {
    const double length = geometry_.usual_length();
    const std::int64_t size = geometry_.whitening.size(1) + 1;
    const at::Tensor gram = at::zeros({size, size}, at::kDouble);
    const at::Tensor products = at::zeros({size, basis_.size()}, at::kDouble);
    for_each_block([&](const at::Tensor& labels, const at::Tensor& residuals) {
      const at::Tensor regressors = geometry_.regressors(labels);
      const at::Tensor factors = clipping_factors(regressors, length);
      const at::Tensor scaled = regressors * factors;
      gram.addmm_(scaled.t(), scaled);
      products.addmm_(scaled.t(), clipped_rows(residuals * factors, radius));
    });
    const Noisy noisy_gram = publish(gram, length * length, shares_.gram);
    const auto [noisy, deviation] = publish(products, length * radius, shares_.effects);
    const auto [values, axes] = at::linalg_eigh((noisy_gram.value + noisy_gram.value.t()) / 2);
    const double least = std::max(noisy_gram.deviation * std::sqrt(2 * size), count_ / 100);
    const at::Tensor inverse = (axes / values.clamp_min(least)).mm(axes.t());
    const at::Tensor fitted = without_noise(
        inverse.mm(noisy), inverse.square().sum(1, /*keepdim=*/true) * (deviation * deviation));
    model_.effects = geometry_.whitening.mm(fitted.slice(0, 1));
    model_.centre = model_.centre + fitted[0] - geometry_.mean.matmul(model_.effects);
  }

  std::int64_t picking_values() const { return ScoreMixture::picking_values(options_); }

  /// Finds the residuals' principal directions, and returns each row's scores along them, scaled so
  /// that their length is about 1. They are divided by the fourth root of their variance: without
  /// that, the noise of later rounds would drown the fine directions.
  at::Tensor fit_directions(double radius) {
    const std::int64_t size = std::min(by_power(3.5, 24, 1024), basis_.size());
    const std::int64_t kept =
        std::min({by_power(0.45, 4, 256), options_.noise_size - picking_values(), size});
    const at::Tensor products = at::zeros({size, size}, at::kDouble);
    for_each_block([&](const at::Tensor& /*labels*/, const at::Tensor& residuals) {
      const at::Tensor cut = clipped_rows(residuals.slice(1, 0, size), radius);
      products.addmm_(cut.t(), cut);
    });
    const auto [noisy, deviation] = publish(products, radius * radius, shares_.directions);
    const auto [all_values, all_axes] = at::linalg_eigh((noisy + noisy.t()) / 2);
    const at::Tensor variances = all_values.flip(0).slice(0, 0, kept).clamp_min(deviation) / count_;
    const at::Tensor axes = all_axes.flip(1).slice(1, 0, kept);
    const at::Tensor scales = (variances.sqrt() * variances.sqrt().sum()).sqrt();
    model_.directions = at::zeros({kept, basis_.size()}, at::kDouble);
    model_.directions.slice(1, 0, size).copy_((axes * scales).t());

    std::vector<at::Tensor> scores = {at::zeros({0, kept}, at::kDouble)};
    for_each_block([&](const at::Tensor& /*labels*/, const at::Tensor& residuals) {
      scores.push_back(residuals.slice(1, 0, size).mm(axes / scales));
    });
    return at::cat(scores);
  }

  /// The noisy mean of `values` in each group, which a small group has pulled towards zero.
  struct GroupMeans {
    at::Tensor means;   // [groups, size]
    at::Tensor counts;  // [groups, 1], not negative
  };
  GroupMeans group_means(const at::Tensor& values, const at::Tensor& group, std::int64_t groups,
                         double radius, double share) {
    constexpr double kCountWeight = 0.4;
    const at::Tensor rows = at::cat(
        {values.new_full({values.size(0), 1}, kCountWeight), clipped_rows(values, radius) / radius},
        1);
    const auto [sums, deviation] =
        publish(sums_by_group(rows, group, groups), std::hypot(1, kCountWeight), share);
    const at::Tensor counts = sums.slice(1, 0, 1).clamp_min(0) / kCountWeight;
    const double doubt = deviation * deviation * static_cast<double>(4 * values.size(1) + 25);
    return {sums.slice(1, 1) * radius * counts / (counts.square() + doubt), counts};
  }

  /// Splits each cell into `parts` by k-means on the leading scores. Returns each row's component.
  at::Tensor split_cells(const at::Tensor& scores, std::int64_t parts, double share) {
    constexpr int kRounds = 3;
    at::Tensor cell = distances_to(model_.cells, labels_ * model_.metric).argmin(1);
    if (parts == 1) return cell;
    const std::int64_t cells = model_.cells.size(0);
    const at::Tensor leading = scores.slice(1, 0, picking_values());
    const at::Tensor is_foreign =
        at::arange(cells, at::kLong).repeat_interleave(parts) != cell.unsqueeze(1);
    // Centres near zero split a cell by direction alone. All cells start with the same ones.
    at::Tensor centres =
        1e-3 * public_normals({parts, leading.size(1)}, random_.at(0)).repeat({cells, 1});
    for (int round = 0;; ++round) {
      const at::Tensor component =
          distances_to(centres, leading).masked_fill(is_foreign, HUGE_VAL).argmin(1);
      if (round == kRounds) return component;
      centres = group_means(leading, component, cells * parts, 0.9, share / kRounds).means;
    }
  }

  void fit_components(const at::Tensor& scores) {
    const std::int64_t affordable = std::llround(std::clamp(power_ / 1000, 1.0, 64.0));
    std::int64_t most_levels = 8;
    for (const Variable& node : data_.labels.schema) {
      if (node.conditions_image) most_levels = std::max(most_levels, std::ssize(node.levels));
    }
    model_.cells = geometry_.find_cells(
        std::min({2 * affordable - 1, most_levels, ScoreMixture::kMostComponents}));
    const std::int64_t parts =
        std::clamp<std::int64_t>(affordable / model_.cells.size(0), 1, picking_values() / 2 + 1);
    const std::int64_t components = model_.cells.size(0) * parts;

    const double for_splits = parts == 1 ? 0 : 0.16 * shares_.left();
    const double share = shares_.left() - for_splits;
    const at::Tensor component = split_cells(scores, parts, for_splits);
    const auto [means, counts] = group_means(scores, component, components, 1.3, 0.25 * share);
    model_.means = means;
    fit_selectors(counts.view({-1, parts}));
    fit_roots(scores - means.index_select(0, component), component, counts, 0.75 * share);
    model_.cells = model_.cells.repeat_interleave(parts, 0);
  }

  /// Points each component's selector where its mean lies within the cell, and finds the offsets
  /// with which it is picked as often as it occurs.
  void fit_selectors(const at::Tensor& counts) {
    const std::int64_t size = std::min(picking_values(), model_.means.size(1));
    const at::Tensor wanted = (counts + 1) / (counts + 1).sum(1, /*keepdim=*/true);
    const at::Tensor centres = model_.means.slice(1, 0, size).unflatten(0, counts.sizes());
    const at::Tensor away = centres - (centres * wanted.unsqueeze(2)).sum(1, /*keepdim=*/true) +
                            1e-3 * public_normals(centres.sizes(), random_.at(1));
    const at::Tensor selectors = away / away.norm(2, {2}, /*keepdim=*/true).clamp_min(1e-30);
    const at::Tensor offsets = at::zeros(counts.sizes(), at::kDouble);
    const at::Tensor votes = selectors.matmul(public_normals({size, 4000}, random_.at(2)));
    for (int round = 0; round < 60 && counts.size(1) > 1; ++round) {
      const at::Tensor picked = (20 * (votes + offsets.unsqueeze(2))).softmax(1).mean(2);
      offsets.add_(((wanted + 1e-3) / (picked + 1e-3)).log(), 0.2);
    }
    model_.selectors = at::zeros({counts.numel(), picking_values()}, at::kDouble);
    model_.selectors.slice(1, 0, size).copy_(selectors.flatten(0, 1));
    model_.offsets = offsets.flatten();
  }

  /// Each component's rows are clipped to its own mean length, and divided by it.
  void fit_roots(const at::Tensor& deviations, const at::Tensor& component,
                 const at::Tensor& counts, double share) {
    constexpr double kLostToClipping = 1.5;  // a factor on the variance
    const std::int64_t components = counts.size(0);
    const std::int64_t size = deviations.size(1);
    const at::Tensor lengths = deviations.norm(2, {1}, /*keepdim=*/true);
    const at::Tensor radii =
        (1 + group_means(lengths - 1, component, components, 1, 0.04 * share).means).clamp(0.1, 2);
    const at::Tensor scaled = clipped_rows(deviations / radii.index_select(0, component), 1);
    std::vector<at::Tensor> products;
    for (std::int64_t c = 0; c < components; ++c) {
      const at::Tensor own = scaled.index_select(0, (component == c).nonzero().flatten());
      products.push_back(own.t().mm(own));
    }
    const auto [noisy, deviation] = publish(at::stack(products), 1, 0.96 * share);

    // A small component borrows from the covariance of all together.
    const double edge = deviation * std::sqrt(2.0 * static_cast<double>(size));
    const double borrowed = components > 1 ? 5 * edge : 0;
    const at::Tensor sums = (noisy + noisy.mT()) / 2;
    const auto [values, axes] = at::linalg_eigh(sums + borrowed / count_ * sums.sum(0));
    // Noise alone gives eigenvalues up to `edge`, and lifts those above it by a known amount.
    const at::Tensor cleaned =
        (values.relu().square() - edge * edge).relu().sqrt().maximum(0.3 * values.relu());
    // Clipped rows cannot have a total variance above 1.
    const at::Tensor variances =
        cleaned / (counts + borrowed).maximum(cleaned.sum(1, /*keepdim=*/true)).clamp_min(1);
    const at::Tensor spreads = (kLostToClipping * variances).sqrt() * radii;
    model_.roots = (axes * spreads.unsqueeze(1)).bmm(axes.mT());
  }

  const ImageData& data_;
  std::span<const std::int64_t> rows_;
  const GanOptions& options_;
  Release& release_;
  double units_;
  double power_;
  RoundShares shares_;
  CosineBasis basis_;
  LabelGeometry geometry_;
  at::Tensor labels_;  // of the real rows
  Random random_;
  double count_ = 0;  // the noisy number of rows, which leaves out dropped ones
  ImageStatisticsModel model_;
};

}  // namespace

ImageStatisticsModel release_image_model(const ImageData& data, std::span<const std::int64_t> rows,
                                         std::int64_t units, const GanOptions& options,
                                         std::uint64_t seed, Release& release) {
  return ImageFit(data, rows, units, options, seed, release).fit();
}

}  // namespace causalgan
