#include "gan/modulated/modulated_gan.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>

#include "gan/generator.h"
#include "gan/modulated/modulated_networks.h"
#include "gan/modulated/safe_augmentations.h"
#include "gan/recipe_parts.h"
#include "nn/tensors.h"

namespace causalgan {
namespace {

/// This share of the altered rows is treated like the natural ones.
constexpr double kJudgedShare = 0.4;

class ModulatedReplica final : public ImageReplica {
  using enum ModulatedGan::Group;
  using enum ModulatedGan::Scalar;
  using enum ModulatedGan::OwnScalar;
  using enum ModulatedGan::Steering;
  using enum ModulatedGan::OwnRealInput;
  using enum ModulatedGan::OwnGeneratedInput;

 public:
  ModulatedReplica(const ModulatedGan& gan, ReplicaState state)
      : ImageReplica(gan, state),
        gan_(gan),
        discriminator_(gan.networks[kDiscriminator]),
        is_resident_(state.resident.defined()) {}

  Inputs load(const Batch& batch) const override {
    const Labels& labels = gan_.data.labels;
    TermInputs real = load_real_inputs(gan_.data, gan_.label_loss, batch.real, is_resident_);
    put_input(real, kRealCondition, label_features(labels.schema, labels.gather(batch.real.rows)));
    put_input(real, kRealDraws, draws(batch.real, Purpose::real_augmentation));
    return {real, load_generated(batch.generated)};
  }

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const at::Tensor settings = augmentation_settings(inputs[kRealDraws], steering()[kProbability]);
    const Pass judged =
        forward(kDiscriminator, augment(images_of(inputs), settings), inputs[kRealCondition]);
    const auto [logits, readings] = halves(judged);
    const auto [label_loss, by_readings] =
        gan_.label_loss(readings, inputs[kRealTargets], slice.weight);
    sums.scalars[kDiscriminatorLoss].add_(at::softplus(-logits).sum(), slice.weight);
    sums.scalars[kLabelerLoss].add_(label_loss);
    sums.scalars[kPasses].add_(static_cast<double>(slice.count) /
                               static_cast<double>(gan_.data.labels.rows()));

    const at::Tensor by_logits = (-logits).sigmoid() * -slice.weight;
    const at::Tensor& gradient = sums.gradients[kDiscriminator];
    const double penalty = gan_.penalty_weight(slice.step);
    if (penalty == 0) {
      discriminator_.backward(judged, at::cat({by_logits, by_readings}, 1), {gradient});
      return;
    }
    std::vector<at::Tensor> trail;
    const at::Tensor of_logit =
        at::cat({logits.new_ones(logits.sizes()), at::zeros_like(readings)}, 1);
    const at::Tensor slope =
        discriminator_.backward(judged, of_logit, {{}, /*input=*/true}, &trail);
    discriminator_.add_weighted_gradient(judged, trail, by_logits, gradient);
    discriminator_.add_penalty_gradient(
        judged, trail, slope * (penalty_factor() * (2 * penalty * slice.weight)), gradient);
  }

  // One backward pass through the discriminator serves everything. A natural row gets the logit's
  // gradient, which each of its losses scales by a factor. An altered row gets that of its one
  // loss.
  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const at::Tensor& natural = inputs[kNatural];
    const at::Tensor is_natural = natural > 0;
    const Pass drawn = forward(kGenerator, inputs[kGeneratorInput]);
    const at::Tensor settings =
        augmentation_settings(inputs[kGeneratedDraws], steering()[kProbability] * natural);
    const Pass judged =
        forward(kDiscriminator, augment(drawn.output, settings), inputs[kGeneratedCondition]);
    const auto [logits, readings] = halves(judged);
    const auto [label_losses, by_readings] =
        gan_.label_loss.by_output(readings, inputs[kGeneratedTargets], 1);
    const at::Tensor shown =
        natural * (slice.weight / (1 - gan_.altered_share * (1 - kJudgedShare)));
    sums.scalars[kGeneratorLoss].add_(at::softplus(-logits).sum(), slice.weight);
    sums.scalars[kDiscriminatorLoss].add_((at::softplus(logits) * shown).sum());
    sums.scalars[kGeneratedLabelLoss].add_((label_losses * shown).sum());

