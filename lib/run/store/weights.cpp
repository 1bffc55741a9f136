#include "run/store/weights.h"

#include "core/error.h"
#include "nn/safetensors.h"
#include "nn/tensors.h"

namespace causalgan {
namespace {

at::Tensor load_weights(const fs::path& path, const ParameterLayout& layout) {
  if (!fs::exists(path)) {
    throw InputError("{} does not exist: the run has not saved that stage yet", path.string());
  }
  const TensorFile file = TensorFile::load(path);
  file.verify();
  at::Tensor weights = file.get("", layout);
  if (!weights.isfinite().all().item<bool>()) {
    throw InputError("{} holds weights that are not finite", path.string());
  }
  return weights;
}

}  // namespace

Controller load_controller(const RunFolder& folder, const RunRecord& record, const Ranks& ranks) {
  ControllerModel model(record.schema, record.options.controller);
  std::vector<float> weights = ranks.leads()
                                   ? values_of(load_weights(folder.controller(), model.layout))
                                   : std::vector<float>(model.layout.size());
  ranks.broadcast(weights);
  return {std::move(model), std::move(weights)};
}

Generator load_generator(const RunFolder& folder, const RunRecord& record) {
  Generator generator(record.schema, record.options.gan);
  generator.weights = load_weights(folder.generator(), generator.network.layout());
  return generator;
}

void save_weights(const fs::path& path, const ParameterLayout& layout, const at::Tensor& weights) {
  TensorFile file;
  file.put("", layout, weights);
  file.save(path);
}

}  // namespace causalgan
