#include "doctor/specimens.h"

#include <fmt/format.h>

#include "controller/objective.h"
#include "data/demo.h"
#include "gan/causal_gan.h"
#include "graph/parse_graph.h"
#include "run/options.h"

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

Controller fresh_controller(const Schema& schema) {
  ControllerModel model(schema, ControllerOptions().node_width);
  std::vector<float> weights = model.layout.initial_values(Random(1));
  return {std::move(model), std::move(weights)};
}

}  // namespace

Specimens::Specimens() : labels_(specimen_labels()), controller_(fresh_controller(labels_.schema)) {
  const GanOptions gan = {.image_size = 32, .channels = 3};
  // The map outlives its file.
  images_ = std::make_unique<PackedImages>(
      *demo_images(kRows), Framing{gan.image_size, gan.channels}, TemporaryFolder().path(), 1);
  const auto controller = [this](ControllerStep step, at::Device device) {
    return std::make_unique<ControllerObjective>(labels_, ControllerOptions{.step = step}, 1,
                                                 device);
  };
  const RunOptions defaults;
  all_ = {{"controller", defaults.controller_stage.batch_size, false,
           [=](at::Device device) { return controller(ControllerStep::autograd, device); },
           [=] { return controller(ControllerStep::fused, at::kCPU); }},
          {"CausalGAN", defaults.image_stage.batch_size, true,
           [this, gan](at::Device device) {
             return std::make_unique<CausalGan>(ImageData{labels_, *images_, controller_, true},
                                                gan, 1, device);
           },
           nullptr}};
}

}  // namespace causalgan
