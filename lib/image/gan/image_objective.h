#pragma once

#include "causalgan/engine/nn/network.h"
#include "causalgan/engine/towers/clipped_sums.h"
#include "causalgan/image/gan/inputs.h"

namespace causalgan {

/// How many rows a tower on the CPU takes at a time, if the networks are updated in turns.
inline constexpr std::int64_t kRowsInCache = 32;

struct ImageRecipe;

/// What the image models have in common: their data, their networks and how those are updated.
class ImageObjective : public Objective {
 public:
  /// A network and its parameters. These are the places of the paper's four networks; a model with
  /// others finds them with `group_named`.
  enum Group : std::size_t { kGenerator, kDiscriminator, kLabeler, kAntiLabeler };
  /// The losses that the paper's models log. The last is there only with an anti-labeler.
  enum Scalar : std::size_t {
    kGeneratorLoss,
    kDiscriminatorLoss,
    kLabelerLoss,
    kGeneratedLabelLoss,
    kAntiLabelerLoss,
  };

  at::Tensor bulk_data() const override { return all_images(data.images); }
  std::int64_t real_batch(std::int64_t step, std::size_t phase) const override;
  double rate_factor(std::int64_t step, std::int64_t steps) const override;

  double anti_labeler_weight(std::int64_t step) const;
  bool has_anti_labeler() const { return has_network("anti_labeler"); }

  bool has_network(const std::string& name) const;
  /// The network that has this name in the model's recipe.
  Group group_named(const std::string& name) const;

  /// Whether the *discriminators*, which are the discriminator and the labeler, have phases of
  /// their own.
  bool alternates() const { return options.discriminator_updates > 0; }
  bool is_discriminators_phase(std::size_t phase) const {
    return std::cmp_less(phase, options.discriminator_updates);
  }

  const ImageData data;
  const GanOptions options;
  const LabelLoss label_loss;
  const std::vector<Network> networks;  ///< by Group

 protected:
  /// It has one phase, which updates every network, unless it alternates. What `data` refers to
  /// must outlive this.
  ImageObjective(const ImageData& data, const GanOptions& options, std::uint64_t seed,
                 at::Device device);
};

/// The model's networks, by ImageObjective::Group.
std::vector<Network> make_image_networks(const GanOptions& options, int label_features);

/// The passes that all image models make.
class ImageReplica : public Replica {
 public:
  bool is_staged() const override { return true; }
  std::int64_t most_rows(bool clips) const override;

  /// Loads the inputs that RealInput and GeneratedInput name, up to kAntiLabelerWeight.
  Inputs load(const Batch& batch) const override;

 protected:
  using Group = ImageObjective::Group;

  ImageReplica(const ImageObjective& objective, ReplicaState state)
      : objective_(objective), state_(std::move(state)) {}

  const GanOptions& options() const { return objective_.options; }
  const at::Tensor& adaptive_state() const { return state_.adaptive_state; }
  at::Tensor images_of(const TermInputs& real) const {
    return real_images(objective_.data, real, state_.resident);
  }

  Pass forward(Group group, const at::Tensor& input, const at::Tensor& side = {}) const {
    return objective_.networks[group].forward(state_.weights[group], input, side);
  }
  at::Tensor backward(Group group, const Pass& pass, const at::Tensor& gradient,
                      const Wanted& wanted) const {
    return objective_.networks[group].backward(pass, gradient, wanted);
  }

  /// Runs a labeler both ways, and adds its loss to `loss_sum`.
  at::Tensor read_labels(Group labeler, const at::Tensor& images, const at::Tensor& targets,
                         float weight, const at::Tensor& loss_sum, const Wanted& wanted) const;

  void add_row_gradients(Group group, const Pass& pass, const at::Tensor& gradient,
                         const at::Tensor& sums, RowGradients& rows) const {
    objective_.networks[group].add_row_gradients(pass, gradient, sums, rows);
  }
  /// Hands `rows` the labeler's gradients on real rows, and returns each row's loss.
  at::Tensor add_labeler_rows(const at::Tensor& images, const at::Tensor& targets,
                              const ClippedSums& sums, RowGradients& rows) const;
  /// Adds a discriminator's gradient on generated rows, given each row's own. Where real rows are
  /// clipped, so are these: unclipped, they would outweigh the real ones.
  void learn_from_fakes(Group discriminator, const Pass& pass, const at::Tensor& gradient,
                        const Slice& slice, const at::Tensor& sums) const;

  /// CausalGAN's real term: softplus(-D(x)) for the discriminator, and the labeler's loss.
  void discriminate_reals(const Slice& slice, const TermInputs& inputs, Sums& sums) const;

 private:
  const ImageObjective& objective_;
  ReplicaState state_;
};

}  // namespace causalgan
