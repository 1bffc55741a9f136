#include <nlohmann/json.hpp>
#include "commands.h"
#include "console.h"
#include "core/error.h"
#include "core/text.h"
#include "flags.h"
#include "privacy/accountant.h"

namespace causalgan::app {
namespace {

struct PrivacyFlags {
  Mechanism mechanism = {.sample_rate = 0, .noise = 0, .steps = 0};
  double epsilon = 0;
  double delta = 0;
  Accountant accountant = Accountant::prv;
  bool json = false;
};

ExitCode run_privacy(const CLI::App& command, const PrivacyFlags& flags) {
  const auto lacks = [&](const char* flag) { return command.count(flag) == 0; };
  if (std::ranges::count_if(std::array{"--noise", "--steps", "--epsilon"}, lacks) != 1) {
    throw InputError("give two of --noise, --steps and --epsilon, and the third is computed");
  }
  auto [rate, noise, steps] = flags.mechanism;
  if (lacks("--noise"))
    noise = noise_for(rate, steps, flags.epsilon, flags.delta, flags.accountant);
  if (lacks("--steps"))
    steps = steps_for(rate, noise, flags.epsilon, flags.delta, flags.accountant);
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
  add_number(command, "--sample-rate", mechanism.sample_rate, 1e-12, 1,
             "A row's chance to be in a batch: the expected batch size / the rows")
      ->required();
  add_number(command, "--delta", flags->delta, 1e-100, 0.999, "Usually below 1 / the rows")
      ->required();
  add_number(command, "--noise", mechanism.noise, kLeastNoise, kMostNoise,
             "The noise's deviation, in clipping norms");
  add_number(command, "--steps", mechanism.steps, 0, kMostPrivateSteps, "Noisy updates");
  add_number(command, "--epsilon", flags->epsilon, 1e-9, 1e9, "The budget");
  add_choice(command, "--accountant", flags->accountant,
             {{"prv", Accountant::prv}, {"rdp", Accountant::rdp}},
             "Default: prv, which is tighter");
  add_json_flag(command, flags->json);
  command.footer(R"(Examples:
  causalgan privacy --sample-rate 0.01 --noise 1 --steps 1000 --delta 1e-5
  causalgan privacy --sample-rate 0.01 --epsilon 3 --steps 1000 --delta 1e-5)");
  return {&command,
          [&command, flags](const auto& /*parse_again*/) { return run_privacy(command, *flags); }};
}

}  // namespace causalgan::app
