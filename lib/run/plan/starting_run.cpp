#include "causalgan/run/plan/starting_run.h"

#include <fmt/ranges.h>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/towers/objective.h"
#include "causalgan/run/options/training_options.h"
#include "causalgan/run/store/record.h"

namespace causalgan {

void match_starting_run(RunOptions& options, const Ranks& ranks) {
  const RunFolder run{options.init_run};
  RunOptions theirs = read_record(run, ranks).options;
  if (!theirs.images || ranks.any(ranks.leads() && !fs::exists(run.generator())))
    throw InputError("--init {}: that run has no image networks yet", options.init_run);
  if (options.gan.image_size == 0) {
    options.gan.image_size = theirs.gan.image_size;
    options.gan.image_height = theirs.gan.image_height;
  }
  RunOptions ours = options;
  for (GanOptions* gan : {&ours.gan, &theirs.gan}) gan->discriminator_width = gan->encoder_width();
  const OptionList wanted = declare_run_options(theirs);
  const OptionList given = declare_run_options(ours);
  constexpr std::array kShapingFlags = {"preset", "model",     "width", "discriminator-width",
                                        "blocks", "noise-size"};
  std::vector<std::string> needed;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (std::ranges::count(kShapingFlags, given[i].flag) > 0 && given[i].get() != wanted[i].get() &&
        std::ranges::all_of(wanted[i].only_for, &Condition::holds))
      needed.push_back(given[i].name() + ' ' + to_text(wanted[i].get()));
  }
  if (needed.empty()) return;
  throw InputError("--init {}: its networks have another shape. To start from them, pass {}",
                   options.init_run, fmt::join(needed, " "));
}

void start_from_run(Objective& objective, const RunFolder& run) {
  const Checkpoints checkpoints = run.checkpoints(kImageStage);
  const std::int64_t step = checkpoints.newest_position().step;
  const TensorFile file = step > 0 ? checkpoints.load(step) : TensorFile::load(run.generator());
  file.verify();
  if (step == 0) {
    log_warning("{} has no checkpoints, so only the generator starts from it", run.path.string());
  }
  for (ParameterGroup& group : objective.groups) {
    if (step == 0 && group.name != "generator") continue;
    const std::string prefix = step > 0 ? group.name + "/weights/" : "";
    for (const Parameter& parameter : group.layout.parameters()) {
      const auto found = file.tensors.find(prefix + parameter.name);
      if (found == file.tensors.end() || found->second.dim() != std::ssize(parameter.shape))
        continue;
      at::Tensor from = found->second;
      at::Tensor to = view_of(group.weights, parameter);
      for (std::int64_t d = 0; d < to.dim(); ++d) {
        const std::int64_t shared = std::min(from.size(d), to.size(d));
        from = from.narrow(d, 0, shared);
        to = to.narrow(d, 0, shared);
      }
      to.copy_(from);
    }
    if (group.ema.defined()) group.ema.copy_(group.weights);
  }
}

}  // namespace causalgan
