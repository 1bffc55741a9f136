#pragma once

#include "causalgan/engine/nn/network.h"
#include "causalgan/image/editor/edit_targets.h"
#include "causalgan/image/gan/inputs.h"
#include "causalgan/image/gan/modulated/augmentation.h"

namespace causalgan {

/// Trains the editor E against one network, which is a discriminator D and a reader L of the
/// labels.
///
/// EditTargets gives an image x with labels y, its counterfactual labels y', and a real example e
/// that has y'. The edit is x' = E(x, y -> y'), and the edit back is x'' = E(x', y' -> y). D is
/// told only the labels c that change. With the label loss S, the losses are:
///   discriminator  softplus(-D(e, c)) + 2/3 softplus(D(x', c)) + 1/3 softplus(D(x, c))
///                  + 4 S(L(x), y) + w |grad D(e, c)|^2
///   editor  softplus(-D(x', c)) + S(L(x'), goal) + size_weight |x' - x| + 20 |x'' - x|
///           + 0.5 |differences between neighbouring pixels of x' - x|
/// Only every fourth step has the penalty, with four times its weight. The discriminator's S is a
/// mean over the nodes, with balanced levels. The editor's is a sum, in which a continuous node
/// weighs 2, a discrete one that stays 0.3, and one that changes only 0.15, because a reader is
/// easier to fool than D.
///
/// The gradient of |x'' - x| stops at x'. So it teaches the edit back from pairs whose answer is a
/// real image, and never rewards the first edit for hiding what it should remove.
///
/// If the data has no example, D learns nothing from x' and x. The editor's first term then weighs
/// a tenth, a changed discrete node weighs 1, and S leaves out the nodes that stay, as L has never
/// seen them in such company.
///
/// A discrete node that changes has its new level as the goal. One that stays has the reading L(x),
/// so the editor gains nothing by making it plainer. A continuous node's goal is L(x) + b (y' - y),
/// where b is the slope of the readings on the true values. So a label that images hardly show
/// gets an edit that hardly shows.
///
/// It has only a real term. A private run gives it generated images as its data.
class EditorObjective final : public Objective {
 public:
  enum Group : std::size_t { kEditor, kDiscriminator };
  /// The last is followed by two sums for each feature, whose ratio is the slope b.
  enum Scalar : std::size_t {
    kEditorLoss,
    kDiscriminatorLoss,
    kReadingError,
    kEditError,
    kEditSize,
    kReturnError,
    kFirstMoment,
  };
  enum OwnInput : std::size_t {
    kExamples = kFirstOwnRealInput,  ///< The images e, in the form of kImages.
    kExampleFeatures,                ///< Of their labels, and 0 for the nodes that stay.
    kNewFeatures,                    ///< Of y', and 0 for the nodes that stay.
    kMoves,                          ///< The features of y', less those of y.
    kNewTargets,
    kChanged,
    kForward,  ///< The edit_condition from y to y'.
    kBack,
    kUsual,  ///< [rows, 1]: 1 if the discriminator learns from this edit.
    kAugmentation,
  };

  /// What `data` refers to must outlive this.
  EditorObjective(const ImageData& data, const GanOptions& shape, const EditorOptions& options,
                  std::uint64_t seed, at::Device device);

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;
  at::Tensor bulk_data() const override { return all_images(data.images); }
  int variant(std::int64_t step) const override { return penalty_weight(step) > 0 ? 1 : 0; }
  double rate_factor(std::int64_t step, std::int64_t steps) const override;

  double penalty_weight(std::int64_t step) const;

  const ImageData data;
  const EditorOptions options;
  const Network editor;
  const Network discriminator;
  const EditTargets targets;
  const LabelLoss label_loss;
  const Augmentations augmentations;
  /// The fewer images there are, the sooner the discriminator would learn them by heart.
  const double augmentation_probability;
};

}  // namespace causalgan
