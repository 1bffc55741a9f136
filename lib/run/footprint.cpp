#include "run/footprint.h"

#include "gan/networks.h"

namespace causalgan {

Footprint estimate_footprint(const RunPlan& plan) {
  constexpr std::uint64_t kProgram = 250'000'000;         // LibTorch, once it has run
  constexpr std::uint64_t kCheckpointCopies = 3 * 3 + 1;  // three of weights and two moments each
  const RunOptions& options = plan.options();
  const ControllerModel model(plan.record.schema, options.controller.node_width);
  std::uint64_t weights =
      model.layout.size() +
      CriticModel(model.features(), options.controller.critic_width).layout.size();
  // The values, and while they are read, the table's cells and its text.
  Footprint footprint{.memory = kProgram + 4 * sizeof(float) * plan.labels.values.size()};
  std::uint64_t towers = plan.controller_placement.towers;

  if (plan.images) {
    const GanOptions& gan = options.gan;
    const Placement& placement = plan.image_placement;
    towers = placement.towers;
    // The discriminator, the labeler, and an anti-labeler of a quarter their size.
    weights += make_generator(gan, model.features()).layout().size() +
               make_encoder(gan, gan.width, model.features()).layout().size() * 9 / 4;
    // A network's activations are about width / 2 numbers a pixel. With gradients and the
    // libraries' copies, those of several networks are alive at once.
    const std::uint64_t rows =
        options.image_stage.batch_size / plan.ranks.count / placement.microbatches + 1;
    footprint.memory +=
        sizeof(float) * rows * gan.image_size * gan.image_size * (4 * gan.width + 8 * gan.channels);
    footprint.cache = PackedImages::file_bytes(plan.images->rows(), plan.framing());
    const std::uint64_t figures =
        options.image_stage.steps / options.image_stage.checkpoint_every + 3;
    footprint.run = figures * 64 * std::max<std::uint64_t>(plan.framing().bytes(), 4000);
  }
  footprint.run += sizeof(float) * weights * kCheckpointCopies;
  footprint.memory += sizeof(float) * weights * (5 + 2 * towers);
  return footprint;
}

}  // namespace causalgan
