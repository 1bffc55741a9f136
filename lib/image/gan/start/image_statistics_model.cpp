#include "causalgan/image/gan/start/image_statistics_model.h"

#include <ATen/TensorOperators.h>

#include "causalgan/causalgan.h"

namespace causalgan {
namespace {

struct ModelPart {
  const char* name;
  at::Tensor ImageStatisticsModel::* tensor;
  std::string_view shape;  // a letter for each dimension
};

constexpr std::array<ModelPart, 9> kModelParts = {
    {{"centre", &ImageStatisticsModel::centre, "D"},
     {"effects", &ImageStatisticsModel::effects, "FD"},
     {"directions", &ImageStatisticsModel::directions, "KD"},
     {"metric", &ImageStatisticsModel::metric, "F"},
     {"cells", &ImageStatisticsModel::cells, "NF"},
     {"selectors", &ImageStatisticsModel::selectors, "NS"},
     {"offsets", &ImageStatisticsModel::offsets, "N"},
     {"means", &ImageStatisticsModel::means, "NK"},
     {"roots", &ImageStatisticsModel::roots, "NKK"}}};

}  // namespace

ImageStatisticsModel ImageStatisticsModel::from_file(const TensorFile& file,
                                                     const GanOptions& options, int features) {
  ImageStatisticsModel model;
  std::map<char, std::int64_t> sizes = {{'F', features}, {'S', picking_values(options)}};
  bool fits = true;
  for (const auto& [name, tensor, shape] : kModelParts) {
    const auto found = file.tensors.find(name);
    fits = fits && found != file.tensors.end() && found->second.dim() == std::ssize(shape);
    if (!fits) break;
    model.*tensor = found->second;
    for (std::int64_t d = 0; d < std::ssize(shape); ++d) {
      const std::int64_t size = found->second.size(d);
      fits &= sizes.try_emplace(shape[d], size).first->second == size;
    }
  }
  if (!fits || sizes['N'] < 1 || sizes['N'] > kMostComponents ||
      sizes['S'] + sizes['K'] > options.noise_size ||
      CosineBasis(options, sizes['D']).size() != sizes['D'])
    throw InputError("{} does not hold the statistics of this run's pictures", file.source);
  return model;
}

TensorFile ImageStatisticsModel::to_file() const {
  TensorFile file;
  for (const ModelPart& part : kModelParts)
    file.tensors[part.name] = (this->*part.tensor).to(at::kFloat);
  return file;
}

at::Tensor ImageStatisticsModel::draw(const at::Tensor& input) const {
  const at::Tensor labels = input.slice(1, input.size(1) - effects.size(0));
  return centre + labels.mm(effects) + scores(input, components_of(input)).mm(directions);
}

std::function<at::Tensor(const at::Tensor&)> ImageStatisticsModel::painter(
    const GanOptions& options) const {
  return [model = *this, basis = CosineBasis(options, centre.numel())](const at::Tensor& input) {
    return basis.images(model.draw(input)).clamp(-1, 1).contiguous(at::MemoryFormat::ChannelsLast);
  };
}

}  // namespace causalgan
