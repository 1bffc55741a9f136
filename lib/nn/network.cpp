#include "nn/network.h"

#include <ATen/ops/cat.h>

#include <stdexcept>

namespace causalgan {

at::Tensor Layer::push_tangent(const at::Tensor& /*weights*/, const Saved& /*saved*/,
                               const at::Tensor& /*tangent*/, const at::Tensor& /*output_gradient*/,
                               const at::Tensor& /*sums*/) const {
  throw std::logic_error("a gradient penalty needs a piecewise-linear network");
}

void Layer::add_row_gradients(const Saved& /*saved*/, const at::Tensor& /*output_gradient*/,
                              const at::Tensor& /*sums*/, RowGradients& /*rows*/) const {
  if (has_weights()) throw std::logic_error("a layer that couples rows has no gradient of one row");
}

at::Tensor Layer::infer(const at::Tensor& weights, const at::Tensor& input) const {
  Saved dropped;
  return forward(weights, input, dropped);
}

Pass Network::forward(const at::Tensor& weights, const at::Tensor& input,
                      const at::Tensor& side) const {
  Pass pass{input.to(weights.scalar_type()), weights, {}};
  for (const auto& layer : layers_) {
    if (side_input_ && side_input_->layer == pass.saved.size()) {
      pass.output = at::cat({pass.output, side.to(weights.scalar_type())}, 1);
    }
    pass.output = layer->forward(weights, pass.output, pass.saved.emplace_back());
  }
  pass.output = pass.output.to(input.scalar_type());
  return pass;
}

at::Tensor Network::infer(const at::Tensor& weights, const at::Tensor& input) const {
  at::Tensor output = input;
  for (const auto& layer : layers_) output = layer->infer(weights, output);
  return output;
}

void Network::calibrate(const at::Tensor& weights, const at::Tensor& input) const {
  at::Tensor output = input;
  for (const auto& layer : layers_) {
    layer->calibrate(weights, output);
    output = layer->infer(weights, output);
  }
}

at::Tensor Network::backward(const Pass& pass, const at::Tensor& output_gradient,
                             const Wanted& wanted, std::vector<at::Tensor>* trail) const {
  if (trail != nullptr) trail->resize(layers_.size());
  at::Tensor gradient = output_gradient.to(pass.weights.scalar_type());
  for (std::size_t i = layers_.size(); i-- > 0;) {
    if (trail != nullptr) (*trail)[i] = gradient;
    gradient = step_back(pass, i, gradient, {wanted.sums, i > 0 || wanted.input});
  }
  return gradient.defined() ? gradient.to(output_gradient.scalar_type()) : gradient;
}

at::Tensor Network::step_back(const Pass& pass, std::size_t layer, const at::Tensor& gradient,
                              const Wanted& wanted) const {
  const at::Tensor by_input =
      layers_[layer]->backward(pass.weights, pass.saved[layer], gradient, wanted);
  return side_input_ && side_input_->layer == layer
             ? by_input.slice(1, 0, side_input_->first_column)
             : by_input;
}

void Network::add_row_gradients(const Pass& pass, at::Tensor gradient, const at::Tensor& sums,
                                RowGradients& rows) const {
  for (std::size_t i = layers_.size(); i-- > 0;) {
    layers_[i]->add_row_gradients(pass.saved[i], gradient, sums, rows);
    if (i > 0) gradient = step_back(pass, i, gradient, {{}, /*input=*/true});
  }
}

void Network::add_weighted_gradient(const Pass& pass, const std::vector<at::Tensor>& trail,
                                    const at::Tensor& row_weights, const at::Tensor& sums) const {
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    if (!layers_[i]->has_weights()) continue;
    layers_[i]->backward(pass.weights, pass.saved[i], scale_rows(trail[i], row_weights), {sums});
  }
}

void Network::add_penalty_gradient(const Pass& pass, const std::vector<at::Tensor>& trail,
                                   at::Tensor tangent, const at::Tensor& sums) const {
  tangent = tangent.to(pass.weights.scalar_type());
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    tangent = layers_[i]->push_tangent(pass.weights, pass.saved[i], tangent, trail[i], sums);
  }
}

at::Tensor scale_rows(const at::Tensor& rows, const at::Tensor& factors) {
  std::vector<std::int64_t> shape(rows.dim(), 1);
  shape.front() = -1;
  return rows.mul(factors.view(shape).to(rows.scalar_type()));
}

}  // namespace causalgan
