#include "causalgan/image/editor/objective.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/editor/networks.h"
#include "causalgan/image/gan/modulated/roughness.h"
#include "causalgan/image/gan/modulated/safe_augmentations.h"

namespace causalgan {
namespace {

// The weights of the losses that the class's comment lists.
constexpr double kReadingWeight = 4;
constexpr double kUneditedShare = 1.0 / 3;
constexpr double kUnusualRealismWeight = 0.1;
constexpr double kNewLevelWeight = 0.15;
constexpr double kOtherLabelWeight = 0.3;
constexpr double kContinuousWeight = 2;
constexpr double kRoughnessWeight = 0.5;
constexpr double kReturnWeight = 20;

/// Takes a gradient back through a clamp to [-1, 1]. A value that lies outside still gets a
/// gradient that would bring it back in.
at::Tensor through_clamp(const at::Tensor& gradient, const at::Tensor& excess) {
  return gradient * (gradient * excess).sign_().add_(1).clamp_max_(1);
}

class EditorReplica final : public Replica {
  using enum EditorObjective::Group;
  using enum EditorObjective::Scalar;
  using enum EditorObjective::OwnInput;

 public:
  EditorReplica(const EditorObjective& objective, ReplicaState state)
      : objective_(objective),
        schema_(objective.data.labels.schema),
        offsets_(feature_offsets(schema_)),
        state_(std::move(state)) {
    std::vector<float> continuous;
    for (const Variable& node : schema_)
      continuous.insert(continuous.end(), node.features(), node.is_discrete() ? 0 : 1);
    is_continuous_ = to_tensor(continuous, {1, -1}, state_.adaptive_state.device()) > 0;
  }

  bool is_staged() const override { return true; }

  Inputs load(const Batch& batch) const override {
    Slice slice = batch.real;
    const Labels& labels = objective_.data.labels;
    std::vector<std::int64_t> rows;
    std::vector<std::int64_t> examples;
    std::vector<float> after;
    std::vector<float> usual;
    for (std::int64_t r = 0; r < slice.count; ++r) {
      const EditTargets::Target target =
          objective_.targets.draw(slice.random(Purpose::edit_targets, r));
      rows.push_back(target.row);
      examples.push_back(target.example.value_or(target.row));
      after.insert(after.end(), target.labels.begin(), target.labels.end());
      usual.push_back(target.example ? 1 : 0);
    }
    const auto load_rows = [&](std::span<const std::int64_t> chosen) {
      slice.rows = chosen;
      return load_real_inputs(objective_.data, objective_.label_loss, slice,
                              state_.resident.defined());
    };
    const std::vector<float> before = labels.gather(rows);
    const at::Tensor changed = changed_features(schema_, before, after);
    const Framing& framing = objective_.data.images.framing();
    TermInputs inputs = load_rows(rows);
    put_input(inputs, kExamples, load_rows(examples)[kImages]);
    put_input(inputs, kExampleFeatures, label_features(schema_, labels.gather(examples)) * changed);
    put_input(inputs, kNewFeatures, label_features(schema_, after) * changed);
    put_input(inputs, kMoves, label_features(schema_, after) - label_features(schema_, before));
    put_input(inputs, kNewTargets, objective_.label_loss.targets(after));
    put_input(inputs, kChanged, changed);
    put_input(inputs, kForward, edit_condition(schema_, before, after));
    put_input(inputs, kBack, edit_condition(schema_, after, before));
    put_input(inputs, kUsual, to_tensor(usual, {slice.count, 1}, at::kCPU));
    put_input(inputs, kAugmentation,
              augmentation_settings(
                  draw_augmentations(slice, Purpose::real_augmentation,
                                     {framing.size, framing.height()}, objective_.augmentations),
                  at::full({}, objective_.augmentation_probability, at::kFloat)));
    return {inputs, {}};
  }

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    constexpr double kPixelCorner = 0.01;
    constexpr double kRoughnessCorner = 0.05;
    const WithoutAutograd plainly;
    const Network& editor = objective_.editor;
    const at::Tensor original = real_images(objective_.data, inputs, state_.resident);
    discriminate_example(slice, inputs, sums);
    const at::Tensor readings = discriminate_original(slice, inputs, original, sums);

    const Pass there = editor.forward(state_.weights[kEditor], original, inputs[kForward]);
    const at::Tensor edited = finish_edit(original, there.output);
    const at::Tensor clamped = there.output.clamp(-1, 1);
    const at::Tensor change = clamped - original;
    const double per_value = slice.weight / static_cast<double>(original[0].numel());
    sums.scalars[kEditSize].add_(change.abs().sum(), per_value);

