#include "causalgan/image/editor/editor.h"

#include <ATen/ops/zeros.h>

#include "causalgan/image/gan/generator.h"
#include "causalgan/image/gan/label_loss.h"

namespace causalgan {

bool changes_picture(const Schema& schema, std::span<const float> before,
                     std::span<const float> after) {
  return std::ranges::any_of(all_nodes(schema), [&](int n) {
    return schema[n].conditions_image && std::islessgreater(before[n], after[n]);
  });
}

Editor::Editor(Schema schema, const GanOptions& shape, const EditorOptions& options)
    : schema(std::move(schema)),
      shape(shape),
      network(editor_network(shape, options, feature_offsets(this->schema).back())),
      judge(editor_judge(shape, options, feature_offsets(this->schema).back())) {}

std::vector<Image> Editor::edit(std::span<const Image> pictures, std::span<const float> before,
                                std::span<const float> after) const {
  const std::size_t nodes = schema.size();
  const at::Tensor conditions = edit_condition(schema, before, after).to(weights.device());
  std::vector<Image> edited;
  for (const at::Tensor& condition : conditions.split(pictures_at_once(shape))) {
    const at::Tensor input =
        images_to_tensor(pictures.subspan(edited.size(), condition.size(0))).to(weights.device());
    std::ranges::move(
        tensor_to_images(finish_edit(input, network.infer(weights, input, condition))),
        std::back_inserter(edited));
  }
  for (std::size_t r = 0; r < pictures.size(); ++r) {
    if (!changes_picture(schema, before.subspan(r * nodes), after.subspan(r * nodes)))
      edited[r] = pictures[r];
  }
  return edited;
}

std::vector<float> Editor::read(std::span<const Image> pictures) const {
  std::vector<float> values;
  while (!pictures.empty()) {
    const std::int64_t rows = std::min(std::ssize(pictures), pictures_at_once(shape));
    const at::Tensor outputs = judge.infer(
        judge_weights, images_to_tensor(pictures.first(rows)).to(judge_weights.device()),
        at::zeros({rows, feature_offsets(schema).back()}, judge_weights.options()));
    std::ranges::copy(likeliest_values(schema, outputs.slice(1, 1)), std::back_inserter(values));
    pictures = pictures.subspan(rows);
  }
  return values;
}

}  // namespace causalgan
