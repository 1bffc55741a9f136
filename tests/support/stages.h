#pragma once

#include <memory>
#include <string>

#include "causalgan/data/batch_plan.h"
#include "causalgan/data/images/packed_images.h"
#include "causalgan/data/tables/labels.h"
#include "causalgan/image/gan/causal_gan.h"
#include "causalgan/scm/mechanisms/objective.h"
#include "causalgan/scm/mechanisms/scm.h"
#include "support/files.h"

// Small inputs for both stages.
namespace causalgan {

Labels labels_from(const std::string& dot, const std::string& csv);

/// The first rows of the demo: nine binary labels on big_causal_graph.
Labels nine_labels(std::int64_t rows);

/// Every kind of node, as a root, a parent and a child.
Labels mixed_labels(std::int64_t rows);

/// Labels whose continuous nodes have the traits that their columns show.
Labels labels_with_traits(const std::string& graph, const std::string& csv);

/// Every trait, each in a child and in a parent: zeros, counts with heaping, a ceiling, two exact
/// values, and outliers.
Labels awkward_labels(std::int64_t rows);

/// Trains with the default options, and returns the mechanisms.
Scm trained_scm(const Labels& labels, std::int64_t steps, const ScmOptions& options);
/// An exact fit without replicates.
Scm fitted_scm(const Labels& labels);
/// The paper's controller with fewer layers, and one phase in a step.
ScmOptions small_wgan(ScmStep step = ScmStep::automatic);

/// What one tower feeds the networks in a phase of an image model, in doubles.
struct ImageInputs {
  ImageInputs(const ImageObjective& objective, const BatchPlan& plan, std::int64_t step,
              std::size_t phase = 0);

  at::Tensor real_pixels;
  at::Tensor real_labels;  ///< 0 or 1, if all nodes are binary
  at::Tensor generator_input;
  at::Tensor generated_labels;
};

/// Labels, an untrained SCM, and an image of noise for each row.
struct TinyImageData {
  explicit TinyImageData(Labels labels, int size = 16, int channels = 3);

  ImageData data(bool flip = true) const { return {labels, *images, scm, flip}; }

  /// Takes that model's defaults, but keeps the sizes.
  void use(ImageModel model, bool paper);

  Scratch cache;
  Labels labels;
  Scm scm;
  GanOptions options;
  std::unique_ptr<PackedImages> images;
};

}  // namespace causalgan
