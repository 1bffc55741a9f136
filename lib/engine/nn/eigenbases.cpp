#include "causalgan/engine/nn/eigenbases.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "causalgan/engine/backend/cpu/product.h"
#include "causalgan/engine/backend/cpu/simd.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

constexpr std::int64_t kLongestAxis = 192;
constexpr double kCovarianceDecay = 0.96;
/// This share of its trace is added to a covariance's diagonal. A direction that no gradient has
/// taken then keeps its basis vector.
constexpr double kRidge = 1e-6;
constexpr double kLeastTrace = 1e-30;

/// A long dimension becomes two axes, which costs far less. The last is at most 128 long, so the
/// features of a small image fall into its places and its channels.
std::vector<std::int64_t> axis_sizes(const Parameter& parameter) {
  std::vector<std::int64_t> dimensions = parameter.shape;
  if (dimensions.size() < 2 || parameter.rate == 0) return {};
  if (dimensions.size() == 4)
    dimensions = {dimensions[0], dimensions[2] * dimensions[3], dimensions[1]};
  std::vector<std::int64_t> sizes;
  for (const std::int64_t size : dimensions) {
    std::int64_t last = size <= kLongestAxis ? size : 128;
    while (last > 1 && size % last != 0) --last;
    for (const std::int64_t part : {size / last, last}) {
      if (part > 1) sizes.push_back(part);
    }
  }
  return sizes;
}

/// Writes into `basis` the orthonormal columns that Gram and Schmidt's method makes of the rows of
/// `vectors`. LAPACK's rounding would depend on the kind of CPU, and on the number of threads.
void orthonormalise(std::span<float> vectors, std::span<float> basis, std::size_t size) {
  std::ranges::fill(basis, 0.0F);
  std::vector<float> overlaps(size);
  for (std::size_t j = 0; j < size; ++j) {
    const std::span<float> vector = vectors.subspan(j * size, size);
    for (int pass = 0; pass < 2; ++pass) {  // The second removes the first one's rounding errors.
      std::ranges::fill(overlaps, 0.0F);
      add_weighted_rows(basis.data(), vector, overlaps);
      std::ranges::transform(overlaps, overlaps.begin(), std::negate());
      add_weighted_rows(vectors.data(), std::span(overlaps).first(j), vector);
    }
    const double length =
        std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
    for (std::size_t i = 0; i < size; ++i)
      basis[i * size + j] = vector[i] = static_cast<float>(vector[i] / length);
  }
}

}  // namespace

Eigenbases::Eigenbases(const ParameterLayout& weights, at::Device device) {
  for (const Parameter& parameter : weights.parameters()) {
    std::vector<Axis>& axes = axes_.emplace_back();
    for (const std::int64_t size : axis_sizes(parameter)) axes.push_back({size});
  }
  std::vector<float> identities;
  for (std::int64_t size = 2; size <= kLongestAxis; ++size) {
    for (std::size_t p = 0; p < axes_.size(); ++p) {
      for (std::size_t a = 0; a < axes_[p].size(); ++a) {
        if (axes_[p][a].size != size) continue;
        const std::string name = fmt::format("{}.axis{}", weights.parameters()[p].name, a);
        axes_[p][a].offset = layout.add(name, {size, size}, 0, 0).offset;
        for (std::int64_t i = 0; i < size * size; ++i)
          identities.push_back(i % (size + 1) == 0 ? 1 : 0);
      }
    }
  }
  bases = to_tensor(identities, {layout.size()}, device);
  covariances = at::zeros({layout.size()}, bases.options());
}

at::Tensor Eigenbases::matrix_of(const at::Tensor& flat, const Axis& axis) {
  return flat.as_strided({axis.size, axis.size}, {axis.size, 1}, axis.offset);
}

// Each product turns the first axis and makes it the last, so the axes end in their own order.
at::Tensor Eigenbases::apply(std::size_t parameter, at::Tensor values, bool backwards) const {
  for (const Axis& axis : axes_[parameter]) {
    values = values.reshape({axis.size, -1}).t();
    if (axis.offset < 0) continue;
    const at::Tensor basis = matrix_of(bases, axis);
    values = matrix_product(values, backwards ? basis.t() : basis);
  }
  return values.reshape({-1});
}

