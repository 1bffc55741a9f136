// The whole program with one more image model, which has an option of its own. It shows all that a
// new model needs: this file, and one row in the table of models.

#include <ATen/TensorOperators.h>

#include "causalgan/engine/nn/layers.h"
#include "causalgan/image/gan/model_table.h"
#include "program.h"

namespace causalgan {
namespace {

struct ToyOptions {
  double shade = 0.5;
};

void declare_toy_options(const OptionSection& section, GanOptions& options) {
  section.add(options.own<ToyOptions>().shade, {.flag = "toy-shade",
                                                .key = "toy.shade",
                                                .bounds = {0, 1},
                                                .help = "The grey that the toy learns to draw",
                                                .on_resume = OnResume::fixed});
}

/// Its one network learns to draw plain images of the chosen shade, by their squared error.
class ToyModel final : public ImageObjective {
 public:
  ToyModel(const ImageData& data, const GanOptions& options, std::uint64_t seed, at::Device device)
      : ImageObjective(data, options, seed, device) {
    scalar_names = {"error"};
  }

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;
};

class ToyReplica final : public ImageReplica {
 public:
  ToyReplica(const ToyModel& model, const ReplicaState& state)
      : ImageReplica(model, state),
        generator_(model.group_named("generator")),
        goal_(2 * model.options.own<ToyOptions>().shade - 1) {}

  void add_real_term(const Slice& /*slice*/, const TermInputs& /*inputs*/,
                     Sums& /*sums*/) override {}

  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const Pass drawn = forward(generator_, inputs[kGeneratorInput]);
    const at::Tensor error = drawn.output - goal_;
    sums.scalars[0].add_(error.square().sum(), slice.weight);
    backward(generator_, drawn, error * (2 * slice.weight), {sums.gradients[generator_]});
  }

 private:
  Group generator_;
  double goal_;
};

std::unique_ptr<Replica> ToyModel::make_replica(const ReplicaState& state) const {
  return std::make_unique<ToyReplica>(*this, state);
}

std::vector<NamedNetwork> toy_networks(const GanOptions& options, int label_features) {
  Network generator;
  add_linear(generator, "paint", options.noise_size + label_features,
             options.image_size * options.image_size * options.channels);
  add_unflatten(generator, options.channels, options.image_size);
  return {{"generator", generator}};
}

ImageRecipe toy_recipe() {
  return {.name = "toy",
          .title = "ToyGAN",
          .defaults = {.noise_size = 1, .generator_rate = 0.01, .ema_decay = 0.9},
          .own_options = {declare_toy_options},
          .make_networks = toy_networks,
          .make_objective = construct_objective<ToyModel>,
          .batch_size = 24,
          .steps = 300};
}

}  // namespace
}  // namespace causalgan

int main(int argc, char** argv) {
  causalgan::add_image_recipe(causalgan::toy_recipe());
  return causalgan::app::program_main(argc, argv);
}