    const at::Tensor by_logits = -(-logits).sigmoid();
    const at::Tensor by_output = at::cat({natural.where(is_natural, by_logits),
                                          by_readings * ((1 - natural) * options().labeler_weight)},
                                         1);
    std::vector<at::Tensor> trail;
    const at::Tensor slope =
        discriminator_.backward(judged, by_output, {{}, /*input=*/true}, &trail);
    const at::Tensor& gradient = sums.gradients[kDiscriminator];
    discriminator_.add_weighted_gradient(judged, trail, logits.sigmoid() * shown, gradient);
    if (const double penalty = gan_.penalty_weight(slice.step); penalty > 0)
      discriminator_.add_penalty_gradient(
          judged, trail, scale_rows(slope, shown * (penalty_factor() * (2 * penalty))), gradient);
    const at::Tensor by_image = scale_rows(slope, by_logits.where(is_natural, 1) * slice.weight);
    backward(kGenerator, drawn, augment_backward(by_image, settings), {sums.gradients[kGenerator]});
  }

  void steer(std::size_t /*phase*/, const at::Tensor& scalars) override {
    constexpr double kLeastLoss = 0.95;  // A discriminator that guesses has a loss of 1.39.
    constexpr double kRate = 2e-3;
    constexpr double kLogFactorPerRestraint = 5;
    constexpr double kMostLogFactor = 3.5;
    // The limit of the probability rises from 0 to its highest between these numbers of passes.
    constexpr double kFirstPass = 10;
    constexpr double kLastPass = 30;
    const at::Tensor passes = steering()[kPassesSoFar].add_(scalars[kPasses]).clamp_max_(kLastPass);
    const at::Tensor limit =
        (passes - kFirstPass).relu() *
        (options().own<ModulatedOptions>().most_augmentation / (kLastPass - kFirstPass));
    const at::Tensor restraint =
        (steering()[kProbability] + steering()[kLogPenaltyFactor] / kLogFactorPerRestraint +
         kRate * (kLeastLoss - scalars[kDiscriminatorLoss]))
            .relu();
    const at::Tensor probability = restraint.minimum(limit);
    steering()[kProbability].copy_(probability);
    steering()[kLogPenaltyFactor].copy_(
        (kLogFactorPerRestraint * (restraint - probability)).clamp_max(kMostLogFactor));
    scalars[kAugmentation].copy_(probability);
    scalars[kPenaltyFactor].copy_(penalty_factor());
  }

 private:
  at::Tensor penalty_factor() const { return steering()[kLogPenaltyFactor].exp(); }

  /// The discriminator's logits, and its readings of the labels.
  static std::pair<at::Tensor, at::Tensor> halves(const Pass& judged) {
    return {judged.output.slice(1, 0, 1), judged.output.slice(1, 1)};
  }

  at::Tensor draws(const Slice& slice, Purpose purpose) const {
    return draw_augmentations(slice, purpose, {options().image_size, options().height()},
                              gan_.augmentations);
  }

  /// The label loss's targets. An altered row's weights turn the mean over the nodes into a sum, in
  /// which each node counts by its novelty.
  at::Tensor targets_of(std::span<const float> values, std::span<const float> natural,
                        std::span<const float> novelty) const {
    const Schema& schema = gan_.data.labels.schema;
    const std::vector<int> offsets = feature_offsets(schema);
    const auto shown =
        static_cast<float>(std::ranges::count_if(schema, &Variable::conditions_image));
    at::Tensor targets = gan_.label_loss.targets(values);
    for (std::size_t r = 0; r < natural.size(); ++r) {
      float* weights = targets.data_ptr<float>() + (2 * r + 1) * offsets.back();
      for (std::size_t n = 0; n < schema.size() && natural[r] == 0; ++n) {
        for (int i = offsets[n]; i < offsets[n + 1]; ++i)
          weights[i] *= shown * novelty[r * schema.size() + n];
      }
    }
    return targets;
  }

  TermInputs load_generated(const Slice& slice) const {
    const Labels& labels = gan_.data.labels;
    const std::size_t nodes = labels.schema.size();
    std::vector<float> values = gan_.data.controller.generate(
        slice.count, [&](std::int64_t r) { return slice.random(Purpose::generated_labels, r); });
    std::vector<float> told = values;  // These are the labels that the discriminator gets.
    std::vector<float> natural(slice.count, 1);
    std::vector<float> novelty(slice.count * nodes);
    for (std::int64_t r = 0; r < slice.count; ++r) {
      const std::span<float> row = std::span(values).subspan(r * nodes, nodes);
      if (Random random = slice.random(Purpose::altered_labels, r);
          random.uniform() < gan_.altered_share) {
        natural[r] = random.uniform() < kJudgedShare ? 1 : 0;
        std::ranges::copy(gan_.rare_labels.alter(row, random), &novelty[r * nodes]);
      }
      // A row lacks the labels that a random real one lacks. Otherwise a missing label would tell
      // the discriminator that a picture is real.
      const auto like = labels.row(static_cast<std::int64_t>(
          slice.random(Purpose::hidden_labels, r).bits() % labels.rows()));
      for (std::size_t n = 0; n < nodes; ++n)
        told[r * nodes + n] = std::isnan(like[n]) ? NAN : row[n];
    }
    TermInputs inputs = {
        generator_input(labels.schema, values, options(),
                        [&](std::int64_t r) { return slice.random(Purpose::image_noise, r); }),
        targets_of(values, natural, novelty), to_tensor(natural, {slice.count, 1}, at::kCPU)};
    put_input(inputs, kGeneratedCondition, label_features(labels.schema, told));
    put_input(inputs, kGeneratedDraws, draws(slice, Purpose::generated_augmentation));
    return inputs;
  }

