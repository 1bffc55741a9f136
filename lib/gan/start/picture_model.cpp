#include "gan/start/picture_model.h"

#include <ATen/TensorOperators.h>

#include "core/error.h"

namespace causalgan {
namespace {

struct ModelPart {
  const char* name;
  at::Tensor PictureModel::* tensor;
  std::string_view shape;  // a letter for each dimension; N is C x M
};

constexpr std::array<ModelPart, 9> kModelParts = {{{"centre", &PictureModel::centre, "D"},
                                                   {"effects", &PictureModel::effects, "FD"},
                                                   {"directions", &PictureModel::directions, "KD"},
                                                   {"metric", &PictureModel::metric, "F"},
                                                   {"cells", &PictureModel::cells, "CF"},
                                                   {"selectors", &PictureModel::selectors, "CMS"},
                                                   {"offsets", &PictureModel::offsets, "CM"},
                                                   {"means", &PictureModel::means, "NK"},
                                                   {"roots", &PictureModel::roots, "NKK"}}};

}  // namespace

PictureModel PictureModel::from_file(const TensorFile& file, const GanOptions& options,
                                     int features) {
  PictureModel model;
  std::map<char, std::int64_t> sizes = {{'F', features}};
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
  if (!fits || sizes['N'] != sizes['C'] * sizes['M'] ||
      sizes['S'] + sizes['K'] > options.noise_size ||
      CosineBasis(options, sizes['D']).size() != sizes['D'])
    throw InputError("{} does not hold the statistics of this run's pictures", file.source);
  return model;
}

TensorFile PictureModel::to_file() const {
  TensorFile file;
  for (const ModelPart& part : kModelParts)
    file.tensors[part.name] = (this->*part.tensor).to(at::kFloat);
  return file;
}

at::Tensor PictureModel::cells_of(const at::Tensor& labels) const {
  return distances_to(cells, labels * metric).argmin(1);
}

at::Tensor PictureModel::draw(const at::Tensor& input) const {
  const at::Tensor labels = input.slice(1, input.size(1) - effects.size(0));
  const at::Tensor cell = cells_of(labels);
  const at::Tensor picking = input.narrow(1, 0, selectors.size(2)).unsqueeze(2);
  const at::Tensor votes =
      selectors.index_select(0, cell).bmm(picking).squeeze(2) + offsets.index_select(0, cell);
  const at::Tensor component = cell * offsets.size(1) + votes.argmax(1);
  const at::Tensor normal = input.narrow(1, selectors.size(2), means.size(1)).unsqueeze(2);
  const at::Tensor scores =
      means.index_select(0, component) + roots.index_select(0, component).bmm(normal).squeeze(2);
  return centre + labels.mm(effects) + scores.mm(directions);
}

at::Tensor distances_to(const at::Tensor& centres, const at::Tensor& points) {
  return centres.square().sum(1) - 2 * points.mm(centres.t());
}

}  // namespace causalgan
