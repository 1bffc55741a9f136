#pragma once

#include "causalgan/run/options/run_options.h"
#include "causalgan/run/options/settings.h"

// The defaults that follow the GPUs and the size of the batch.
namespace causalgan {

/// Gives the image model and the editor their sizes and schedules for one GPU. A private image
/// model stays small, because each of its weights gets noise.
void use_gpu_defaults(RunOptions& options, bool is_private = false);

/// Whether the image stage has a model for which `follow_image_batch` has been measured.
bool scales_with_batch(const RunOptions& options);

/// These adapt a new stage, whose defaults were those of `usual`, to its batch. Unless the
/// `settings` name a size, each of the `gpus` gets the usual batch. A batch that is k times the
/// usual one gets 1 / k of the steps. What the settings name stays as it is.
///
/// The image model gets an average over as many pictures. Its first rates stay, as higher ones make
/// it worse. They slow with the root of the steps, so after as many pictures they come close to
/// sqrt(k) times the usual ones. The editor gets sqrt(k) times its rate, but at most twice.
void follow_image_batch(RunOptions& options, const RunOptions& usual, const Settings& settings,
                        int gpus);
void follow_editor_batch(RunOptions& options, const RunOptions& usual, const Settings& settings,
                         int gpus);

}  // namespace causalgan
