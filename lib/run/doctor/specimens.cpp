#include "causalgan/run/doctor/specimens.h"

#include <fmt/format.h>

#include "causalgan/data/demo/demo.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/graph/load_graph.h"
#include "causalgan/graph/parse_graph.h"
#include "causalgan/image/editor/objective.h"
#include "causalgan/image/gan/model_table.h"
#include "causalgan/image/gan/models.h"
#include "causalgan/image/gan/modulated/modulated_gan.h"
#include "causalgan/run/options/defaults.h"
#include "causalgan/run/options/hardware_defaults.h"
#include "causalgan/scm/mechanisms/objective.h"

namespace causalgan {
namespace {

/// Every kind of node, so that every head and label loss runs.
Labels specimen_labels() {
  std::string csv = "age,smoker,size,weight\n";
  Random random(1);
  for (std::int64_t r = 0; r < Specimens::kRows; ++r) {
    const float age = 40 + 10 * random.normal();
    const bool smoker = random.uniform() * 80 < age;
    const std::uint64_t size = random.bits() % (smoker ? 3 : 2);
    csv += fmt::format("{},{},s{},{}\n", age, smoker, size, age + 20 * random.normal());
  }
  return read_labels(Table(csv, "specimen"),
                     parse_graph("digraph { age -> smoker -> size -> weight }", "specimen"));
}

Labels binary_labels() {
  return read_labels(Table(demo_csv(Specimens::kRows), "specimen"),
                     load_graph(std::string(kDemoGraph)));
}

Scm fresh_scm(const Schema& schema, const ScmOptions& options) {
  ScmModel model(schema, options);
  std::vector<float> weights = model.layout.initial_values(Random(1));
  return {std::move(model), std::move(weights)};
}

Specimen scm_specimen(std::string name, const Labels& labels, const ScmOptions& options,
                      std::int64_t batch_size) {
  const auto make = [&labels, options](ScmStep step, at::Device device) {
    ScmOptions chosen = options;
    chosen.step = step;
    return std::make_unique<ScmObjective>(labels, chosen, 1, device);
  };
  return {std::move(name),
          batch_size,
          false,
          [=](at::Device device) { return make(ScmStep::autograd, device); },
          [=] { return make(ScmStep::fused, at::kCPU); },
          /*couples_rows=*/false,
          [=](at::Device device) { return make(ScmStep::automatic, device); }};
}

/// A layer that starts at zero would hide faults in all that lies before it.
void stir_zero_layers(const Objective& objective) {
  Random random(2);
  for (const ParameterGroup& group : objective.groups) {
    std::vector<float> noise(group.layout.size());
    for (const Parameter& parameter : group.layout.parameters()) {
      if (parameter.spread == 0)
        std::generate_n(&noise[parameter.offset], parameter.size,
                        [&] { return 0.02F * random.normal(); });
    }
    group.weights.add_(to_tensor(noise, {-1}, group.weights.device()));
  }
}

std::unique_ptr<Objective> with_all_parts_in_use(const ImageData& data, const GanOptions& gan,
                                                 at::Device device) {
  std::unique_ptr<Objective> objective = make_image_objective(data, gan, 1, device);
  if (gan.model != ImageModel::modulated) return objective;
  stir_zero_layers(*objective);
  objective->adaptive_state[ModulatedGan::kProbability].fill_(0.5);
  return objective;
}

RunOptions defaults_for(const ImageData& data, ImageModel model, Preset preset, bool gpu_sizes) {
  RunOptions run = default_options(preset, model, /*images=*/true);
  if (gpu_sizes) use_gpu_defaults(run);
  run.gan.image_size = data.images.framing().size;
  run.gan.channels = data.images.framing().channels;
  return run;
}

Specimen editor_specimen(const ImageData& data, bool gpu_sizes) {
  const RunOptions run = defaults_for(data, ImageModel::modulated, Preset::standard, gpu_sizes);
  const auto make = [=](at::Device device) {
    auto objective = std::make_unique<EditorObjective>(data, run.gan, run.editor, 1, device);
    stir_zero_layers(*objective);
    return objective;
  };
  return {"the editor", run.editor_stage.batch_size, true, make, nullptr};
}

Specimen image_specimen(const ImageData& data, const ImageRecipe& recipe, bool gpu_sizes) {
  const Preset preset = recipe.defaults.paper ? Preset::paper : Preset::standard;
  const RunOptions run = defaults_for(data, recipe.defaults.model, preset, gpu_sizes);
  GanOptions gan = run.gan;
  if (gan.paper) gan.width = 4;
  Specimen specimen = {fmt::format(fmt::runtime(gan.paper ? "the paper's {} at width {}" : "{}"),
                                   recipe.title, gan.width),
                       gan.paper ? recipe.batch_size : run.image_stage.batch_size,
                       true,
                       [=](at::Device device) { return with_all_parts_in_use(data, gan, device); },
                       nullptr,
                       recipe.couples_rows};
  if (!recipe.why_not_private.empty()) return specimen;
  gan = defaults_for(data, gan.model, preset, /*gpu_sizes=*/false).gan;
  gan.discriminator_updates = 1;
  specimen.make_private = [=](at::Device device) {
    return make_image_objective(data, gan, 1, device);
  };
  return specimen;
}

}  // namespace

Specimen Specimen::with_weights_times(double factor) const {
  const auto scale = [factor](auto& maker) {
    if (!maker) return;
    maker = [factor, plain = maker](auto... device) {
      std::unique_ptr<Objective> objective = plain(device...);
      for (const ParameterGroup& group : objective->groups) group.weights.mul_(factor);
      return objective;
    };
  };
  Specimen scaled = *this;
  scale(scaled.make);
  scale(scaled.make_fused);
  scale(scaled.make_private);
  return scaled;
}

Specimens::Specimens(bool gpu_sizes)
    : labels_(specimen_labels()),
      scm_(fresh_scm(labels_.schema, {})),
      binary_labels_(binary_labels()),
      paper_wgan_(fresh_scm(binary_labels_.schema, paper_wgan_options())) {
  // The pack stays mapped in memory after its temporary folder is gone.
  images_ = std::make_unique<PackedImages>(*demo_images(kRows), Framing{32, 3},
                                           TemporaryFolder().path(), 1);
  const ImageData mixed{labels_, *images_, scm_, /*flip=*/true};
  const ImageData binary{binary_labels_, *images_, paper_wgan_, /*flip=*/true};
  ScmOptions paper_wgan = paper_wgan_options();
  paper_wgan.critic_updates = 2;
  const ImageRecipe& usual = recipe_of(ImageModel::modulated, /*paper=*/false);
  all_ = {image_specimen(mixed, usual, gpu_sizes), editor_specimen(mixed, gpu_sizes)};
  const auto add_image_models = [&](const ImageData& data, bool paper) {
    for (const ImageRecipe& recipe : image_recipes()) {
      if (recipe.defaults.paper == paper && &recipe != &usual)
        all_.push_back(image_specimen(data, recipe, gpu_sizes));
    }
  };
  add_image_models(mixed, /*paper=*/false);
  all_.push_back(scm_specimen("the paper's controller with 2 critic updates", binary_labels_,
                              paper_wgan, paper_batch_per_tower(std::nullopt)));
  add_image_models(binary, /*paper=*/true);
}

}  // namespace causalgan
