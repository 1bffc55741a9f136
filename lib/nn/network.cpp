#include "nn/network.h"

namespace causalgan {

Pass Network::forward(const at::Tensor& weights, const at::Tensor& input) const {
  Pass pass{input, weights, {}};
  for (const auto& layer : layers_) {
    pass.output = layer->forward(weights, pass.output, pass.saved.emplace_back());
  }
  return pass;
}

at::Tensor Network::infer(const at::Tensor& weights, const at::Tensor& input) const {
  at::Tensor output = input;
  for (const auto& layer : layers_) {
    Saved dropped;
    output = layer->forward(weights, output, dropped);
  }
  return output;
}

at::Tensor Network::backward(const Pass& pass, const at::Tensor& output_gradient,
                             const Wanted& wanted) const {
  at::Tensor gradient = output_gradient;
  for (std::size_t i = layers_.size(); i-- > 0;) {
    gradient = layers_[i]->backward(pass.weights, pass.saved[i], gradient,
                                    {wanted.sums, i > 0 || wanted.input});
  }
  return gradient;
}

}  // namespace causalgan
