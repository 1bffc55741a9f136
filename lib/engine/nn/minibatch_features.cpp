#include <ATen/TensorOperators.h>
#include <ATen/ops/_cdist_backward.h>
#include <ATen/ops/_cdist_forward.h>
#include <ATen/ops/cat.h>
#include "causalgan/engine/nn/layers.h"

namespace causalgan {
namespace {

class MinibatchFeatures final : public Layer {
 public:
  MinibatchFeatures(Network branch, int features)
      : branch_(std::move(branch)), features_(features) {}

  at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                     Saved& saved) const override {
    const at::Tensor points = points_of(branch_.infer(weights, input));
    const at::Tensor distances = at::_cdist_forward(points, points, /*p=*/1, std::nullopt);
    saved = {input, distances};
    const at::Tensor crowding = (closeness(distances).sum(2) - 1) / input.size(0);
    const at::Tensor planes = crowding.t()
                                  .to(input.scalar_type())
                                  .view({-1, 1, 1, features_})
                                  .expand({-1, input.size(2), input.size(3), -1});
    return at::cat({input.permute({0, 2, 3, 1}), planes}, 3).permute({0, 3, 1, 2});
  }

  at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& wanted) const override {
    const at::Tensor& input = saved[0];
    const at::Tensor& distances = saved[1];
    // The branch is run again and not saved, as that costs only a tenth of the next layer's work.
    const Pass pass = branch_.forward(weights, input);
    const at::Tensor points = points_of(pass.output);
    const at::Tensor by_crowding = output_gradient.slice(1, input.size(1))
                                       .sum({2, 3}, /*keepdim=*/false, distances.scalar_type())
                                       .t();
    // A distance counts for the rows at both of its ends.
    const at::Tensor by_distance = closeness(distances) *
                                   (by_crowding.unsqueeze(2) + by_crowding.unsqueeze(1)) /
                                   -input.size(0);
    const at::Tensor by_point = points_gradient(by_distance.contiguous(), points, distances);
    const at::Tensor by_input =
        branch_.backward(pass, by_point.transpose(0, 1).flatten(1).to(input.scalar_type()), wanted);
    return wanted.input ? by_input.add_(output_gradient.slice(1, 0, input.size(1))) : at::Tensor();
  }

  bool has_weights() const override { return true; }

 private:
  /// The branch's output as [features, rows, dimensions], in a type that cdist accepts.
  at::Tensor points_of(const at::Tensor& output) const {
    return output.view({output.size(0), features_, -1})
        .transpose(0, 1)
        .to(at::promoteTypes(output.scalar_type(), at::kFloat))
        .contiguous();
  }

  /// On a GPU, LibTorch needs a buffer with a point for each feature and pair of rows, which would
  /// be 16 GB at 512 rows. So it gets a few features at a time.
  static at::Tensor points_gradient(const at::Tensor& by_distance, const at::Tensor& points,
                                    const at::Tensor& distances) {
    constexpr std::int64_t kMostValues = 1 << 26;
    const std::int64_t each = points.size(1) * points.size(1) * points.size(2);
    const std::int64_t step = std::max<std::int64_t>(kMostValues / each, 1);
    std::vector<at::Tensor> parts;
    for (std::int64_t first = 0; first < points.size(0); first += step) {
      const auto some = [&](const at::Tensor& x) { return x.slice(0, first, first + step); };
      parts.push_back(at::_cdist_backward(some(by_distance), some(points), some(points), /*p=*/1,
                                          some(distances)));
    }
    return parts.size() == 1 ? parts.front() : at::cat(parts);
  }

  /// exp(-distance). The distance is capped, because rows that are far apart would give subnormal
  /// numbers, which are slow.
  static at::Tensor closeness(const at::Tensor& distances) {
    return distances.clamp_max(30).neg_().exp_();
  }

  Network branch_;
  std::int64_t features_;
};

}  // namespace

void add_minibatch_features(Network& network, Network branch, int features) {
  network.layout() = branch.layout();
  network.add(std::make_shared<MinibatchFeatures>(std::move(branch), features));
}

}  // namespace causalgan
