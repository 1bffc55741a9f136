#include "causalgan/scm/mechanisms/model.h"

#include <fmt/format.h>

#include "causalgan/causalgan.h"
#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/mechanisms/spline.h"

namespace causalgan {
namespace {

Mlp add_mlp(ParameterLayout& layout, const std::string& prefix, const std::vector<int>& sizes,
            bool output_bias) {
  Mlp mlp;
  for (std::size_t l = 0; l + 1 < sizes.size(); ++l) {
    const std::string name = fmt::format("{}layer{}", prefix, l);
    Dense& dense = mlp.emplace_back();
    dense.inputs = sizes[l];
    dense.outputs = sizes[l + 1];
    dense.weight = layout.add_weight(name, {dense.outputs, dense.inputs});
    if (output_bias || l + 2 < sizes.size()) {
      dense.bias = layout.add_bias(name, dense.outputs, dense.weight);
    }
  }
  return mlp;
}

std::vector<int> layer_sizes(int inputs, int hidden_layers, int width, int outputs) {
  std::vector<int> sizes(hidden_layers + 2, width);
  sizes.front() = inputs;
  sizes.back() = outputs;
  return sizes;
}

ParameterLayout empty_layout(const ScmOptions& options) {
  return ParameterLayout(options.paper_wgan ? Start::xavier : Start::pytorch);
}

}  // namespace

ScmModel::ScmModel(Schema schema, const ScmOptions& options)
    : schema(std::move(schema)),
      offsets(feature_offsets(this->schema)),
      wgan_noise(options.paper_wgan ? options.node_width : 0),
      layout(empty_layout(options)) {
  if (options.paper_wgan) require_binary_nodes(this->schema);
  for (const Variable& node : this->schema) {
    int inputs = wgan_noise;
    for (const int parent : node.parents) inputs += this->schema[parent].features();
    const int outputs =
        has_spline(node) ? Spline::kParameters : head_size(node, network_form(node));
    mechanisms.push_back(
        add_mlp(layout, node.name + ".",
                layer_sizes(inputs, options.node_layers, options.node_width, outputs),
                /*output_bias=*/true));
  }
}

void require_binary_nodes(const Schema& schema) {
  for (const Variable& node : schema) {
    if (node.kind == NodeKind::binary) continue;
    throw InputError(
        R"(the paper's models take binary nodes only, but "{}" is {}. The default models take every kind.)",
        node.name, node.describe());
  }
}

void ScmModel::draw_noise(Random random, float* out, std::ptrdiff_t stride) const {
  if (is_paper_wgan()) {
    for (int i = noise_size(); i > 0; --i, out += stride) *out = random.uniform(-1, 1);
    return;
  }
  for (int n = 0; n < nodes(); ++n) {
    for (int f = offsets[n]; f < offsets[n + 1]; ++f) {
      out[f * stride] = has_spline(schema[n]) ? random.normal() : random.uniform();
    }
  }
}

// The critic has no output bias. It would cancel between real and fake rows, and Adam would turn
// the rounding noise in its gradient into full steps.
CriticModel::CriticModel(int features, const ScmOptions& options) : layout(empty_layout(options)) {
  mlp = add_mlp(layout, "", layer_sizes(features, options.critic_layers, options.critic_width, 1),
                /*output_bias=*/false);
}

}  // namespace causalgan
