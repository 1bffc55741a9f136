#include "causalgan/image/gan/modulated/modulated_gan.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>

#include "causalgan/engine/nn/junction.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/generator.h"
#include "causalgan/image/gan/modulated/ada.h"
#include "causalgan/image/gan/modulated/modulated_networks.h"
#include "causalgan/image/gan/modulated/private_gan.h"
#include "causalgan/image/gan/modulated/roughness.h"
#include "causalgan/image/gan/modulated/row_losses.h"
#include "causalgan/image/gan/modulated/safe_augmentations.h"
#include "causalgan/image/gan/recipe_parts.h"
#include "causalgan/scm/mechanisms/reference_labels.h"

namespace causalgan {
namespace {

/// This share of the altered rows that have no example is treated like the natural ones.
constexpr double kScoredShare = 0.4;
/// The largest root mean square of a guide's pull on a row. A usual one is below 1.
constexpr double kMostPull = 2;

class ModulatedReplica final : public ImageReplica {
  using enum ModulatedGan::Group;
  using enum ModulatedGan::Scalar;
  using enum ModulatedGan::OwnScalar;
  using enum ModulatedGan::AdaptiveState;
  using enum ModulatedGan::OwnRealInput;
  using enum ModulatedGan::OwnGeneratedInput;

 public:
  ModulatedReplica(const ModulatedGan& gan, const ReplicaState& state)
      : ImageReplica(gan, state),
        gan_(gan),
        own_(gan.options.own<ModulatedOptions>()),
        discriminator_(gan.networks[kDiscriminator]),
        is_resident_(state.resident.defined()) {}

  Inputs load(const Batch& batch) const override {
    const WithoutAutograd plainly;
    const Labels& labels = gan_.data.labels;
    TermInputs real = load_real_inputs(gan_.data, gan_.label_loss, batch.real, is_resident_);
    put_input(real, kRealCondition, label_features(labels.schema, labels.gather(batch.real.rows)));
    put_input(real, kRealDraws, draws(batch.real, Purpose::real_augmentation));
    return {real, load_generated(batch.generated)};
  }

  // One pass through the discriminator takes the real rows and then the generated ones. That needs
  // fewer kernels than two would, and reads the weights only once.
  void add_terms(const Batch& batch, const Inputs& inputs, Sums& sums) override {
    const WithoutAutograd plainly;
    const auto& [real, generated] = inputs;
    const std::int64_t reals = batch.real.count;
    const Pass drawn = forward(kGenerator, generated[kGeneratorInput]);
    const at::Tensor probability = adaptive_state()[kProbability];
    const at::Tensor settings = augmentation_settings(
        at::cat({real[kRealDraws], generated[kGeneratedDraws]}),
        probability * at::cat({probability.new_ones({reals, 1}), generated[kNatural]}));
    const Pass scored =
        forward(kDiscriminator, augment(at::cat({images_of(real), drawn.output}), settings),
                at::cat({real[kRealCondition], generated[kGeneratedCondition]}));

    const double penalty = gan_.penalty_weight(batch.generated.step);
    const auto [by_real, of_real] =
        real_gradients(batch.real, real, scored.output.slice(0, 0, reals), penalty > 0, sums);
    const auto [by_generated, shown, of_discriminator, of_generator] =
        generated_gradients(batch.generated, generated, scored.output.slice(0, reals), sums);
    std::vector<at::Tensor> trail;
    const at::Tensor slope = discriminator_.backward(scored, at::cat({by_real, by_generated}),
                                                     {{}, /*input=*/true}, &trail);
    const at::Tensor& gradient = sums.gradients[kDiscriminator];
    discriminator_.add_weighted_gradient(scored, trail, at::cat({of_real, of_discriminator}),
                                         gradient);
    if (penalty > 0) {
      const at::Tensor weights = at::cat({shown.new_full({reals, 1}, batch.real.weight), shown}) *
                                 (adaptive_state()[kLogPenaltyFactor].exp() * (2 * penalty));
      discriminator_.add_penalty_gradient(scored, trail, scale_rows(slope, weights), gradient);
    }

    const at::Tensor by_drawn =
        augment_backward(scale_rows(slope.slice(0, reals), of_generator), settings.slice(0, reals));
    add_guidance(batch.generated, generated, drawn.output, by_drawn);
    sums.add_last([this, drawn, by_drawn, sum = sums.gradients[kGenerator]] {
      backward(kGenerator, drawn, by_drawn, {sum});
    });
  }

