#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/backend/cpu/product.h"
#include "causalgan/engine/nn/description.h"

#include <ATen/ops/elu.h>
#include <ATen/ops/elu_backward.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/leaky_relu_backward.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/tanh_backward.h>
#include <ATen/ops/upsample_nearest2d.h>
#include <ATen/ops/upsample_nearest2d_backward.h>

#include "causalgan/engine/nn/fused_layers.h"
#include "causalgan/engine/nn/weighted_layer.h"

namespace causalgan {
namespace {

void add_product(const at::Tensor& sums, const at::Tensor& left, const at::Tensor& right) {
  if (sums.scalar_type() == left.scalar_type()) {
    add_matrix_product(sums, left, right);
  } else {
    // In bf16 on the CPU, LibTorch 2.10 misreads a single row whose values lie apart.
    add_to_sums(sums, (left.size(0) == 1 ? left.contiguous() : left).mm(right));
  }
}

class Linear final : public WeightedLayer {
 public:
  Linear(Parameter weight, Parameter bias) : WeightedLayer(std::move(weight), std::move(bias)) {}

  at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                     Saved& saved) const override {
    saved = {input};
    return input.dim() == 2 ? matrix_product(input, weight(weights).t(), bias(weights))
                            : at::linear(input, weight(weights), bias(weights));
  }

  at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& wanted) const override {
    if (wanted.sums.defined()) {
      add_product(weight(wanted.sums), output_gradient.t(), saved[0]);
      if (has_bias()) add_to_sums(bias(wanted.sums), output_gradient);
    }
    return wanted.input ? matrix_product(output_gradient, weight(weights)) : at::Tensor();
  }

  void add_row_gradients(const Saved& saved, const at::Tensor& output_gradient,
                         const at::Tensor& sums, RowGradients& rows) const override {
    rows.add_product(output_gradient.unsqueeze(1), saved[0].unsqueeze(1), flat_weight(sums));
    if (has_bias()) rows.add(output_gradient, bias(sums));
  }

  at::Tensor push_tangent(const at::Tensor& weights, const Saved& /*saved*/,
                          const at::Tensor& tangent, const at::Tensor& output_gradient,
                          const at::Tensor& sums) const override {
    add_product(weight(sums), output_gradient.t(), tangent);
    return matrix_product(tangent, weight(weights).t());
  }

  Operation describe() const override { return {"linear", parameter_names()}; }
};

class LeakyRelu final : public Layer {
 public:
  explicit LeakyRelu(double slope) : slope_(slope) {}

  at::Tensor forward(const at::Tensor& /*weights*/, const at::Tensor& input,
                     Saved& saved) const override {
    saved = {input};
    return at::leaky_relu_(saved[0], slope_);
  }

  at::Tensor backward(const at::Tensor& /*weights*/, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& /*wanted*/) const override {
    return at::leaky_relu_backward(output_gradient, saved[0], slope_, /*self_is_result=*/true);
  }

  at::Tensor push_tangent(const at::Tensor& weights, const Saved& saved, const at::Tensor& tangent,
                          const at::Tensor& /*output_gradient*/,
                          const at::Tensor& /*sums*/) const override {
    return backward(weights, saved, tangent, {});
  }

  std::optional<float> leak() const override { return static_cast<float>(slope_); }

  Operation describe() const override { return {"leaky_relu", {}, {slope_}}; }

 private:
  double slope_;
};

class Elu final : public Layer {
 public:
  at::Tensor forward(const at::Tensor& /*weights*/, const at::Tensor& input,
                     Saved& saved) const override {
    saved = {input};
    return at::elu_(saved[0]);
  }

  at::Tensor backward(const at::Tensor& /*weights*/, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& /*wanted*/) const override {
    return at::elu_backward(output_gradient, /*alpha=*/1, /*scale=*/1, /*input_scale=*/1,
                            /*is_result=*/true, saved[0]);
  }

