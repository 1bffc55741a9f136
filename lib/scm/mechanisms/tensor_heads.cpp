#include "causalgan/scm/mechanisms/tensor_heads.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/log_sigmoid.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/zeros_like.h>

#include "causalgan/scm/mechanisms/spline.h"
#include "causalgan/scm/mechanisms/tensor_mixture.h"

namespace causalgan {
namespace {

/// A Spline for each row.
struct TensorSpline {
  at::Tensor slopes;   // [rows, knots]
  at::Tensor heights;  // [rows, knots]

  explicit TensorSpline(const at::Tensor& head)
      : slopes(at::softplus(head.slice(1, 1)) + Spline::kLeastSlope) {
    const at::Tensor centre = head.slice(1, 0, 1);
    const at::Tensor rises = (slopes.slice(1, 1) + slopes.slice(1, 0, -1)) * (Spline::kSpacing / 2);
    const at::Tensor climbed = at::cat({at::zeros_like(centre), rises.cumsum(1)}, 1);
    heights = centre + (climbed - climbed.narrow(1, Spline::kKnots / 2, 1));
  }

  at::Tensor value(const at::Tensor& z) const {
    const at::Tensor inside = z.clamp(Spline::kFirstKnot, -Spline::kFirstKnot);
    const at::Tensor position = (inside - Spline::kFirstKnot) / Spline::kSpacing;
    const at::Tensor segment = position.to(at::kLong).clamp_max(Spline::kKnots - 2);
    const at::Tensor along = position - segment;
    const at::Tensor start = slopes.gather(1, segment);
    const at::Tensor slope = start.lerp(slopes.gather(1, segment + 1), along);
    return heights.gather(1, segment) + (start + slope) * along * (Spline::kSpacing / 2) +
           slope * (z - inside);
  }

  at::Tensor log_density(const at::Tensor& x) const {
    const at::Tensor inside = x.maximum(heights.slice(1, 0, 1)).minimum(heights.slice(1, -1));
    const at::Tensor segment = (heights.slice(1, 1, -1) <= inside).sum(1, /*keepdim=*/true);
    const at::Tensor start = slopes.gather(1, segment);
    const at::Tensor bend = (slopes.gather(1, segment + 1) - start) / Spline::kSpacing;
    const at::Tensor rise = inside - heights.gather(1, segment);
    const at::Tensor slope = (start.square() + 2 * bend * rise)
                                 .clamp_min(Spline::kLeastSlope * Spline::kLeastSlope)
                                 .sqrt();
    const at::Tensor z = Spline::kFirstKnot + Spline::kSpacing * segment +
                         2 * rise / (start + slope) + (x - inside) / slope;
    return -z.square() / 2 - Spline::kLogRootTwoPi - slope.log();
  }
};

}  // namespace

at::Tensor sample_head(const Variable& node, const at::Tensor& head, const at::Tensor& noise) {
  if (node.kind == NodeKind::binary) return (noise < head.sigmoid()).to(head.dtype());
  if (!node.traits.is_plain()) return sample_mixture(node, head, noise);
  if (node.kind == NodeKind::continuous) return TensorSpline(head).value(noise);
  return (head - (-noise.log()).log()).argmax(1, /*keepdim=*/true).to(head.dtype());
}

at::Tensor log_probability(const Variable& node, const at::Tensor& head, const at::Tensor& values) {
  if (node.kind == NodeKind::binary) return at::log_sigmoid(encode_values(node, values) * head);
  if (!node.traits.is_plain()) return mixture_log_probability(node, head, values);
  if (node.kind == NodeKind::continuous) return TensorSpline(head).log_density(values);
  return head.log_softmax(1).gather(1, values.to(at::kLong));
}

at::Tensor encode_values(const Variable& node, const at::Tensor& values) {
  if (node.kind == NodeKind::binary) return 2 * values - 1;
  if (!node.traits.outliers.empty())
    return values.clamp(node.winsorized(-INFINITY), node.winsorized(INFINITY));
  if (node.kind == NodeKind::continuous) return values;
  return (values == at::arange(node.features(), values.options())).to(values.dtype());
}

}  // namespace causalgan