  void adapt(std::size_t /*phase*/, const at::Tensor& scalars) override {
    update_ada(adaptive_state(), scalars, own_.most_augmentation);
  }

 private:
  /// Adds the real rows' losses to the scalars. Returns a gradient by the discriminator's `output`,
  /// and the factor by which each row of it counts. The penalty needs the slope of the logit alone.
  TensorPair real_gradients(const Slice& slice, const TermInputs& inputs, const at::Tensor& output,
                            bool has_penalty, const Sums& sums) const {
    const at::Tensor readings = output.slice(1, 1);
    const at::Tensor by_output = add_real_losses(
        output, gan_.label_loss.by_output(readings, inputs[kRealTargets], slice.weight),
        slice.weight, sums.scalars);
    sums.scalars[kPasses].add_(static_cast<double>(slice.count) /
                               static_cast<double>(gan_.data.labels.rows()));
    const at::Tensor ones = output.new_ones({slice.count, 1});
    if (!has_penalty) return {by_output, ones};
    return {at::cat({ones, at::zeros_like(readings)}, 1), by_output.slice(1, 0, 1)};
  }

  GeneratedGradients generated_gradients(const Slice& slice, const TermInputs& inputs,
                                         const at::Tensor& output, const Sums& sums) const {
    const at::Tensor readings = output.slice(1, 1) - inputs[kMargins];
    return add_generated_losses(output,
                                gan_.label_loss.by_output(readings, inputs[kGeneratedTargets], 1),
                                {inputs[kNatural], inputs[kGuided], slice.weight,
                                 static_cast<float>(slice.weight / natural_share(slice)),
                                 static_cast<float>(options().labeler_weight)},
                                sums.scalars);
  }

  bool alters(const Slice& slice) const { return gan_.altered_every > 0 && slice.step % 2 == 1; }

  /// The place in the slice of its first altered row, which may lie beyond its end.
  std::int64_t first_altered(const Slice& slice) const {
    return alters(slice) ? gan_.altered_every - 1 - slice.first % gan_.altered_every : slice.count;
  }

  /// The share of the whole batch that is not altered.
  double natural_share(const Slice& slice) const {
    const std::int64_t batch = std::llround(1 / slice.weight);
    const std::int64_t altered = alters(slice) ? batch / gan_.altered_every : 0;
    return 1 - static_cast<double>(altered) * slice.weight;
  }

  /// The share of its full weight that the altered rows' label loss has at this step.
  float warmth(const Slice& slice) const {
    const auto step = static_cast<double>(slice.step);
    const double steps = own_.label_warm_up * slice.weight;
    return step < steps ? static_cast<float>(step / steps) : 1;
  }

  /// Adds to `gradient` the pull of each altered row's image towards its guide.
  void add_guidance(const Slice& slice, const TermInputs& inputs, const at::Tensor& images,
                    const at::Tensor& gradient) const {
    if (first_altered(slice) >= slice.count) return;
    const auto altered = [&](const at::Tensor& rows) {
      return rows.slice(0, first_altered(slice), slice.count, gan_.altered_every);
    };
    const at::Tensor drawn = forward(kGenerator, altered(inputs[kGuideInputs]).flatten(0, 1))
                                 .output.unflatten(0, {-1, 3});
    const at::Tensor guides = drawn.select(1, 0) + drawn.select(1, 2) - drawn.select(1, 1);
    const double weight =
        2 * own_.guide_weight * slice.weight / static_cast<double>(images[0].numel());
    const at::Tensor off_guide = altered(images) - guides.clamp(-1, 1);
    const at::Tensor tint = off_guide - off_guide.mean(1, /*keepdim=*/true);
    const at::Tensor pull =
        off_guide.add(roughness_gradient(off_guide, 1).add_(tint, 2), own_.artefact_weight);
    const at::Tensor excess = (pull.square().mean({1, 2, 3}).sqrt() / kMostPull).clamp_min(1);
    altered(gradient).add_(scale_rows(pull, altered(inputs[kGuided]).flatten() / excess), weight);
  }

  at::Tensor draws(const Slice& slice, Purpose purpose) const {
    return draw_augmentations(slice, purpose, {options().image_size, options().height()},
                              gan_.augmentations);
  }

