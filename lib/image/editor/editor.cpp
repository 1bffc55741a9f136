#include "causalgan/image/editor/editor.h"

#include <ATen/ops/zeros.h>

#include "causalgan/image/gan/generator.h"
#include "causalgan/image/gan/label_loss.h"

namespace causalgan {

bool changes_image(const Schema& schema, std::span<const float> before,
                   std::span<const float> after) {
  return std::ranges::any_of(all_nodes(schema), [&](int n) {
    return schema[n].conditions_image && std::islessgreater(before[n], after[n]);
  });
}

Editor::Editor(Schema schema, const GanOptions& shape, const EditorOptions& options)
    : schema(std::move(schema)),
      shape(shape),
      network(editor_network(shape, options, feature_offsets(this->schema).back())),
      discriminator(editor_discriminator(shape, options, feature_offsets(this->schema).back())) {}

std::vector<Image> Editor::edit(std::span<const Image> images, std::span<const float> before,
                                std::span<const float> after) const {
  const std::size_t nodes = schema.size();
  const at::Tensor conditions = edit_condition(schema, before, after).to(weights.device());
  std::vector<Image> edited;
  for (const at::Tensor& condition : conditions.split(images_at_once(shape))) {
    const at::Tensor input =
        images_to_tensor(images.subspan(edited.size(), condition.size(0))).to(weights.device());
    std::ranges::move(
        tensor_to_images(finish_edit(input, network.infer(weights, input, condition))),
        std::back_inserter(edited));
  }
  for (std::size_t r = 0; r < images.size(); ++r) {
    if (!changes_image(schema, before.subspan(r * nodes), after.subspan(r * nodes)))
      edited[r] = images[r];
  }
  return edited;
}

std::vector<float> Editor::read(std::span<const Image> images) const {
  std::vector<float> values;
  while (!images.empty()) {
    const std::int64_t rows = std::min(std::ssize(images), images_at_once(shape));
    const at::Tensor outputs = discriminator.infer(
        discriminator_weights,
        images_to_tensor(images.first(rows)).to(discriminator_weights.device()),
        at::zeros({rows, feature_offsets(schema).back()}, discriminator_weights.options()));
    std::ranges::copy(likeliest_values(schema, outputs.slice(1, 1)), std::back_inserter(values));
    images = images.subspan(rows);
  }
  return values;
}

}  // namespace causalgan
