#include <nlohmann/json.hpp>
#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/privacy/accountant.h"
#include "causalgan/run/options/privacy_options.h"
#include "causalgan/run/use/command_options.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

struct PrivacyFlags {
  Mechanism mechanism = {.sample_rate = 0, .noise = 0, .steps = 0};
  double epsilon = 0;
  double delta = 0;
  Accountant accountant = Accountant::prv;
  int threads = 0;  // The accountants compute on one, which keeps any limit.
  bool json = false;
};

ExitCode run_privacy(const PrivacyFlags& flags, const Settings& settings) {
  const auto lacks = [&](const char* flag) { return !is_given(settings, flag); };
  if (std::ranges::count_if(std::array{"noise", "steps", "epsilon"}, lacks) != 1) {
    throw InputError("give two of --noise, --steps and --epsilon, and the third is computed");
  }
  auto [rate, noise, steps] = flags.mechanism;
  if (lacks("noise")) noise = noise_for(rate, steps, flags.epsilon, flags.delta, flags.accountant);
  if (lacks("steps")) steps = steps_for(rate, noise, flags.epsilon, flags.delta, flags.accountant);
  const double epsilon = epsilon_of({{{rate, noise, steps}}}, flags.delta, flags.accountant);
  const char* accountant = accountant_name(flags.accountant);
  print_result(
      flags.json ? json_text({{"epsilon", epsilon},
                              {"delta", flags.delta},
                              {"noise", noise},
                              {"steps", steps},
                              {"sample_rate", rate},
                              {"accountant", accountant}})
                 : fmt::format(
                       "epsilon {:.6g} at delta {}: {} with noise {:.6g} and sample rate {} ({})\n",
                       epsilon, flags.delta, count_of(steps, "step"), noise, rate, accountant));
  return kDone;
}

}  // namespace

Command add_privacy(CLI::App& app) {
  const auto flags = std::make_shared<PrivacyFlags>();
  Mechanism& mechanism = flags->mechanism;
  CLI::App& command =
      *app.add_subcommand("privacy", "Compute DP-SGD's epsilon, noise or steps from the other two");
  OptionList options;
  const OptionSection section{options};
  section.add(mechanism.sample_rate,
              {.flag = "sample-rate",
               .bounds = {1e-12, 1},
               .help = "A row's chance to be in a batch: the expected batch size over the rows",
               .required = true});
  section.add(flags->delta, {.flag = "delta",
                             .bounds = {1e-100, 0.999},
                             .help = "The delta of the guarantee, usually below 1 / the rows",
                             .required = true});
  section.add(mechanism.noise, {.flag = "noise",
                                .bounds = {kLeastNoise, kMostNoise, kZeroIsUnset},
                                .help = "The deviation of the noise, in clipping norms"});
  section.add(mechanism.steps, {.flag = "steps",
                                .bounds = {0, kMostPrivateSteps, kZeroIsUnset},
                                .help = "The number of noisy updates"});
  section.add(
      flags->epsilon,
      {.flag = "epsilon", .bounds = {1e-9, 1e9, kZeroIsUnset}, .help = "The privacy budget"});
  section.add(flags->accountant, accountant_choices(),
              {.flag = "accountant",
               .help = "The method that works out epsilon; prv gives the tighter bound"});
  declare_threads(section, flags->threads);
  add_json_option(options, flags->json);
  command.footer(R"(Examples:
  causalgan privacy --sample-rate 0.01 --noise 1 --steps 1000 --delta 1e-5
  causalgan privacy --sample-rate 0.01 --epsilon 3 --steps 1000 --delta 1e-5)");
  return {&command, options,
          [flags](const Settings& settings) { return run_privacy(*flags, settings); }};
}

}  // namespace causalgan::app
