#include "causalgan/run/options/resolve.h"

#include "causalgan/engine/backend/gpu.h"
#include "causalgan/image/gan/model_table.h"
#include "causalgan/run/options/defaults.h"
#include "causalgan/run/options/hardware_defaults.h"
#include "causalgan/run/options/network_options.h"
#include "causalgan/run/options/private_defaults.h"
#include "causalgan/run/options/training_options.h"

namespace causalgan {
namespace {

OptionList options_of(TrainingRequest& request) {
  return declare_training_options(request.options, request.invocation);
}

bool names_gpus(const std::string& devices) {
  return devices == "auto" ? gpu::count() > 0 : devices.starts_with("cuda");
}

/// The model that the settings name, or else the default that suits them.
ImageModel choose_model(const Settings& settings, const RunOptions& given, const RunOptions& run) {
  if (is_given(settings, "model")) return given.gan.model;
  // From random weights, the modulated model learns less under noise than the plain one.
  const bool lacks_start = run.privacy.is_on() && !run.privacy.plans_noise();
  return !given.images || run.preset == Preset::paper || lacks_start ? ImageModel::dcgan
                                                                     : ImageModel::modulated;
}

RunOptions starting_options(const Settings& settings, const RunOptions& given,
                            std::optional<RunOptions> saved, bool has_gpu) {
  const RunOptions& run = saved ? *saved : given;
  RunOptions defaults =
      default_options(run.preset, choose_model(settings, given, run), given.images);
  if (has_gpu) use_gpu_defaults(defaults, run.privacy.is_on());
  if (given.scm.loss == ScmLoss::wgan_gp) {
    defaults.scm = paper_wgan_options();
    defaults.scm_stage.batch_size = 0;
  }
  if (run.privacy.is_on()) use_private_defaults(defaults);
  const bool declines_start =
      is_given(settings, "dp-statistics-share") && given.gan.statistics_share == 0;
  if (run.privacy.plans_noise() && given.images && !declines_start) use_start_defaults(defaults);
  if (!saved) return defaults;
  if (!saved->images) {  // A stage that the run lacks starts from its own defaults.
    saved->gan = defaults.gan;
    saved->image_stage = defaults.image_stage;
  }
  if (!saved->has_editor) {
    saved->editor = defaults.editor;
    saved->editor_stage = defaults.editor_stage;
  }
  saved->images = given.images;
  return *std::move(saved);
}

/// Adds the defaults of those flags that apply to `options`, unless they are there already.
void add_defaults(RunOptions options, std::map<std::string, std::string>& defaults) {
  TrainingRequest request{std::move(options), {}};
  std::map<std::string, std::string> found;
  for (const Option& option : options_of(request)) {
    if (!std::ranges::all_of(option.only_for, &Condition::holds) || !option.is_offered ||
        (option.group == kPaperScmGroup && !request.options.scm.paper_wgan) ||
        (option.stage == kImageStage && !request.options.images) ||
        (option.stage == kEditorStage && found.contains(option.flag)))
      continue;
    std::string& text = found[option.flag];
    text += (text.empty() ? "" : " for the controller and ") + shown_default(option) +
            (text.empty() ? "" : " for images");
  }
  defaults.merge(found);
}

}  // namespace

TrainingRequest read_request(const Settings& settings, bool images) {
  TrainingRequest request;
  request.options.images = images;
  apply_settings(options_of(request), settings);
  return request;
}

TrainingRequest resolve_request(const Settings& settings, bool images,
                                const std::optional<RunOptions>& resumed, int gpus) {
  const TrainingRequest given = read_request(settings, images);
  const RunOptions usual = starting_options(settings, given.options, resumed,
                                            images && names_gpus(given.invocation.devices));
  TrainingRequest request{usual, {}};
  apply_settings(options_of(request), settings);
  if (images && !(resumed && resumed->images))
    follow_image_batch(request.options, usual, settings, gpus);
  if (images && !(resumed && resumed->has_editor))
    follow_editor_batch(request.options, usual, settings, gpus);
  if (images && !request.options.privacy.is_on() && !is_given(settings, "precision") &&
      names_gpus(given.invocation.devices))
    request.invocation.precision = Precision::tf32;
  if (is_given(settings, "group-by") && request.options.group_by == kNoGroups) {
    request.options.group_by.clear();
    request.invocation.rows_are_independent = true;
  }
  if (is_given(settings, "editor-steps")) request.options.has_editor = true;
  // Whoever counts the SCM's steps wants them all taken.
  const bool counted = images ? is_given(settings, "controller-steps")
                              : is_given(settings, "steps") || is_given(settings, "epochs");
  if (counted && !is_given(settings, "stop-tvd")) request.options.scm.stop_tvd = 0;
  // A resumed run has both of these settled, so a new value for one reopens the other.
  ScmOptions& scm = request.options.scm;
  if (is_given(settings, "refit") != is_given(settings, "replicates") && resumed) {
    if (scm.replicates > 0 && is_given(settings, "replicates")) scm.fits_exactly.reset();
    if (is_given(settings, "refit") && scm.fits_exactly != resumed->scm.fits_exactly)
      scm.replicates.reset();
  }
  // A saved regression fit is not a demand, so it gives way to flags that rule a regression fit
  // out.
  if (resumed && !why_no_exact_fit(request.options).empty() && scm.fits_exactly == true &&
      !is_given(settings, "refit") && !is_given(settings, "replicates")) {
    scm.fits_exactly.reset();
    scm.replicates.reset();
  }
  // An exact fit took no steps, so their number is open again.
  if (resumed && resumed->scm.fits_exactly == true && scm.fits_exactly == false && !counted)
    request.options.scm_stage.steps = 0;
  require_effect(options_of(request), settings);
  return request;
}

std::map<std::string, std::string> training_defaults(bool images) {
  std::map<std::string, std::string> defaults;
  add_defaults(resolve_request({{"devices", "cpu"}}, images, std::nullopt).options, defaults);
  for (const ImageRecipe& recipe : image_recipes()) {
    add_defaults(default_options(recipe.defaults.paper ? Preset::paper : Preset::standard,
                                 recipe.defaults.model, images),
                 defaults);
  }
  add_defaults(
      resolve_request({{"editor", "true"}, {"devices", "cpu"}}, images, std::nullopt).options,
      defaults);
  add_defaults(
      resolve_request({{"dp-epsilon", "1"}, {"devices", "cpu"}}, images, std::nullopt).options,
      defaults);
  return defaults;
}

}  // namespace causalgan