  Operation describe() const override { return {"elu"}; }
};

class Tanh final : public Layer {
 public:
  at::Tensor forward(const at::Tensor& /*weights*/, const at::Tensor& input,
                     Saved& saved) const override {
    saved = {input};
    return input.tanh_();
  }

  at::Tensor backward(const at::Tensor& /*weights*/, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& /*wanted*/) const override {
    return at::tanh_backward(output_gradient, saved[0]);
  }

  Operation describe() const override { return {"tanh"}; }
};

class Enlarge final : public Layer {
 public:
  Enlarge(int from, int to) : from_(from), to_(to) {}

  at::Tensor forward(const at::Tensor& /*weights*/, const at::Tensor& input,
                     Saved& /*saved*/) const override {
    return at::upsample_nearest2d(input, {to_, to_});
  }

  at::Tensor backward(const at::Tensor& /*weights*/, const Saved& /*saved*/,
                      const at::Tensor& output_gradient, const Wanted& /*wanted*/) const override {
    return at::upsample_nearest2d_backward(
        output_gradient, {to_, to_},
        {output_gradient.size(0), output_gradient.size(1), from_, from_});
  }

  at::Tensor push_tangent(const at::Tensor& weights, const Saved& /*saved*/,
                          const at::Tensor& tangent, const at::Tensor& /*output_gradient*/,
                          const at::Tensor& /*sums*/) const override {
    return infer(weights, tangent);
  }

  InputUse input_use() const override { return InputUse::reads; }

  Operation describe() const override { return {"enlarge", {}, {static_cast<double>(to_)}}; }

 private:
  std::int64_t from_;
  std::int64_t to_;
};

/// Turns images into vectors, or vectors into images, depending on which it is given.
class Reshape final : public Layer {
 public:
  Reshape(int channels, Extent extent) : channels_(channels), extent_(extent) {}

  at::Tensor forward(const at::Tensor& /*weights*/, const at::Tensor& input,
                     Saved& /*saved*/) const override {
    return turn(input);
  }

  at::Tensor backward(const at::Tensor& /*weights*/, const Saved& /*saved*/,
                      const at::Tensor& output_gradient, const Wanted& /*wanted*/) const override {
    return turn(output_gradient);
  }

  at::Tensor push_tangent(const at::Tensor& /*weights*/, const Saved& /*saved*/,
                          const at::Tensor& tangent, const at::Tensor& /*output_gradient*/,
                          const at::Tensor& /*sums*/) const override {
    return turn(tangent);
  }

  InputUse input_use() const override { return InputUse::views; }

  Operation describe() const override {
    return {"reshape", {}, {1.0 * extent_.height, 1.0 * extent_.width}};
  }

 private:
  at::Tensor turn(const at::Tensor& x) const {
    if (x.dim() == 4) return x.permute({0, 2, 3, 1}).flatten(1);
    return x.view({-1, extent_.height, extent_.width, channels_}).permute({0, 3, 1, 2});
  }

  int channels_;
  Extent extent_;
};

}  // namespace

void add_linear(Network& network, const std::string& name, int inputs, int outputs,
                LayerOptions options) {
  add_weighted<Linear>(network, name, {outputs, inputs}, outputs, options);
}

void add_leaky_relu(Network& network, double slope) {
  network.add(std::make_shared<LeakyRelu>(slope));
}

void add_elu(Network& network) {
  network.add(std::make_shared<Elu>());
}

void add_enlarge(Network& network, int from, int to) {
  network.add(std::make_shared<Enlarge>(from, to));
}

void add_tanh(Network& network) {
  network.add(std::make_shared<Tanh>());
}

void add_flatten(Network& network, int channels, Extent extent) {
  network.add(std::make_shared<Reshape>(channels, extent));
}

void add_unflatten(Network& network, int channels, Extent extent) {
  network.add(std::make_shared<Reshape>(channels, extent));
}

}  // namespace causalgan