  /// The label loss's targets, in which an altered row weighs each node by its novelty alone. If a
  /// rare level kept its extra weight, a woman would turn into a man for the sake of her mustache.
  at::Tensor targets_of(std::span<const float> values, std::span<const float> natural,
                        std::span<const float> novelty) const {
    const std::vector<int> offsets = feature_offsets(gan_.data.labels.schema);
    const std::size_t nodes = offsets.size() - 1;
    at::Tensor targets = gan_.label_loss.targets(values);
    for (std::size_t r = 0; r < natural.size(); ++r) {
      float* weights = targets.data_ptr<float>() + (2 * r + 1) * offsets.back();
      for (std::size_t n = 0; n < nodes && natural[r] == 0; ++n)
        std::fill(weights + offsets[n], weights + offsets[n + 1], novelty[r * nodes + n]);
    }
    return targets;
  }

  /// Takes from each row the labels that a random real row lacks. Otherwise a missing label would
  /// tell the discriminator that an image is real.
  std::vector<float> with_gaps(const Slice& slice, std::vector<float> values) const {
    const Labels& labels = gan_.data.labels;
    for (std::int64_t r = 0; r < slice.count; ++r) {
      const std::uint64_t bits = slice.random(Purpose::hidden_labels, r).bits();
      const auto like = labels.row(static_cast<std::int64_t>(bits % labels.rows()));
      for (std::size_t n = 0; n < labels.schema.size(); ++n) {
        if (std::isnan(like[n])) values[r * labels.schema.size() + n] = NAN;
      }
    }
    return values;
  }

  TermInputs load_generated(const Slice& slice) const {
    const Schema& schema = gan_.data.labels.schema;
    const std::size_t nodes = schema.size();
    std::vector<float> values = gan_.data.scm.generate(
        slice.count, [&](std::int64_t r) { return slice.random(Purpose::generated_labels, r); });
    std::array guide_labels = {values, values, values};
    std::vector<float> natural(slice.count, 1);
    std::vector<float> guided(slice.count);
    std::vector<float> novelty(slice.count * nodes);
    for (std::int64_t r = first_altered(slice); r < slice.count; r += gan_.altered_every) {
      Random random = slice.random(Purpose::altered_labels, r);
      const auto [novelties, before, after] =
          gan_.rare_labels.alter(std::span(values).subspan(r * nodes, nodes), random);
      if (before.empty() && random.uniform() < kScoredShare) continue;
      natural[r] = 0;
      std::ranges::transform(novelties, &novelty[r * nodes],
                             std::bind_front(std::multiplies(), warmth(slice)));
      guided[r] = before.empty() ? 0 : std::ranges::max(novelties);
      std::ranges::copy(before, &guide_labels[1][r * nodes]);
      std::ranges::copy(after, &guide_labels[2][r * nodes]);
    }
    const at::Tensor input = generator_input(schema, values, options(), [&](std::int64_t r) {
      return slice.random(Purpose::image_noise, r);
    });
    const auto guide_input = [&](int i) {
      return at::cat(
          {input.slice(1, 0, options().noise_size), label_features(schema, guide_labels[i])}, 1);
    };
    TermInputs inputs = {input, targets_of(values, natural, novelty),
                         to_tensor(natural, {slice.count, 1}, at::kCPU)};
    put_input(inputs, kGeneratedCondition, label_features(schema, with_gaps(slice, values)));
    put_input(inputs, kGeneratedDraws, draws(slice, Purpose::generated_augmentation));
    put_input(inputs, kGuideInputs, at::stack({guide_input(0), guide_input(1), guide_input(2)}, 1));
    put_input(inputs, kGuided, to_tensor(guided, {slice.count, 1}, at::kCPU));
    const at::Tensor moves =
        (input - inputs[kGuideInputs].select(1, 0)).slice(1, options().noise_size);
    put_input(inputs, kMargins, moves.sign() * inputs[kGuided] * own_.reading_margin);
    return inputs;
  }

