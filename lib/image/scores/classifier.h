#pragma once

#include "causalgan/engine/nn/network.h"
#include "causalgan/image/scores/image_set.h"

namespace causalgan {

/// Predicts labels from images. It is trained afresh for one evaluation, with other layers and
/// initial weights than the GAN's labeler, so no generator has learnt to please it.
class Classifier {
 public:
  Classifier(const ImageSet& examples, int steps, std::uint64_t seed, at::Device device = at::kCPU);

  /// Returns the last hidden layer, [rows, features], for images in the networks' input format.
  /// They are on the CPU, wherever the classifier computes.
  at::Tensor features(const at::Tensor& images) const { return hidden(images).cpu(); }

  /// Predicts the nodes' values for each image, as [rows, nodes].
  std::vector<float> read(const ImageSet& set) const;

  /// Scores the predictions for each node. A discrete node gets the balanced accuracy over the
  /// levels that occur, and a continuous node gets the share of its variance that is explained, at
  /// least 0. A node that does not condition the image gets NaN.
  std::vector<double> accuracy(const ImageSet& set) const;

 private:
  at::Tensor hidden(const at::Tensor& images) const {
    return body_.infer(body_weights_, images.to(body_weights_.device()));
  }

  Network body_;
  Network head_;
  at::Tensor body_weights_;
  at::Tensor head_weights_;
};

}  // namespace causalgan