    const double weight = objective_.options.size_weight * per_value;
    const at::Tensor by_edited =
        discriminate_edit(slice, inputs, edited, readings, sums)
            .add(soft_sign(change, kPixelCorner), weight)
            .add_(roughness_gradient(change, kRoughnessCorner), kRoughnessWeight * per_value);
    const Pass back = editor.forward(state_.weights[kEditor], edited, inputs[kBack]);
    const at::Tensor miss = back.output.clamp(-1, 1) - original;
    sums.scalars[kReturnError].add_(miss.abs().sum(), per_value);
    editor.backward(back, soft_sign(miss, kPixelCorner).mul_(kReturnWeight * per_value),
                    {sums.gradients[kEditor]});
    sums.add_last([&editor, there, gradient = through_clamp(by_edited, there.output - clamped),
                   sum = sums.gradients[kEditor]] { editor.backward(there, gradient, {sum}); });
  }

  void adapt(std::size_t /*phase*/, const at::Tensor& scalars) override {
    constexpr double kRate = 0.005;
    state_.adaptive_state.lerp_(scalars.slice(0, kFirstMoment), kRate);
  }

 private:
  /// What readings say on the scale of the targets: probabilities, and continuous values.
  at::Tensor expected(const at::Tensor& readings) const {
    at::Tensor values = readings.where(is_continuous_, readings.sigmoid());
    for (std::size_t n = 0; n < schema_.size(); ++n) {
      if (schema_[n].kind != NodeKind::categorical) continue;
      values.slice(1, offsets_[n], offsets_[n + 1])
          .copy_(readings.slice(1, offsets_[n], offsets_[n + 1]).softmax(1));
    }
    return values;
  }

  /// The label loss's gradient by the readings, given `expected` minus the goals. The loss is a
  /// cross-entropy for a discrete node, and the absolute error for a continuous one.
  at::Tensor by_readings(const at::Tensor& errors) const {
    constexpr double kLabelCorner = 0.1;
    return soft_sign(errors, kLabelCorner)
        .where(is_continuous_, errors.hardshrink(kNegligibleGradient));
  }

  Pass discriminate(const at::Tensor& images, const TermInputs& inputs,
                    std::size_t features) const {
    return objective_.discriminator.forward(
        state_.weights[kDiscriminator], augment(images, inputs[kAugmentation]), inputs[features]);
  }

  /// Adds the discriminator's gradient on the real images that have the new labels.
  void discriminate_example(const Slice& slice, const TermInputs& inputs, const Sums& sums) const {
    const Network& discriminator = objective_.discriminator;
    const Pass pass = discriminate(
        real_images(objective_.data, {inputs[kExamples], inputs[kMirrored]}, state_.resident),
        inputs, kExampleFeatures);
    const at::Tensor logits = pass.output.slice(1, 0, 1);
    const at::Tensor shown = inputs[kUsual] * slice.weight;
    sums.scalars[kDiscriminatorLoss].add_((at::softplus(-logits) * shown).sum());

    const at::Tensor by_logits = -(-logits).sigmoid() * shown;
    const at::Tensor unread = at::zeros_like(pass.output.slice(1, 1), by_logits.options());
    const at::Tensor& gradient = sums.gradients[kDiscriminator];
    const double penalty = objective_.penalty_weight(slice.step);
    if (penalty == 0) {
      discriminator.backward(pass, at::cat({by_logits, unread}, 1), {gradient});
      return;
    }
    std::vector<at::Tensor> trail;
    const at::Tensor slope = discriminator.backward(
        pass, at::cat({logits.new_ones(logits.sizes()), unread}, 1), {{}, /*input=*/true}, &trail);
    discriminator.add_weighted_gradient(pass, trail, by_logits, gradient);
    discriminator.add_penalty_gradient(pass, trail, slope * (2 * penalty * slice.weight), gradient);
  }

  /// Adds the discriminator's gradient on the unedited images, and returns what it reads from them.
  at::Tensor discriminate_original(const Slice& slice, const TermInputs& inputs,
                                   const at::Tensor& original, const Sums& sums) const {
    const Pass pass = discriminate(original, inputs, kNewFeatures);
    const at::Tensor logits = pass.output.slice(1, 0, 1);
    at::Tensor readings = expected(pass.output.slice(1, 1));
    const at::Tensor goals = inputs[kRealTargets].select(1, 0);
    const at::Tensor weights = inputs[kRealTargets].select(1, 1) * slice.weight;
    const at::Tensor shown = inputs[kUsual] * (kUneditedShare * slice.weight);
    sums.scalars[kDiscriminatorLoss].add_((at::softplus(logits) * shown).sum());
    sums.scalars[kReadingError].add_(((readings - goals).abs() * weights).sum());
    sums.scalars.slice(0, kFirstMoment)
        .add_(at::cat({(readings * goals * weights).sum(0), (goals * goals * weights).sum(0)}));
    const at::Tensor by_labels = by_readings(readings - goals) * weights * kReadingWeight;
    objective_.discriminator.backward(pass, at::cat({logits.sigmoid() * shown, by_labels}, 1),
                                      {sums.gradients[kDiscriminator]});
    return readings;
  }

