#pragma once

#include "support/gradients.h"

// The paper's networks for 32 x 32 images, written out in elementary operations for autograd.
namespace causalgan {

at::Tensor plain_dcgan_generator(const NamedWeights& w, const at::Tensor& input);
at::Tensor plain_dcgan_encoder(const NamedWeights& w, const at::Tensor& images,
                               bool minibatch_features);

at::Tensor plain_began_decoder(const NamedWeights& w, const std::string& prefix,
                               const at::Tensor& input);
at::Tensor plain_began_encoder(const NamedWeights& w, const std::string& prefix,
                               const at::Tensor& images);

}  // namespace causalgan
