#pragma once

#include "causalgan/data/dataset.h"
#include "causalgan/data/images/survey.h"
#include "causalgan/run/options/run_options.h"

namespace causalgan {

/// The default options for a preset and a model. Without `images`, they are those of `pretrain`.
RunOptions default_options(Preset preset, ImageModel model, bool images);

// The defaults that depend on the data or the machine. Each fills only what the user left open.

/// Sets each open batch size to that of one device in the paper's code, times `towers`.
void choose_paper_batches(RunOptions& options, int towers);
/// The batch of one device in the paper's code. `model` is empty for an SCM alone.
std::int64_t paper_batch_per_tower(std::optional<ImageModel> model);

/// `units` counts the rows, or a private run's groups. A stage that takes no steps counts as one.
void choose_scm_steps(RunOptions& options, std::int64_t units);

/// Why a run with these options cannot fit regressions exactly, as a phrase, or empty if it can.
std::string why_no_exact_fit(const RunOptions& options);

/// Whether the run may look at all of its images, to choose defaults and to screen them.
bool may_survey(const RunOptions& options, Dataset::Layout layout);

/// Chooses the size, the fit and the channels from a `survey` of all images. If that is empty, it
/// looks at a few of them, as far as privacy allows.
void choose_image_defaults(RunOptions& options, Dataset::Layout layout, ImageSource& images,
                           const Survey& survey);

/// Settles the window, unless it is settled already, and gives it to the `images`.
void choose_shade_scale(RunOptions& options, ImageSource& images, const Survey& survey);

}  // namespace causalgan