  const ModulatedGan& gan_;
  const Network& discriminator_;
  bool is_resident_;
};

void declare_modulated_options(const OptionSection& section, GanOptions& options) {
  auto& own = options.own<ModulatedOptions>();
  section.add(own.blocks,
              {.flag = "blocks",
               .key = "blocks",
               .bounds = {0, 16},
               .help = "Residual blocks at each size, which make both networks deeper and slower. "
                       "On GPUs the default is 1, with a --width of 64 and a --batch-size of 64",
               .on_resume = OnResume::fixed,
               .common = true});
  section.add(own.most_augmentation,
              {.flag = "augment",
               .key = "most_augmentation",
               .bounds = {0, 0.95},
               .help = "The highest probability of each augmentation, which is raised only as far "
                       "as the discriminator needs restraining; 0 for none"});
}

}  // namespace

ModulatedGan::ModulatedGan(const ImageData& data, const GanOptions& options, std::uint64_t seed,
                           at::Device device)
    : ImageObjective(data, options, seed, device),
      rare_labels(data.labels.schema,
                  data.controller.generate(20'000,
                                           [&](std::int64_t r) {
                                             return Random(seed, Purpose::generated_labels, 0, r);
                                           })),
      altered_share(rare_labels.exist() ? options.altered_share : 0),
      augmentations(safe_augmentations(data.labels, data.images)) {
  scalar_names.insert(scalar_names.end(), {"augmentation", "penalty_factor", ""});
  private_scalar_names.resize(scalar_names.size());
  steering = at::zeros({kPassesSoFar + 1}, groups.front().weights.options());
}

std::unique_ptr<Replica> ModulatedGan::make_replica(const ReplicaState& state) const {
  return std::make_unique<ModulatedReplica>(*this, state);
}

double ModulatedGan::rate_factor(std::int64_t step, std::int64_t steps) const {
  const double left = static_cast<double>(steps - step + 1) / static_cast<double>(steps);
  return ImageObjective::rate_factor(step, steps) * std::min(2 * left, 1.0);
}

double ModulatedGan::penalty_weight(std::int64_t step) const {
  constexpr int kEvery = 4;
  if (step % kEvery != 0) return 0;
  // Spread over more pixels, the same function has a smaller squared gradient.
  return kEvery * options.penalty_weight * options.image_size * options.height() / (32 * 32);
}

ImageRecipe modulated_gan_recipe() {
  GanOptions defaults;
  defaults.width = 16;
  defaults.generator_rate = 1.5e-3;
  defaults.discriminator_rate = 1.5e-3;
  defaults.penalty_weight = 0.02;
  defaults.labeler_weight = 0.3;
  defaults.anti_labeler_weight = 0;
  defaults.altered_share = 0.15;
  defaults.average_decay = 0.999;
  return {.name = "modulated",
          .title = model_title(ImageModel::modulated),
          .defaults = defaults,
          .own_options = {declare_image_penalty, declare_altered_share, declare_modulated_options},
          .make_networks =
              [](const GanOptions& options, int label_features) {
                return std::vector<NamedNetwork>{
                    {"generator", modulated_generator(options, label_features)},
                    {"discriminator", conditional_discriminator(options, label_features)}};
              },
          .make_objective = construct_objective<ModulatedGan>,
          .batch_size = 16,
          .steps = 80'000,
          .demo_steps = 8000,
          .floats_per_width = 16,
          .log_every = 500,
          .checkpoint_every = 5000,
          .draws_rectangles = true,
          .fewest_rows_for_tower = 4,
          .use_gpu_defaults =
              [](GanOptions& options, std::int64_t& batch_size) {
                options.width = 64;
                options.own<ModulatedOptions>().blocks = 1;
                options.generator_rate = options.discriminator_rate = 4e-4;
                batch_size = 64;
              }};
}

}  // namespace causalgan
