#pragma once

#include "eval/picture_set.h"
#include "nn/network.h"

namespace causalgan {

/// Reads labels from pictures. It is trained for one evaluation, from other weights and with other
/// layers than the labeler's, so no generator has learnt to please it.
class Classifier {
 public:
  Classifier(const PictureSet& examples, int steps, std::uint64_t seed);

  /// Its last hidden layer, [rows, features], for images as the networks read them.
  at::Tensor features(const at::Tensor& images) const { return body_.infer(body_weights_, images); }

  /// Values, [rows, nodes].
  std::vector<float> read(const PictureSet& set) const;

  /// For each node: the balanced accuracy over the levels that occur, or if it is continuous, the
  /// share of the variance explained, from 0 up. NaN if the node does not condition the image.
  std::vector<double> accuracy(const PictureSet& set) const;

 private:
  Network body_;
  Network head_;
  at::Tensor body_weights_;
  at::Tensor head_weights_;
};

}  // namespace causalgan