  const ModulatedGan& gan_;
  ModulatedOptions own_;
  const Network& discriminator_;
  bool is_resident_;
};

void declare_modulated_options(const OptionSection& section, GanOptions& options) {
  auto& own = options.own<ModulatedOptions>();
  const Condition is_plain{options.discriminator_updates == 0, "runs without privacy"};
  section.add(own.blocks,
              {.flag = "blocks",
               .key = "blocks",
               .bounds = {0, 16},
               .help = "Residual blocks at each size, which make both networks deeper and slower. "
                       "On GPUs the default is 1, with a --width of 64 and a batch of 64 for each",
               .on_resume = OnResume::fixed,
               .common = true});
  section.add(own.thins_large_images, {.key = "thins_large_images", .on_resume = OnResume::fixed});
  section.add(own.slowing_steps, {.key = "slowing_steps", .bounds = {0, 1e15}});
  section.add(own.label_warm_up, {.key = "label_warm_up", .bounds = {0, 1e15}});
  section.add(own.artefact_weight, {.key = "artefact_weight", .bounds = {0, 1e6}});
  section.add(own.reading_margin, {.key = "reading_margin", .bounds = {0, 1e6}});
  section.add(own.guide_weight,
              {.flag = "guide-weight",
               .key = "guide_weight",
               .bounds = {0, 1e12},
               .help = "How strongly a label is made to look the same in combinations that the "
                       "data lacks as in those that it has",
               .only_for = {is_plain}});
  section.add(own.most_augmentation,
              {.flag = "augment",
               .key = "most_augmentation",
               .bounds = {0, 0.95},
               .help = "The highest probability of each augmentation, which is raised only as far "
                       "as the discriminator needs restraining; 0 for none",
               .only_for = {is_plain}});
}

}  // namespace

ModulatedGan::ModulatedGan(const ImageData& data, const GanOptions& options, std::uint64_t seed,
                           at::Device device)
    : ImageObjective(data, options, seed, device),
      rare_labels(data.labels.schema, reference_labels(data.scm, 20'000, seed)),
      altered_every(rare_labels.exist() && options.altered_share > 1e-9
                        ? std::max(std::llround(0.5 / options.altered_share), 2LL)
                        : 0),
      augmentations(safe_augmentations(data.labels, data.images)) {
  scalar_names.insert(scalar_names.end(), {"augmentation", "penalty_factor", ""});
  private_scalar_names.resize(scalar_names.size());
  phases.front().ends_with_first_group = true;
  adaptive_state = at::zeros({kPassesSoFar + 1}, groups.front().weights.options());
}

std::unique_ptr<Replica> ModulatedGan::make_replica(const ReplicaState& state) const {
  return std::make_unique<ModulatedReplica>(*this, state);
}

double ModulatedGan::rate_factor(std::int64_t step, std::int64_t steps) const {
  const double slowing_steps = options.own<ModulatedOptions>().slowing_steps;
  const double age = slowing_steps > 0 ? static_cast<double>(step) / slowing_steps : 0;
  return ImageObjective::rate_factor(step, steps) * falling_rate(step, steps) / std::sqrt(1 + age);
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
  defaults.own<ModulatedOptions>() = {.slowing_steps = 4000,
                                      .guide_weight = 15,
                                      .artefact_weight = 4,
                                      .reading_margin = 6,
                                      .label_warm_up = 80'000,
                                      .thins_large_images = true};
  defaults.soap = true;
  defaults.generator_rate = 2e-3;
  defaults.discriminator_rate = 2e-3;
  defaults.penalty_weight = 0.02;
  defaults.labeler_weight = 1;
  defaults.anti_labeler_weight = 0;
  defaults.altered_share = 0.125;
  defaults.ema_decay = 0.999;
  return {.name = "modulated",
          .title = "modulated CausalGAN",
          .defaults = defaults,
          .own_options = {declare_image_penalty, declare_altered_share, declare_modulated_options},
          .make_networks =
              [](const GanOptions& options, int label_features) {
                return std::vector<NamedNetwork>{
                    {"generator", modulated_generator(options, label_features)},
                    {"discriminator", conditional_discriminator(options, label_features)}};
              },
          .make_objective =
              [](const ImageData& data, const GanOptions& options, std::uint64_t seed,
                 at::Device device) {
                return options.discriminator_updates > 0
                           ? construct_objective<PrivateModulatedGan>(data, options, seed, device)
                           : construct_objective<ModulatedGan>(data, options, seed, device);
              },
          .batch_size = 16,
          .steps = 80'000,
          .demo_steps = 5000,
          .why_not_private = "",
          .use_private_defaults =
              [](GanOptions& options) {
                options.altered_share = 0;
                options.discriminator_width = options.width / 2;
                options.soap = false;
                options.generator_rate /= 2;
                options.discriminator_rate *= 0.375;
              },
          .floats_per_width = 20,
          .log_every = 500,
          .checkpoint_every = 2500,
          .draws_rectangles = true,
          .fewest_rows_for_tower = 4,
          .use_gpu_defaults =
              [](GanOptions& options, std::int64_t& batch_size) {
                options.width = 64;
                options.own<ModulatedOptions>().blocks = 1;
                options.own<ModulatedOptions>().slowing_steps = 30'000;
                options.generator_rate = options.discriminator_rate = 8e-4;
                options.ema_decay = 0.99975;
                batch_size = 64;
              }};
}

}  // namespace causalgan
