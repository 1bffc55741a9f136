#include "support/stages.h"

#include <cmath>

#include "causalgan/data/demo/demo.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/towers/towers.h"
#include "causalgan/graph/load_graph.h"
#include "causalgan/graph/parse_graph.h"
#include "causalgan/scm/regression/regression_fit.h"
#include "scm/mechanisms/untrained_scm.h"

namespace causalgan {
namespace {

class NoiseImages final : public ImageSource {
 public:
  NoiseImages(std::int64_t rows, int size) : rows_(rows), size_(size) {}

  std::int64_t rows() const override { return rows_; }
  std::string identity() const override { return "noise"; }
  std::string fingerprint() const override { return "noise"; }
  std::string name(std::int64_t row) const override { return std::to_string(row); }

  Image load(std::int64_t row) const override {
    Image image(size_, size_, 3);
    Random random(row);
    for (std::uint8_t& byte : image.pixels) byte = random.bits() % 256;
    return image;
  }

 private:
  std::int64_t rows_;
  int size_;
};

}  // namespace

Labels labels_from(const std::string& dot, const std::string& csv) {
  return read_labels(Table(csv, "labels.csv"), parse_graph(dot, "graph.dot"));
}

Labels nine_labels(std::int64_t rows) {
  Labels labels = read_labels(demo_table(), load_graph("big_causal_graph"));
  labels.values.resize(rows * labels.schema.size());
  return labels;
}

Labels mixed_labels(std::int64_t rows) {
  std::string csv = "age,colour,flag,size,smoker,weight\n";
  Random random(7);
  for (std::int64_t r = 0; r < rows; ++r) {
    const float age = 40 + 10 * random.normal();
    const std::uint64_t colour = random.bits() % 3;
    const bool flag = random.bits() % 2 == 0;
    const bool smoker = random.uniform() * 80 < age;
    const std::uint64_t size = random.bits() % (smoker ? 5 : 2);
    csv += fmt::format("{},c{},{},s{},{},{}\n", age, colour, flag, size, smoker,
                       age * std::exp(random.normal()));
  }
  return labels_from(
      "digraph { age -> smoker; colour -> smoker; smoker -> size; age -> size; flag -> weight;"
      "age -> weight; size -> weight }",
      csv);
}

Labels labels_with_traits(const std::string& graph, const std::string& csv) {
  const CausalGraph parsed = parse_graph(graph, "graph.txt");
  return make_labels(read_node_columns(Table(csv, "labels.csv"), parsed.names(), "graph.txt"),
                     parsed, "labels.csv", {.infers_traits = true});
}

Labels awkward_labels(std::int64_t rows) {
  std::string csv = "cost,dose,height,score,smoked,t\n";
  Random random(11);
  for (std::int64_t r = 0; r < rows; ++r) {
    const int t = random.uniform() < 0.5 ? 1 : 0;
    const float cost = random.uniform() < 0.6 ? 0 : std::exp(random.normal());
    const float height = r < 2 ? 9999 : 170 + 8 * random.normal();
    const float score = std::min(95 + 6 * random.normal(), 100.0F);
    const float smoked =
        random.uniform() < 0.3 ? 20 : std::round(std::exp(2 + 0.7F * random.normal()));
    csv += fmt::format("{},{},{},{},{},{}\n", cost, 0.5 + t, height, score, smoked, t);
  }
  return labels_with_traits("t -> dose -> cost -> smoked -> height -> score; t -> score", csv);
}

Scm fitted_scm(const Labels& labels) {
  return scm_of(labels.schema, fit_regressions(labels, {}));
}

ScmOptions small_wgan(ScmStep step) {
  ScmOptions options = paper_wgan_options();
  options.step = step;
  options.critic_updates = 0;
  options.node_layers = options.critic_layers = 2;
  return options;
}

Scm trained_scm(const Labels& labels, std::int64_t steps, const ScmOptions& options) {
  ScmObjective objective(labels, options, 0, at::kCPU);
  Towers towers(objective, BatchPlan(labels.rows(), 512, 0), {});
  for (std::int64_t step = 1; step <= steps; ++step) towers.run_step(step, steps);
  return {objective.model, values_of(objective.groups[ScmObjective::kMechanisms].weights)};
}

ImageInputs::ImageInputs(const ImageObjective& objective, const BatchPlan& plan, std::int64_t step,
                         std::size_t phase) {
  std::vector<std::int64_t> rows;
  plan.real_rows(objective.real_batch(step, phase), rows);
  const TermInputs real =
      load_real_inputs(objective.data, objective.label_loss,
                       {plan.seed(), step, phase, 0, std::ssize(rows), rows, 0}, false);
  const TermInputs generated =
      load_generated_inputs(objective.data, objective.label_loss, objective.options,
                            {plan.seed(), step, phase, 0, plan.generated_rows(), {}, 0});
  real_pixels = real_images(objective.data, real, {}).to(at::kDouble);
  real_labels = real[kRealTargets].select(1, 0).to(at::kDouble);
  generator_input = generated[kGeneratorInput].to(at::kDouble);
  generated_labels = generated[kGeneratedTargets].select(1, 0).to(at::kDouble);
}

TinyImageData::TinyImageData(Labels labels, int size, int channels)
    : labels(std::move(labels)),
      scm(untrained_scm(this->labels.schema, /*node_width=*/4, /*seed=*/1)),
      options{.image_size = size, .channels = channels, .width = 3, .noise_size = 5},
      images(std::make_unique<PackedImages>(NoiseImages(this->labels.rows(), size),
                                            Framing{size, channels}, cache.path(), 1)) {}

void TinyImageData::use(ImageModel model, bool paper) {
  const GanOptions before = std::exchange(options, gan_defaults(model, paper));
  options.image_size = before.image_size;
  options.channels = before.channels;
  options.width = before.width;
  options.noise_size = before.noise_size;
  options.code_size = 4;
}

}  // namespace causalgan
