#include "causalgan/image/gan/start/score_mixture.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include "causalgan/engine/nn/description.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

ScoreMixture mixture_in(std::span<const Parameter> parameters, const at::Tensor& weights) {
  const auto part = [&](std::size_t index) { return view_of(weights, parameters[index]); };
  return {part(0), part(1), part(2), part(3), part(4), part(5)};
}

class ScoreMixtureLayer final : public Layer {
 public:
  explicit ScoreMixtureLayer(std::vector<Parameter> parameters)
      : parameters_(std::move(parameters)),
        first_(parameters_[2].shape[1]),
        end_(first_ + parameters_[4].shape[1]) {}

  at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                     Saved& saved) const override {
    const ScoreMixture mixture = mixture_in(parameters_, weights.detach());
    saved = {mixture.components_of(input)};
    return replace_scores(input, mixture.scores(input, saved[0]));
  }

  at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& wanted) const override {
    if (!wanted.input) return {};
    const at::Tensor roots = mixture_in(parameters_, weights).roots.index_select(0, saved[0]);
    return replace_scores(
        output_gradient, output_gradient.slice(1, first_, end_).unsqueeze(1).bmm(roots).squeeze(1));
  }

  InputUse input_use() const override { return InputUse::reads; }

  Operation describe() const override {
    Operation mixture{"score_mixture"};
    for (const Parameter& parameter : parameters_) mixture.parameters.push_back(parameter.name);
    return mixture;
  }

 private:
  at::Tensor replace_scores(const at::Tensor& row, const at::Tensor& scores) const {
    return at::cat({row.slice(1, 0, first_), scores, row.slice(1, end_)}, 1);
  }

  std::vector<Parameter> parameters_;
  std::int64_t first_;
  std::int64_t end_;
};

}  // namespace

at::Tensor ScoreMixture::components_of(const at::Tensor& input) const {
  const at::Tensor labels = input.slice(1, input.size(1) - metric.size(0)) * metric;
  // Components of one cell have equal distances. The margin covers their rounding.
  const at::Tensor distances = distances_to(cells, labels);
  const at::Tensor is_foreign = distances > distances.amin(1, /*keepdim=*/true) + 1e-3;
  const at::Tensor votes = input.slice(1, 0, selectors.size(1)).mm(selectors.t()) + offsets;
  return votes.masked_fill(is_foreign, -HUGE_VAL).argmax(1);
}

at::Tensor ScoreMixture::scores(const at::Tensor& input, const at::Tensor& components) const {
  const at::Tensor normal = input.narrow(1, selectors.size(1), means.size(1)).unsqueeze(2);
  return means.index_select(0, components) +
         roots.index_select(0, components).bmm(normal).squeeze(2);
}

void add_score_mixture(Network& network, const GanOptions& options, int label_features) {
  constexpr std::int64_t kSlots = ScoreMixture::kMostComponents;
  const std::int64_t picking = ScoreMixture::picking_values(options);
  const std::int64_t scores = options.noise_size - picking;
  std::vector<Parameter> parameters;
  const auto add = [&](const std::string& name, std::vector<std::int64_t> shape) {
    parameters.push_back(network.layout().add("mixture." + name, std::move(shape), 0, 0));
    network.layout().set_rate(parameters.back().name, 0);
  };
  add("metric", {label_features});
  add("cells", {kSlots, label_features});
  add("selectors", {kSlots, picking});
  add("offsets", {kSlots});
  add("means", {kSlots, scores});
  add("roots", {kSlots, scores, scores});
  network.add(std::make_shared<ScoreMixtureLayer>(std::move(parameters)));
}

void put_score_mixture(const ScoreMixture& mixture, const ParameterLayout& layout,
                       const at::Tensor& weights) {
  if (layout.parameters().front().name != "mixture.metric") return;
  const ScoreMixture slots = mixture_in(layout.parameters(), weights);
  const std::int64_t count = mixture.offsets.size(0);
  const std::int64_t scores = mixture.means.size(1);
  slots.metric.copy_(mixture.metric);
  // Spare slots join the first cell, where they never win.
  slots.cells.copy_(mixture.cells[0]).slice(0, 0, count).copy_(mixture.cells);
  slots.offsets.fill_(-1e9).slice(0, 0, count).copy_(mixture.offsets);
  slots.selectors.slice(0, 0, count).copy_(mixture.selectors);
  slots.means.slice(0, 0, count).slice(1, 0, scores).copy_(mixture.means);
  slots.roots.slice(0, 0, count).slice(1, 0, scores).slice(2, 0, scores).copy_(mixture.roots);
}

at::Tensor distances_to(const at::Tensor& centres, const at::Tensor& points) {
  return centres.square().sum(1) - 2 * points.mm(centres.t());
}

}  // namespace causalgan
