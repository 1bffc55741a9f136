#include "causalgan/scm/regression/unseen_cells.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/einsum.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linalg_eigh.h>

#include <numeric>
#include <ranges>

#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

/// A row, [rows, nodes], for each combination of the parents' levels that `data` lacks.
std::vector<float> unseen_rows(const Labels& data, const Variable& node) {
  constexpr std::size_t kMostCells = 300;
  std::size_t cells = 1;
  for (const int p : node.parents) {
    cells *= data.schema[p].levels.size();
    if (cells == 0 || cells > kMostCells) return {};
  }
  std::vector<bool> seen(cells);
  for (std::int64_t r = 0; r < data.rows(); ++r) {
    std::size_t cell = 0;
    for (const int p : node.parents)
      cell = cell * data.schema[p].levels.size() + static_cast<std::size_t>(data.row(r)[p]);
    seen[cell] = true;
  }
  std::vector<float> rows;
  for (std::size_t cell = 0; cell < cells; ++cell) {
    if (seen[cell]) continue;
    std::vector<float> row(data.schema.size());
    std::size_t rest = cell;
    for (const int p : std::views::reverse(node.parents)) {
      row[p] = static_cast<float>(rest % data.schema[p].levels.size());
      rest /= data.schema[p].levels.size();
    }
    rows.insert(rows.end(), row.begin(), row.end());
  }
  return rows;
}

/// The variance of the seen combinations' own effects, or 0 if the regression has none.
double variance_of_cells(const NodeFit& fit) {
  for (const Prior& prior : fit.solution.priors) {
    const Feature& first = fit.regression.features[prior.members.front()];
    if (first.kind == Feature::Kind::match && first.lines.size() > 1) return prior.variance;
  }
  return 0;
}

at::Tensor normal_values(at::IntArrayRef shape, Random random) {
  const at::Tensor values = at::empty(shape, at::kFloat);
  std::ranges::generate(floats_of(values), [&] { return random.normal(); });
  return values.to(at::kDouble);
}

/// For logits [cells, outputs] with these means and covariances, the logits of the mean
/// probabilities.
at::Tensor expected_logits(const at::Tensor& means, const at::Tensor& covariances) {
  const auto [values, vectors] = at::linalg_eigh(covariances);
  const at::Tensor half = normal_values({means.size(1), 500}, Random(0));
  const at::Tensor drawn =
      means.unsqueeze(2) +
      (vectors * values.clamp_min(0).sqrt().unsqueeze(1)).matmul(at::cat({half, -half}, 1));
  if (means.size(1) == 1) return drawn.sigmoid().mean(2).logit(1e-12);
  return drawn.softmax(1).mean(2).clamp_min(1e-12).log();
}

}  // namespace

void doubt_unseen_cells(const Scm& networks, int node, const Labels& data,
                        const Resampling& resampling, NodeFit& fit) {
  const Variable& variable = data.schema[node];
  if (!variable.is_discrete()) return;
  const std::vector<float> rows = unseen_rows(data, variable);
  const double variance = variance_of_cells(fit);
  if (rows.empty() || variance == 0) return;

  Regression& regression = fit.regression;
  const std::int64_t outputs = std::ssize(regression.predictors);
  const std::int64_t features = std::ssize(regression.features);
  const at::Tensor x = DesignMatrix(networks, node, regression, rows).features;
  const at::Tensor means = fit.solution.coefficients.view({outputs, features}).mm(x).t();
  const at::Tensor covariances =
      at::einsum("fc,afbg,gc->cab",
                 {x, fit.solution.covariance.reshape({outputs, features, outputs, features}), x})
          .contiguous();
  covariances.diagonal(0, 1, 2).add_(variance);
  const at::Tensor offsets = (expected_logits(means, covariances) - means).t();

  for (std::int64_t i = 0; i < std::ssize(regression.fits); ++i) {
    const at::Tensor effects =
        i == 0 ? offsets
               : offsets + std::sqrt(variance) *
                               normal_values(offsets.sizes(), resampling.random(i - 1, node).at(1));
    regression.fits[i] = values_of(at::cat(
        {to_tensor(regression.fits[i], {outputs, features}, at::kCPU), effects.to(at::kFloat)}, 1));
  }
  for (std::size_t first = 0; first < rows.size(); first += data.schema.size()) {
    Feature cell{Feature::Kind::match, std::vector<int>(variable.parents.size())};
    std::iota(cell.lines.begin(), cell.lines.end(), 0);
    for (const int p : variable.parents) cell.numbers.push_back(rows[first + p]);
    regression.features.push_back(std::move(cell));
  }
  for (Predictor& predictor : regression.predictors)
    predictor.features = static_cast<int>(regression.features.size());
}

}  // namespace causalgan