  /// Adds the discriminator's gradient on the edits, and returns the gradient by `edited` of the
  /// editor's losses that come from the discriminator.
  at::Tensor discriminate_edit(const Slice& slice, const TermInputs& inputs,
                               const at::Tensor& edited, const at::Tensor& old_readings,
                               const Sums& sums) const {
    const Network& discriminator = objective_.discriminator;
    const Pass pass = discriminate(edited, inputs, kNewFeatures);
    const at::Tensor logits = pass.output.slice(1, 0, 1);
    const std::vector<at::Tensor> moments = state_.adaptive_state.chunk(2);
    const at::Tensor slopes = (moments[0] / (moments[1] + 1e-9)).clamp_(0, 1);
    const at::Tensor goals =
        (old_readings + slopes * inputs[kMoves])
            .where(is_continuous_,
                   old_readings.lerp(inputs[kNewTargets].select(1, 0), inputs[kChanged]));
    const at::Tensor is_known = inputs[kNewTargets].select(1, 1) > 0;
    const at::Tensor errors = (expected(pass.output.slice(1, 1)) - goals) * is_known;
    const at::Tensor shown = inputs[kUsual] * ((1 - kUneditedShare) * slice.weight);
    sums.scalars[kEditorLoss].add_(at::softplus(-logits).sum(), slice.weight);
    sums.scalars[kDiscriminatorLoss].add_((at::softplus(logits) * shown).sum());
    sums.scalars[kEditError].add_(errors.abs().sum(), slice.weight);

    discriminator.backward(pass, at::cat({logits.sigmoid() * shown, at::zeros_like(goals)}, 1),
                           {sums.gradients[kDiscriminator]});
    const at::Tensor realism_weights =
        kUnusualRealismWeight + (1 - kUnusualRealismWeight) * inputs[kUsual];
    const at::Tensor of_levels =
        (kOtherLabelWeight * inputs[kUsual])
            .where(inputs[kChanged] == 0,
                   kNewLevelWeight + (1 - kNewLevelWeight) * (1 - inputs[kUsual]));
    const at::Tensor label_weights = (kContinuousWeight * inputs[kUsual].maximum(inputs[kChanged]))
                                         .where(is_continuous_, of_levels);
    const at::Tensor by_output =
        at::cat({-(-logits).sigmoid() * realism_weights, by_readings(errors) * label_weights}, 1);
    return augment_backward(
        discriminator.backward(pass, by_output * slice.weight, {{}, /*input=*/true}),
        inputs[kAugmentation]);
  }

  const EditorObjective& objective_;
  const Schema& schema_;
  std::vector<int> offsets_;
  ReplicaState state_;
  at::Tensor is_continuous_;  // [1, features]
};

/// A cutout could hide the very place that is edited.
Augmentations editor_augmentations(const ImageData& data) {
  Augmentations kinds = safe_augmentations(data.labels, data.images);
  kinds.cutout = false;
  return kinds;
}

double augmentation_for(std::int64_t images) {
  constexpr double kPlenty = 20'000;
  return std::clamp(0.25 * std::log(kPlenty / static_cast<double>(images)), 0.2, 0.8);
}

}  // namespace

EditorObjective::EditorObjective(const ImageData& data, const GanOptions& shape,
                                 const EditorOptions& options, std::uint64_t seed,
                                 at::Device device)
    : data(data),
      options(options),
      editor(editor_network(shape, options, data.scm.model.features())),
      discriminator(editor_discriminator(shape, options, data.scm.model.features())),
      targets(data.scm, data.labels, seed),
      label_loss(data.labels.schema, targets.samples()),
      augmentations(editor_augmentations(data)),
      augmentation_probability(augmentation_for(data.labels.rows())) {
  const AdamOptions adam{options.rate,        /*beta1=*/0.5,
                         /*beta2=*/0.99,      /*epsilon=*/1e-7,
                         /*ema_decay=*/0.998, options.soap};
  groups.emplace_back("editor", editor.layout(), adam,
                      Random(seed, Purpose::initial_weights, 2, kEditor), device);
  AdamOptions faster = adam;
  faster.rate *= 1.5;
  groups.emplace_back("judge", discriminator.layout(), faster,
                      Random(seed, Purpose::initial_weights, 2, kDiscriminator), device);
  phases = {{.groups = {kEditor, kDiscriminator},
             .has_generated_term = false,
             .ends_with_first_group = true}};
  scalar_names = {"editor", "discriminator", "reading", "edited_labels", "edit_size", "return"};
  const int moments = 2 * data.scm.model.features();
  scalar_names.resize(kFirstMoment + moments);
  adaptive_state = at::zeros({moments}, groups.front().weights.options());
}

std::unique_ptr<Replica> EditorObjective::make_replica(const ReplicaState& state) const {
  return std::make_unique<EditorReplica>(*this, state);
}

double EditorObjective::rate_factor(std::int64_t step, std::int64_t steps) const {
  return falling_rate(step, steps);
}

double EditorObjective::penalty_weight(std::int64_t step) const {
  constexpr int kEvery = 4;
  constexpr double kWeight = 0.1;  // For 32 x 32 images.
  const Framing& framing = data.images.framing();
  return step % kEvery == 0 ? kEvery * kWeight * framing.size * framing.height() / (32 * 32) : 0;
}

}  // namespace causalgan
