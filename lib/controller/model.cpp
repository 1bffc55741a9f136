#include "controller/model.h"

#include <fmt/format.h>

#include "controller/spline.h"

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
    dense.weight = layout.add_scaled(name + ".weight", {dense.outputs, dense.inputs}, dense.inputs);
    if (output_bias || l + 2 < sizes.size()) {
      dense.bias = layout.add_scaled(name + ".bias", {dense.outputs}, dense.inputs);
    }
  }
  return mlp;
}

}  // namespace

ControllerModel::ControllerModel(Schema schema, int node_width)
    : schema(std::move(schema)), offsets(feature_offsets(this->schema)) {
  for (const Variable& node : this->schema) {
    int inputs = 0;
    for (const int parent : node.parents) inputs += this->schema[parent].features();
    const int outputs = node.is_discrete() ? node.features() : Spline::kParameters;
    mechanisms.push_back(add_mlp(layout, node.name + ".", {inputs, node_width, node_width, outputs},
                                 /*output_bias=*/true));
  }
}

void ControllerModel::draw_noise(Random random, float* out, std::ptrdiff_t stride) const {
  for (int n = 0; n < nodes(); ++n) {
    for (int f = offsets[n]; f < offsets[n + 1]; ++f) {
      out[f * stride] = schema[n].is_discrete() ? random.uniform() : random.normal();
    }
  }
}

// An output bias would cancel between real and fake rows, and Adam would turn the rounding noise
// in its gradient into full steps.
CriticModel::CriticModel(int features, int width) {
  mlp = add_mlp(layout, "", {features, width, width, 1}, /*output_bias=*/false);
}

}  // namespace causalgan
