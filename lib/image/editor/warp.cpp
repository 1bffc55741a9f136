#include "causalgan/image/editor/warp.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/grid_sampler_2d.h>
#include <ATen/ops/grid_sampler_2d_backward.h>
#include <ATen/ops/stack.h>

#include "causalgan/engine/nn/description.h"
#include "causalgan/engine/nn/junction.h"

namespace causalgan {
namespace {

class Warp final : public Junction {
  // LibTorch's numbers for these modes.
  static constexpr int kBilinear = 0;
  static constexpr int kRepeatBorder = 1;

 public:
  at::Tensor forward(const TensorPair& inputs, Saved& saved) const override {
    const auto& [x, flow] = inputs;
    require_shapes(flow.size(0) == x.size(0) && flow.size(1) == 2 &&
                       flow.sizes().slice(2) == x.sizes().slice(2),
                   inputs, "a warp needs two values for each pixel of each row");
    // bfloat16 cannot resolve a pixel's place.
    const at::ScalarType type = c10::promoteTypes(x.scalar_type(), at::kFloat);
    const at::Tensor moves = flow.to(type);
    const auto centres = [&](int dimension) {
      const std::int64_t count = moves.size(dimension);
      return at::arange(1 - count, count, 2, moves.options()) / count;
    };
    saved = {x.to(type), at::stack({moves.select(1, 0) + centres(3),
                                    moves.select(1, 1) + centres(2).unsqueeze(1)},
                                   3)};
    return as_image(at::grid_sampler_2d(saved[0], saved[1], kBilinear, kRepeatBorder,
                                        /*align_corners=*/false),
                    x.scalar_type());
  }

  TensorPair backward(const Saved& saved, const at::Tensor& output_gradient,
                      std::array<bool, 2> wanted) const override {
    const auto [by_input, by_grid] = at::grid_sampler_2d_backward(
        output_gradient.to(saved[0].scalar_type()), saved[0], saved[1], kBilinear, kRepeatBorder,
        /*align_corners=*/false, {wanted[0], true});
    const at::ScalarType type = output_gradient.scalar_type();
    return {wanted[0] ? as_image(by_input, type) : at::Tensor(),
            as_image(by_grid.permute({0, 3, 1, 2}), type)};
  }

  Pushed push_tangent(const Saved& /*saved*/, const TensorPair& /*tangents*/,
                      const at::Tensor& /*output_gradient*/) const override {
    throw std::logic_error("a gradient penalty cannot pass through a warp");
  }

  Operation describe() const override { return {"warp"}; }

 private:
  static at::Tensor as_image(const at::Tensor& values, at::ScalarType type) {
    return values.to(type).contiguous(at::MemoryFormat::ChannelsLast);
  }
};

}  // namespace

void add_warp(Network& network, Network::Value flow) {
  network.join(std::make_shared<Warp>(), flow);
}

}  // namespace causalgan
