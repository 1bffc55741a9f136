#include "causalgan/run/plan/footprint.h"

#include "causalgan/image/editor/editor.h"
#include "causalgan/image/figures/paper_figures.h"
#include "causalgan/image/gan/model_table.h"

namespace causalgan {

Footprint estimate_footprint(const RunPlan& plan) {
  constexpr std::uint64_t kProgram = 250'000'000;  // LibTorch, once it has run
  // About eight checkpoints are kept, each with the weights, Adam's two moments and SOAP's
  // bases, which are about as large.
  constexpr std::uint64_t kCheckpointCopies = 8 * 4 + 1;
  const RunOptions& options = plan.options();
  const ScmModel model(plan.record.schema, options.scm);
  std::uint64_t weights =
      model.layout.size() + CriticModel(model.features(), options.scm).layout.size();
  // The values, and while they are read, the table's cells and its text.
  Footprint footprint{.memory = kProgram + 4 * sizeof(float) * plan.data.rows() * model.nodes()};
  std::uint64_t towers = plan.scm_placement.towers;

  if (options.images) {
    const GanOptions& gan = options.gan;
    const Placement& placement = plan.image_placement;
    towers = placement.towers;
    for (const Network& network : make_image_networks(gan, model.features()))
      weights += network.layout().size();
    if (options.has_editor) {
      const Editor editor(plan.record.schema, gan, options.editor);
      weights += editor.network.layout().size() + editor.discriminator.layout().size();
    }
    std::uint64_t rows =
        options.image_stage.batch_size / plan.ranks.count / placement.microbatches + 1;
    if (plan.privacy && placement.on_cpu())
      rows = std::min<std::uint64_t>(rows, kRowsInCache * towers);
    footprint.memory +=
        sizeof(float) * rows * gan.image_size * gan.height() *
        (recipe_of(gan).floats_per_width * std::max(gan.width, gan.encoder_width()) +
         8 * gan.channels);
    footprint.cache = PackedImages::file_bytes(plan.data.images(), plan.framing());
    const std::uint64_t figures =
        options.image_stage.steps / options.image_stage.checkpoint_every + 3;
    const std::uint64_t sets =
        options.figures_every == 0 ? 0 : options.image_stage.steps / options.figures_every + 1;
    // Each of a node's images is on up to two sheets.
    const std::uint64_t in_set =
        PaperFigures::kDiversityImages + 2 * PaperFigures::kNodeImages * model.nodes();
    footprint.run =
        (figures * 64 + sets * in_set) * std::max<std::uint64_t>(plan.framing().bytes(), 4000);
  }
  footprint.run += sizeof(float) * weights * kCheckpointCopies;
  footprint.memory += sizeof(float) * weights * (5 + 2 * towers);
  return footprint;
}

}  // namespace causalgan
