#include "causalgan/image/gan/inputs.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/generator.h"
#include "causalgan/image/gan/model_table.h"

namespace causalgan {
namespace {

at::Tensor gather_images(const PackedImages& images, const Slice& slice) {
  const Framing& framing = images.framing();
  const at::Tensor gathered =
      at::empty({slice.count, framing.height(), framing.size, framing.channels}, at::kByte);
  for (auto* out = gathered.data_ptr<std::uint8_t>(); const std::int64_t row : slice.rows) {
    images.copy_row(row, {out, out + framing.bytes()});
    out += framing.bytes();
  }
  return gathered;
}

at::Tensor places_in_pack(const PackedImages& images, const Slice& slice) {
  const at::Tensor numbers = at::empty({slice.count}, at::kLong);
  std::ranges::transform(slice.rows, numbers.data_ptr<std::int64_t>(),
                         [&](std::int64_t row) { return images.place(row); });
  return numbers;
}

at::Tensor draw_mirrors(const Slice& slice) {
  const at::Tensor mirrored = at::empty({slice.count, 1, 1, 1}, at::kBool);
  for (std::int64_t r = 0; r < slice.count; ++r) {
    mirrored.data_ptr<bool>()[r] = slice.random(Purpose::flip, r).uniform() >= 0.5F;
  }
  return mirrored;
}

/// In `share` of the rows, redraws one node with no regard to the others. Returns kNatural.
at::Tensor alter_labels(const Schema& schema, const Slice& slice, double share,
                        std::span<float> values) {
  constexpr float kDeviations = 2;  // how far a continuous node is moved from its mean
  std::vector<std::size_t> shown;
  for (std::size_t n = 0; n < schema.size(); ++n) {
    if (schema[n].conditions_image) shown.push_back(n);
  }
  std::vector<float> natural(slice.count, 1);
  for (std::int64_t r = 0; r < slice.count; ++r) {
    Random random = slice.random(Purpose::altered_labels, r);
    if (random.uniform() >= share) continue;
    const std::size_t n = shown[random.bits() % shown.size()];
    const Variable& node = schema[n];
    float& value = values[r * schema.size() + n];
    value = node.is_discrete() ? static_cast<float>(random.bits() % node.levels.size())
                               : node.clamp(random.uniform(-kDeviations, kDeviations));
    natural[r] = 0;
  }
  return to_tensor(natural, {slice.count, 1}, at::kCPU);
}

}  // namespace

void put_input(TermInputs& inputs, std::size_t name, const at::Tensor& tensor) {
  if (inputs.size() <= name) inputs.resize(name + 1, tensor.new_empty({tensor.size(0), 0}));
  inputs[name] = tensor;
}

TermInputs load_real_inputs(const ImageData& data, const LabelLoss& label_loss, const Slice& slice,
                            bool resident) {
  return {resident ? places_in_pack(data.images, slice) : gather_images(data.images, slice),
          draw_mirrors(slice), label_loss.targets(data.labels.gather(slice.rows))};
}

TermInputs load_generated_inputs(const ImageData& data, const LabelLoss& label_loss,
                                 const GanOptions& options, const Slice& slice) {
  const auto label_noise = [&](std::int64_t r) {
    return slice.random(Purpose::generated_labels, r);
  };
  std::vector<float> values = options.round_labels
                                  ? data.scm.generate(slice.count, label_noise)
                                  : data.scm.generate_unrounded(slice.count, label_noise);
  const at::Tensor natural = alter_labels(data.labels.schema, slice, options.altered_share, values);
  const auto image_noise = [&](std::int64_t r) { return slice.random(Purpose::image_noise, r); };
  TermInputs inputs = {generator_input(data.labels.schema, values, options, image_noise),
                       label_loss.targets(values), natural};
  if (options.variety_weight > 0) {
    put_input(inputs, kTwinInput,
              generator_input(data.labels.schema, values, options, [&](std::int64_t r) {
                return slice.random(Purpose::twin_image_noise, r);
              }));
  }
  if (!recipe_of(options).blurs_labels) return inputs;

  const std::int64_t nodes = std::ssize(data.labels.schema);
  for (std::int64_t i = 0; i < std::ssize(values); ++i)
    values[i] = blurred_label(values[i], options, image_noise(i / nodes));
  put_input(inputs, kBlurredLogits, to_tensor(values, {slice.count, nodes}, at::kCPU).logit());
  return inputs;
}

at::Tensor all_images(const PackedImages& images) {
  const Framing& framing = images.framing();
  return at::from_blob(const_cast<std::uint8_t*>(images.pixels().data()),
                       {std::ssize(images.pixels())}, at::kByte)
      .view({-1, framing.height(), framing.size, framing.channels});
}

at::Tensor real_images(const ImageData& data, const TermInputs& inputs,
                       const at::Tensor& resident) {
  at::Tensor bytes =
      resident.defined() ? resident.index_select(0, inputs[kImages]) : inputs[kImages];
  if (data.flip) bytes = bytes.flip(2).where(inputs[kMirrored], bytes);
  return bytes_to_images(bytes);
}

}  // namespace causalgan
