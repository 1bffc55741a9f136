#include "causalgan/run/options/defaults.h"

#include <algorithm>
#include <bit>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/image/gan/model_table.h"

namespace causalgan {
namespace {

constexpr int kCelebaCrop = 108;
constexpr int kUsualImageSize = 64;
constexpr int kDemoImageSize = 32;
constexpr int kPrivateImageSize = 32;

struct Glance {
  int largest_side = 0;  // of the square that fits in an image
  bool colour = false;
  int peak_of_16_bits = 0;
};

Glance glance_at(const ImageSource& images) {
  constexpr std::int64_t kLooks = 64;
  Glance glance;
  const std::int64_t looks = std::min(kLooks, images.rows());
  for (std::int64_t i = 0; i < looks; ++i) {
    try {
      const Image image = images.load(i * images.rows() / looks);
      glance.largest_side = std::max(glance.largest_side, std::min(image.width, image.height));
      glance.colour |= image.channels == 3;
      glance.peak_of_16_bits = std::max(glance.peak_of_16_bits, image.peak_of_16_bits);
    } catch (const InputError&) {
      continue;  // packing reports all such images together
    }
  }
  return glance;
}

}  // namespace

RunOptions default_options(Preset preset, ImageModel model, bool images) {
  RunOptions options;
  options.images = images;
  options.preset = preset;
  options.gan = gan_defaults(model, preset == Preset::paper);
  const ImageRecipe& recipe = recipe_of(options.gan);
  options.image_stage = {0, recipe.batch_size, recipe.log_every, recipe.checkpoint_every};
  if (preset == Preset::paper) {
    options.scm = paper_wgan_options();
    options.scm_stage.batch_size = options.image_stage.batch_size = 0;
  }
  return options;
}

std::int64_t paper_batch_per_tower(std::optional<ImageModel> model) {
  return model ? recipe_of(*model, /*paper=*/true).batch_size : 16;
}

void choose_paper_batches(RunOptions& options, int towers) {
  const bool has_images = options.images && options.preset == Preset::paper;
  const std::int64_t batch =
      towers * paper_batch_per_tower(has_images ? std::optional(options.gan.model) : std::nullopt);
  if (options.scm_stage.batch_size == 0) options.scm_stage.batch_size = batch;
  if (options.image_stage.batch_size == 0 && options.preset == Preset::paper)
    options.image_stage.batch_size = batch;
}

void choose_scm_steps(RunOptions& options, std::int64_t units) {
  std::int64_t& steps = options.scm_stage.steps;
  if (steps > 0) return;
  steps = !options.scm.takes_steps() ? 1
          : options.privacy.is_on()  ? std::clamp<std::int64_t>(units / 10, 500, 2000)
          : options.scm.paper_wgan   ? 10'000
                                     : std::clamp<std::int64_t>(units / 100, 500, 10'000);
}

std::string why_no_exact_fit(const RunOptions& options) {
  if (options.scm.paper_wgan) return "the paper's controller has no likelihood";
  return options.privacy.is_on() ? "a private run must not read its rows again" : "";
}

void choose_image_defaults(RunOptions& options, Dataset::Layout layout, const ImageSource& images) {
  const bool celeba = layout == Dataset::Layout::celeba;
  const bool demo = layout == Dataset::Layout::demo;
  const int crop = options.crop.value_or(celeba && options.fit == Fit::crop ? kCelebaCrop : 0);
  options.crop = crop;
  options.flip = options.flip.value_or(celeba);
  const bool is_private = options.privacy.is_on();
  if (options.image_stage.steps == 0 && !is_private)
    options.image_stage.steps =
        demo ? recipe_of(options.gan).demo_steps : recipe_of(options.gan).steps;

  GanOptions& gan = options.gan;
  // In a folder, one person's image could decide the size or the colour, so a private run must
  // not look. The demo, IDX files and npz files have one shape for all images.
  const bool may_look = !is_private || demo || Dataset::is_array(layout);
  const Glance glance = may_look ? glance_at(images) : Glance{kPrivateImageSize, /*colour=*/true};
  if (const int peak = glance.peak_of_16_bits;
      options.window == Window() && peak > 0 && peak < 16384) {
    log_warning(
        "the 16-bit pictures reach only about {} of 65535, so they come out nearly black. "
        "Pass --window 0,{}",
        peak, std::bit_ceil(peak + 1U) - 1);
  }
  if (gan.channels == 0) gan.channels = glance.colour ? 3 : 1;
  if (gan.image_size == 0) {
    gan.image_size = std::clamp(crop > 0 ? crop : glance.largest_side, kSmallestImage,
                                is_private ? kPrivateImageSize
                                : demo     ? kDemoImageSize
                                           : kUsualImageSize);
  }
}

}  // namespace causalgan