at::Tensor Eigenbases::turn(std::size_t parameter, const at::Tensor& values) const {
  return apply(parameter, values, /*backwards=*/false);
}

at::Tensor Eigenbases::turn_back(std::size_t parameter, const at::Tensor& coordinates) const {
  return apply(parameter, coordinates, /*backwards=*/true);
}

void Eigenbases::observe(std::size_t parameter, const at::Tensor& gradient) const {
  for (const Axis& axis : axes_[parameter]) {
    if (axis.offset >= 0) matrix_of(covariances, axis).mul_(kCovarianceDecay);
  }
  add_squares(parameter, gradient, covariances);
}

void Eigenbases::observe_squares(const at::Tensor& squares) const {
  covariances.mul_(kCovarianceDecay).add_(squares);
}

void Eigenbases::add_squares(std::size_t parameter, const at::Tensor& gradient,
                             const at::Tensor& squares) const {
  std::int64_t before = 1;
  for (const Axis& axis : axes_[parameter]) {
    const at::Tensor blocks = gradient.view({before, axis.size, -1});
    before *= axis.size;
    if (axis.offset < 0) continue;
    const at::Tensor lines = blocks.transpose(0, 1).reshape({axis.size, -1});
    add_matrix_product(matrix_of(squares, axis), lines, lines.t());
  }
}

void Eigenbases::refine(std::size_t parameter) const {
  for (const Axis& axis : axes_[parameter]) {
    if (axis.offset < 0) continue;
    const at::Tensor covariance = matrix_of(covariances, axis).clone();
    const std::span<float> values = floats_of(covariance);
    const auto size = static_cast<std::size_t>(axis.size);
    double trace = kLeastTrace;
    for (std::size_t i = 0; i < values.size(); i += size + 1) trace += values[i];
    for (float& value : values) value = static_cast<float>(value / trace);
    for (std::size_t i = 0; i < values.size(); i += size + 1) values[i] += kRidge;
    const at::Tensor basis = matrix_of(bases, axis);
    orthonormalise(floats_of(matrix_product(basis.t(), covariance)), floats_of(basis), size);
  }
}

// Matrices of one size are a batch. With the ridge, doubles are exact enough to take the QR
// decomposition from a Cholesky factor, which unlike LibTorch's own QR works on a batch at once.
void Eigenbases::refine_in_libtorch() const {
  const std::vector<Parameter>& matrices = layout.parameters();
  for (auto first = matrices.begin(); first != matrices.end();) {
    const auto end = std::find_if(first, matrices.end(),
                                  [&](const Parameter& next) { return next.size != first->size; });
    const auto batch_of = [&](const at::Tensor& flat) {
      return flat.narrow(0, first->offset, (end - first) * first->size)
          .view({-1, first->shape[0], first->shape[1]});
    };
    const at::Tensor covariance = batch_of(covariances).to(at::kDouble);
    const at::Tensor basis = batch_of(bases).to(at::kDouble);
    const at::Tensor trace = covariance.diagonal(0, 1, 2).sum(1).view({-1, 1, 1}) + kLeastTrace;
    const at::Tensor vectors = basis.baddbmm(covariance / trace, basis, /*beta=*/kRidge);
    const at::Tensor factor =
        std::get<0>(at::linalg_cholesky_ex(vectors.mT().bmm(vectors), /*upper=*/true));
    batch_of(bases).copy_(
        at::linalg_solve_triangular(factor, vectors, /*upper=*/true, /*left=*/false));
    first = end;
  }
}

std::vector<at::Tensor> Eigenbases::matrices_of(std::size_t parameter) const {
  std::vector<at::Tensor> matrices;
  for (const Axis& axis : axes_[parameter]) {
    if (axis.offset < 0) continue;
    matrices.push_back(matrix_of(covariances, axis));
    matrices.push_back(matrix_of(bases, axis));
  }
  return matrices;
}

std::int64_t Eigenbases::cost(std::size_t parameter) const {
  std::int64_t values = 1;
  std::int64_t for_each = 0;
  for (const Axis& axis : axes_[parameter]) {
    values *= axis.size;
    for_each += axis.offset < 0 ? 0 : axis.size;
  }
  return values * for_each;
}

}  // namespace causalgan
