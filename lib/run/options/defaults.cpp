#include "causalgan/run/options/defaults.h"

#include <algorithm>
#include <cmath>

#include "causalgan/causalgan.h"
#include "causalgan/data/images/shade_scale.h"
#include "causalgan/data/screening.h"
#include "causalgan/image/gan/model_table.h"

namespace causalgan {
namespace {

constexpr int kCelebaCrop = 108;
constexpr int kUsualImageSize = 64;
constexpr int kDemoImageSize = 32;
constexpr int kPrivateImageSize = 32;

/// Looks at a few of the images.
Survey glance_at(const ImageSource& images) {
  constexpr std::int64_t kLooks = 64;
  Survey glance;
  const std::int64_t looks = std::min(kLooks, images.rows());
  for (std::int64_t i = 0; i < looks; ++i) {
    try {
      glance.push_back(facts_of(images.load(i * images.rows() / looks)));
    } catch (const InputError&) {
      continue;  // packing reports all such images together
    }
  }
  return glance;
}

double aspect_of(const ImageFacts& facts) {
  return static_cast<double>(facts.width) / facts.height;
}

/// Whether a shape can be stretched to the other one without anyone seeing it.
bool is_like_aspect(double aspect, double other) {
  return std::abs(std::log(aspect / other)) < 0.05;
}

/// Gives the networks the median shape of the images, or a square if they cannot have that.
void choose_image_size(RunOptions& options, Survey seen, int crop, int most) {
  GanOptions& gan = options.gan;
  const bool keeps_all = crop == 0 && options.fit != Fit::crop && options.dataset.reads_as_meant();
  int side = crop;
  for (const ImageFacts& facts : crop > 0 ? Survey() : seen) {
    side = std::max(side, keeps_all ? std::max(facts.width, facts.height)
                                    : std::min(facts.width, facts.height));
  }
  gan.image_size = side = std::clamp(side, kSmallestImage, most);
  if (options.fit != Fit::open || !keeps_all || seen.empty() || options.privacy.is_on() ||
      !recipe_of(gan).draws_rectangles)
    return;
  const auto middle = seen.begin() + std::ssize(seen) / 2;
  std::ranges::nth_element(seen, middle, {}, aspect_of);
  const double aspect = aspect_of(*middle);
  const int shorter =
      std::max(static_cast<int>(std::lround(side * std::min(aspect, 1 / aspect))), kSmallestImage);
  if (is_like_aspect(aspect, 1) || shorter == side) return;
  gan.image_size = aspect > 1 ? side : shorter;
  gan.image_height = aspect > 1 ? shorter : side;
}

/// Returns a fit that cuts nothing off. Where the shapes are equal, all fits give the same.
Fit harmless_fit(const GanOptions& gan, const Survey& seen) {
  const double wanted = static_cast<double>(gan.image_size) / gan.height();
  const auto all_are = [&](const auto& test) { return std::ranges::all_of(seen, test, aspect_of); };
  if (all_are([&](double aspect) { return aspect == wanted; })) return Fit::crop;
  return all_are([&](double aspect) { return is_like_aspect(aspect, wanted); }) ? Fit::stretch
                                                                                : Fit::pad;
}

}  // namespace

RunOptions default_options(Preset preset, ImageModel model, bool images) {
  RunOptions options;
  options.images = images;
  options.preset = preset;
  options.gan = gan_defaults(model, preset == Preset::paper);
  const ImageRecipe& recipe = recipe_of(options.gan);
  options.image_stage = {0, recipe.batch_size, recipe.log_every, recipe.checkpoint_every,
                         recipe.steps};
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

bool may_survey(const RunOptions& options, Dataset::Layout layout) {
  return options.dataset.reads_as_meant() && !options.privacy.is_on() &&
         layout != Dataset::Layout::demo;
}

void choose_image_defaults(RunOptions& options, Dataset::Layout layout, ImageSource& images,
                           const Survey& survey) {
  const bool celeba = layout == Dataset::Layout::celeba;
  const bool demo = layout == Dataset::Layout::demo;
  // CelebA's faces lie in the middle, and the paper's code cuts every picture square.
  if (options.fit == Fit::open && (celeba || options.crop > 0 || options.preset == Preset::paper))
    options.fit = Fit::crop;
  const int crop = options.crop.value_or(celeba && options.fit == Fit::crop ? kCelebaCrop : 0);
  options.crop = crop;
  options.flip = options.flip.value_or(celeba);
  const bool is_private = options.privacy.is_on();
  if (options.image_stage.steps == 0 && !is_private)
    options.image_stage.steps =
        demo ? recipe_of(options.gan).demo_steps : options.image_stage.default_steps;

  GanOptions& gan = options.gan;
  // In a folder, one person's image could decide the size or the colour, so a private run must
  // not look. The demo, IDX files and npz files have one shape for all images.
  const bool may_look = !is_private || demo || Dataset::is_array(layout);
  Survey seen = survey;
  if (survey.empty() && may_look) {
    // No value may decide whether an image's shape is seen.
    const Window window = window_for(options.dataset, options.window);
    if (window.reads_as_meant)
      images.set_window(window_for(options.dataset, {.scope = Window::Scope::each_own}));
    seen = glance_at(images);
    images.set_window(window);
  }
  std::erase_if(seen, std::not_fn(&ImageFacts::is_readable));
  // A placeholder may have any shape and colour.
  if (!survey.empty() && !options.dataset.keeps_all_images &&
      std::ranges::count(find_blank_images(survey), true) > 0)
    std::erase_if(seen, std::mem_fn(&ImageFacts::is_flat));
  // Only a survey may find that RGB files are grey. A glance could miss the colourful ones, and is
  // also taken by private runs.
  const bool has_colour = !may_look || std::ranges::any_of(seen, [&](const ImageFacts& facts) {
    return survey.empty() ? facts.channels == 3 : facts.has_colour;
  });
  if (gan.channels == 0) gan.channels = has_colour ? 3 : 1;
  if (gan.image_size == 0) {
    choose_image_size(options, seen, crop > 0 || may_look ? crop : kPrivateImageSize,
                      is_private ? kPrivateImageSize
                      : demo     ? kDemoImageSize
                                 : kUsualImageSize);
  }
  if (options.fit == Fit::open) options.fit = may_look ? harmless_fit(gan, seen) : Fit::pad;
}

void choose_shade_scale(RunOptions& options, ImageSource& images, const Survey& survey) {
  if (options.window != Window() || !options.dataset.reads_as_meant()) return;
  options.window =
      options.privacy.is_on() ? Window{.scope = Window::Scope::unstated} : choose_window(survey);
  images.set_window(window_for(options.dataset, options.window));
}

}  // namespace causalgan
