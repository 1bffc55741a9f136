#include "causalgan/image/scores/distances.h"
#include <ATen/TensorOperators.h>
#include <ATen/ops/cdist.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/linalg_svdvals.h>
#include <numeric>
#include "causalgan/image/gan/generator.h"

namespace causalgan {
namespace {

/// Returns a matrix R for which R^T R is the covariance of the rows of `x`.
at::Tensor covariance_root(const at::Tensor& x) {
  return std::get<1>(at::linalg_qr(x - x.mean(0), "r")) / std::sqrt(x.size(0) - 1);
}

}  // namespace

// The formula needs the trace of the square root of the covariances' product. That trace equals the
// sum of the singular values of Ra Rb^T, where each R comes from covariance_root.
double frechet_distance(const at::Tensor& a, const at::Tensor& b) {
  const at::Tensor x = a.to(at::kDouble);
  const at::Tensor y = b.to(at::kDouble);
  const at::Tensor root_x = covariance_root(x);
  const at::Tensor root_y = covariance_root(y);
  const at::Tensor distance = (x.mean(0) - y.mean(0)).square().sum() + root_x.square().sum() +
                              root_y.square().sum() -
                              2 * at::linalg_svdvals(root_x.mm(root_y.t())).sum();
  return std::max(distance.item<double>(), 0.0);
}

double share_within(const at::Tensor& points, const at::Tensor& set) {
  const at::Tensor members = set.to(at::kDouble);
  const at::Tensor radii =
      std::get<0>(at::cdist(members, members).kthvalue(std::min<std::int64_t>(4, set.size(0)), 1));
  return (at::cdist(points.to(at::kDouble), members) <= radii)
      .any(1)
      .to(at::kDouble)
      .mean()
      .item<double>();
}

Neighbours nearest_images(const ImageSet& images, const ImageSet& among) {
  const auto flat = [](const at::Tensor& block) { return block.permute({0, 2, 3, 1}).flatten(1); };
  const at::Tensor asked = images.map(flat);
  const at::Tensor places =
      std::get<1>(among
                      .map([&](const at::Tensor& block) {
                        const at::Tensor known = flat(block);
                        // This is the squared distance less the asked image's squared norm, which
                        // does not change the nearest image.
                        return known.square().sum(1, /*keepdim=*/true) - 2 * known.mm(asked.t());
                      })
                      .min(0));
  Neighbours nearest;
  for (std::int64_t r = 0; r < images.size(); ++r) {
    nearest.rows.push_back(places[r].item<std::int64_t>());
    nearest.distances.push_back(
        static_cast<float>(pixel_distance(images.images[r], among.images[nearest.rows.back()])));
  }
  return nearest;
}

double share_of_copies(std::span<const Image> images, std::span<const Image> training,
                       bool mirrors) {
  const auto flat = [](const at::Tensor& block) { return block.permute({0, 2, 3, 1}).flatten(1); };
  const at::Tensor known = flat(images_to_tensor(training));
  const at::Tensor asked = images_to_tensor(images);
  const auto is_copy = [&](const at::Tensor& block) {
    const auto [distances, nearest] = at::cdist(flat(block), known).min(1);
    const at::Tensor around = at::cdist(known.index_select(0, nearest), known);
    // Images that differ by less than about one grey level in 64 count as the same one.
    const double same = std::sqrt(known.size(1)) / 32;
    return 2 * distances < around.masked_fill(around < same, INFINITY).amin(1);
  };
  const at::Tensor copies = mirrors ? is_copy(asked) | is_copy(asked.flip(3)) : is_copy(asked);
  return copies.to(at::kDouble).mean().item<double>();
}

double mean_distance(std::span<const Image> a, std::span<const Image> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(), pixel_distance) /
         static_cast<double>(a.size());
}

double distance_within_labels(const ImageSet& set) {
  const Schema& schema = set.labels.schema;
  std::vector<int> nodes = all_nodes(schema);
  std::erase_if(nodes, [&](int n) { return !schema[n].conditions_image; });
  const auto discrete = nodes.size() - std::ranges::stable_partition(nodes, [&](int n) {
                                         return schema[n].is_discrete();
                                       }).size();
  std::vector<std::pair<std::vector<float>, std::int64_t>> sorted(set.size());
  for (std::int64_t r = 0; r < set.size(); ++r) {
    for (const int n : nodes) sorted[r].first.push_back(set.labels.row(r)[n]);
    sorted[r].second = r;
  }
  std::ranges::sort(sorted);
  // distances[0] has all neighbouring pairs, and distances[1] those with equal discrete labels.
  std::array<std::vector<double>, 2> distances;
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    const auto& [labels, row] = sorted[i];
    distances[0].push_back(pixel_distance(set.images[row], set.images[sorted[i - 1].second]));
    if (std::ranges::equal(std::span(labels).first(discrete),
                           std::span(sorted[i - 1].first).first(discrete)))
      distances[1].push_back(distances[0].back());
  }
  const std::vector<double>& used = distances[1].empty() ? distances[0] : distances[1];
  return std::reduce(used.begin(), used.end()) / static_cast<double>(used.size());
}

}  // namespace causalgan
