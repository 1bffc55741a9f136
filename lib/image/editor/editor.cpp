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

std::vector<Editor::Reading> Editor::read(const Image& image) const {
  const std::vector<int> offsets = feature_offsets(schema);
  const at::Tensor outputs =
      discriminator
          .infer(discriminator_weights,
                 images_to_tensor({&image, 1}).to(discriminator_weights.device()),
                 at::zeros({1, offsets.back()}, discriminator_weights.options()))
          .slice(1, 1)
          .cpu();
  std::vector<Reading> readings;
  for (std::size_t n = 0; const float value : likeliest_values(schema, outputs)) {
    const at::Tensor own = outputs.slice(1, offsets[n], offsets[n + 1]);
    const at::Tensor likeliest =
        schema[n].kind == NodeKind::binary ? own.abs().sigmoid() : own.softmax(1).max();
    readings.push_back({value, schema[n++].is_discrete() ? likeliest.item<float>() : 0});
  }
  return readings;
}

}  // namespace causalgan
