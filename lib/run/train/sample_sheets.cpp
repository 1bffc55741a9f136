#include "causalgan/run/train/sample_sheets.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/image/figures/figures.h"
#include "causalgan/image/scores/distances.h"
#include "causalgan/image/scores/image_scores.h"
#include "causalgan/run/use/figure_files.h"

namespace causalgan {

namespace {

/// A quarter of the data's, where that may be read.
double least_variety(const RunPlan& plan) {
  const LoadedData* data = plan.data.disclosed();
  if (data == nullptr || data->labels.rows() < 2) return kCollapsedVariety;
  std::vector<std::int64_t> rows;
  BatchPlan(data->labels.rows(), 200, 0).real_rows(1, rows);
  ImageSet set{{}, {data->labels.schema, data->labels.gather(rows)}};
  // Images are paired by sorting their labels, in which a missing one counts as 0.
  std::ranges::replace_if(set.labels.values, [](float x) { return std::isnan(x); }, 0.0F);
  for (const std::int64_t row : rows) set.images.push_back(plan.data.image(row));
  return distance_within_labels(set) / 4;
}

}  // namespace

SampleSheets::SampleSheets(const RunPlan& plan, const Scm& scm, const Generator& generator)
    : plan_(plan),
      scm_(scm),
      generator_(generator),
      last_set_(plan.folder.checkpoints(kImageStage).newest_step()) {}

fs::path SampleSheets::write_sheet(const std::string& name, std::string_view tag, std::int64_t step,
                                   std::span<const Query> queries) {
  constexpr std::int64_t kImages = 64;
  const Clock::time_point start = Clock::now();
  fs::path path = plan_.folder.samples() / name;
  make_folder(path.parent_path());
  const Image sheet = draw_samples(scm_, generator_, queries, kImages, plan_.options().seed);
  const std::string png = encode_png(sheet);
  write_file_atomically(path, png);
  if (!events_ && !plan_.privacy) events_.emplace(plan_.folder.events("samples"), step - 1);
  if (events_) events_->write_image(step, tag, sheet, png);
  const Clock::duration taken = Clock::now() - start;
  spent_ += taken;
  per_image_ = taken / (kImages * std::ssize(queries));
  return path;
}

bool SampleSheets::write_set(std::int64_t step, Clock::duration allowance) {
  const Schema& schema = scm_.model.schema;
  const Clock::time_point start = Clock::now();
  const Clock::duration expected = per_image_ * (PaperFigures::kDiversityImages +
                                                 PaperFigures::kNodeImages * std::ssize(schema));
  // In a private run, which files exist must not depend on how long its steps took.
  const Clock::duration earned = plan_.privacy ? Clock::duration() : (start - start_) / 10 - spent_;
  if (expected > std::max(allowance, earned)) return false;
  write_paper_figures(plan_.folder.samples() / fmt::format("step-{:08}", step), scm_, generator_,
                      all_nodes(schema), plan_.options().seed);
  spent_ += Clock::now() - start;
  last_set_ = step;
  return true;
}

void SampleSheets::watch_variety(std::int64_t step) {
  if (!least_variety_) least_variety_ = least_variety(plan_);
  const double variety = generated_variety(scm_, generator_, 16, plan_.options().seed);
  const bool was_known = std::exchange(has_collapsed_, variety < *least_variety_);
  if (!has_collapsed_ || was_known) return;
  log_warning(
      "at step {}, the generator has collapsed: pictures with equal labels differ by only {:.3f}. "
      "If that lasts, go back with --resume --checkpoint STEP, and lower the rates.",
      step, variety);
}

void SampleSheets::at_checkpoint(std::int64_t step) {
  watch_variety(step);
  write_sheet(fmt::format("step-{:08}.png", step), "samples", step, std::array{Query()});
  const std::int64_t every = plan_.options().figures_every;
  if (every > 0 && step / every > last_set_ / every) write_set(step, {});
}

fs::path SampleSheets::at_end(std::int64_t step, std::span<const Query> examples, bool hurry) {
  fs::path path = write_sheet("do_vs_given.png", "do_vs_given", step, examples);
  if (hurry || plan_.options().figures_every == 0 || step == last_set_) return path;
  if (!write_set(step, std::chrono::seconds(5))) {
    log_info("the paper's figures would take long; for them, run: causalgan figures {}",
             shell_word(plan_.folder.path.string()));
  }
  return path;
}

}  // namespace causalgan
