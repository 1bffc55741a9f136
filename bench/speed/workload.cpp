#include "bench/speed/workload.h"

#include <fmt/format.h>
#include "causalgan/data/demo/demo.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/graph/load_graph.h"
#include "causalgan/image/editor/objective.h"
#include "causalgan/image/gan/architecture.h"
#include "causalgan/image/gan/models.h"
#include "causalgan/image/gan/modulated/modulated_gan.h"
#include "causalgan/run/options/defaults.h"
#include "causalgan/run/options/hardware_defaults.h"
#include "causalgan/run/options/private_defaults.h"
#include "causalgan/run/plan/placing.h"
#include "causalgan/scm/mechanisms/objective.h"
#include "causalgan/scm/regression/regression_fit.h"
#include "scm/mechanisms/untrained_scm.h"

namespace causalgan {
namespace {

/// The demo's images, again and again.
class Copies final : public ImageSource {
 public:
  Copies(const PackedImages& original, int count) : original_(original), count_(count) {}

  std::int64_t rows() const override { return count_ * kDemoRows; }
  std::string identity() const override { return fmt::format("{} copies of the demo", count_); }
  std::string fingerprint() const override { return demo_images()->fingerprint(); }
  std::string name(std::int64_t row) const override { return std::to_string(row); }
  Image load(std::int64_t row) const override { return original_.image(row % kDemoRows); }

 private:
  const PackedImages& original_;
  int count_;
};

Labels copies_of_labels(int count) {
  Labels labels = read_labels(demo_table(), load_graph("complete_big_causal_graph"));
  const std::vector<float> once = labels.values;
  labels.values.reserve(count * once.size());
  while (--count > 0) labels.values.insert(labels.values.end(), once.begin(), once.end());
  return labels;
}

/// For one row through one of CausalGAN's networks, which all have the same outline.
struct Multiplications {
  Multiplications(const GanOptions& options, int width, int vector_size) {
    const std::vector<Level> levels = pyramid(options, width, 4);
    const auto values = [](const Level& level) {
      return static_cast<double>(level.side * level.side * level.channels);
    };
    all = linear = values(levels.back()) * vector_size;
    for (std::size_t i = levels.size() - 1; i > 0; --i)
      all += at_image = values(levels[i]) * 16 * levels[i - 1].channels;
  }

  double all;
  double linear;
  double at_image = 0;
};

// A network that learns takes three passes: forward, back to its input, and to its weights.
double gan_operations(const GanOptions& options, int features) {
  const Multiplications generator(options, options.width, options.noise_size + features);
  const Multiplications discriminator(options, options.width, 1);
  const Multiplications labeler(options, options.width, features);
  const Multiplications anti_labeler(options, options.width / 2, features);
  const double on_reals = 3 * (discriminator.all + labeler.all) - 2 * labeler.at_image;
  const double penalty = 2 * discriminator.all / 4;  // at every fourth step
  return 2 * (on_reals + 3 * generator.all - generator.linear + 3 * discriminator.all + penalty +
              2 * labeler.all + 3 * anti_labeler.all);
}

}  // namespace

Workload::Workload(const WorkloadOptions& options, Placement placement)
    : labels_(copies_of_labels(options.copies)),
      scm_(untrained_scm(labels_.schema, ScmOptions().node_width, /*seed=*/0)) {
  // The default model treats rare combinations of labels apart, so its labels must have some.
  if (options.task == Task::modulated || options.task == Task::editor)
    scm_ = scm_of(labels_.schema, fit_regressions(labels_, {}));
  const std::int64_t batch = options.task == Task::paper_wgan
                                 ? set_up_scm(options, placement.devices.front())
                                 : set_up_images(options, placement);
  if (placement.towers == 0) {
    placement.towers = placement.on_cpu() ? image_towers_on_cpu(placement.threads, batch, 4)
                                          : static_cast<int>(placement.devices.size());
  }
  towers_ = std::make_unique<Towers>(
      *objective_,
      options.is_private
          ? BatchPlan(labels_.rows(), batch, 0, {1, options.noise, SecureKey::fresh()})
          : BatchPlan(labels_.rows(), batch, 0),
      placement);
}

// These two return the batch size.
std::int64_t Workload::set_up_scm(const WorkloadOptions& options, at::Device device) {
  RunOptions run = default_options(Preset::paper, ImageModel::dcgan, /*images=*/false);
  choose_paper_batches(run, 1);
  if (options.autograd) run.scm.step = ScmStep::autograd;
  objective_ = std::make_unique<ScmObjective>(labels_, run.scm, 0, device);
  return run.scm_stage.batch_size;
}

std::int64_t Workload::set_up_images(const WorkloadOptions& options, const Placement& placement) {
  const fs::path cache = user_cache_folder() / "packs";
  const Framing framing{options.size, 3};
  images_ = std::make_unique<PackedImages>(*demo_images(), framing, cache, placement.threads);
  if (options.copies > 1) {
    images_ = std::make_unique<PackedImages>(Copies(*images_, options.copies), framing, cache, 1);
    fs::remove(images_->path());  // it is large, and stays mapped
  }

  const bool is_modulated = options.task == Task::modulated || options.task == Task::editor ||
                            options.modulated_discriminators;
  const ImageModel model = is_modulated                  ? ImageModel::modulated
                           : options.task == Task::began ? ImageModel::began
                                                         : ImageModel::dcgan;
  RunOptions run = default_options(Preset::standard, model, /*images=*/true);
  if (!placement.on_cpu()) use_gpu_defaults(run, options.task == Task::discriminators);
  run.gan.image_size = framing.size;
  run.gan.channels = framing.channels;
  if (options.task == Task::discriminators) {
    use_private_defaults(run);
    choose_private_batches(run, labels_.rows());
    run.gan.discriminator_updates = 1;
  }
  const ImageData data{labels_, *images_, scm_};
  if (options.task == Task::editor) {
    objective_ =
        std::make_unique<EditorObjective>(data, run.gan, run.editor, 0, placement.devices.front());
    return run.editor_stage.batch_size;
  }
  objective_ = make_image_objective(data, run.gan, 0, placement.devices.front());
  if (options.task == Task::modulated) {
    // ADA's state in a run that has begun to augment; a new one does not yet.
    objective_->adaptive_state[ModulatedGan::kProbability].fill_(0.3);
    objective_->adaptive_state[ModulatedGan::kPassesSoFar].fill_(30);
  }
  if (options.task == Task::discriminators) objective_->phases.pop_back();  // the generator's
  if (options.task == Task::began)
    objective_->adaptive_state.fill_(0.3);  // 0 would hide those terms
  if (options.task == Task::gan) {
    operations_ = gan_operations(run.gan, scm_.model.features()) *
                  static_cast<double>(run.image_stage.batch_size);
  }
  return run.image_stage.batch_size;
}

std::int64_t Workload::step() {
  towers_->run_step(++step_, /*steps=*/1'000'000'000);
  return step_;
}

}  // namespace causalgan
