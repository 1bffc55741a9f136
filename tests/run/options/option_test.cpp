#include "causalgan/core/option.h"

#include <set>

#include "causalgan/run/options/resolve.h"
#include "causalgan/run/options/training_options.h"
#include "causalgan/run/plan/plan.h"
#include "support/files.h"

namespace causalgan {
namespace {

RunOptions resolved(const Settings& settings) {
  return resolve_request(settings, /*images=*/true, std::nullopt).options;
}

TEST(Options, NumbersAreDecimalAndNeverGuessed) {
  for (const char* ten : {"10", "010", "+10", "1_0"})
    EXPECT_EQ(resolved({{"steps", ten}}).image_stage.steps, 10) << ten;
  for (const char* unclear : {"1,000", "1.000", "0x10", "ten", "", "99999999999999999999"})
    EXPECT_THAT([&] { resolved({{"steps", unclear}}); }, refuses("--steps: expected")) << unclear;
  for (const char* unclear : {"0,5", "nan", "inf", "-0.1", "1"})
    EXPECT_THAT([&] { resolved({{"adam-beta2", unclear}}); }, refuses(unclear));
  EXPECT_EQ(resolved({{"seed", "18446744073709551615"}}).seed, UINT64_MAX);
  EXPECT_EQ(resolved({{"dp-epsilon", "1"}, {"dp-insecure-seed", "010"}}).privacy.insecure_seed, 10);
}

TEST(Options, SettingsGoOverTheDefaultsThatTheyChoose) {
  const RunOptions options =
      resolved({{"width", "9"}, {"model", "began"}, {"preset", "paper"}, {"width", "7"}});
  EXPECT_EQ(options.gan.width, 7);
  EXPECT_EQ(options.gan.generator_rate, 8e-5);
  EXPECT_EQ(options.scm.critic_updates, 20);
  EXPECT_EQ(resolved({{"dp-noise", "1"}}).gan.discriminator_width, 16);
}

TEST(Options, TheScheduleFollowsTheBatchUnlessItIsGiven) {
  const RunOptions usual = resolved({});
  const RunOptions larger = resolved({{"batch-size", "64"}});
  EXPECT_EQ(4 * larger.image_stage.default_steps, usual.image_stage.default_steps);
  EXPECT_EQ(4 * larger.editor_stage.default_steps, usual.editor_stage.default_steps);
  EXPECT_EQ(larger.gan.generator_rate, usual.gan.generator_rate);
  EXPECT_NEAR(1 - larger.gan.ema_decay, 4 * (1 - usual.gan.ema_decay), 1e-5);
  EXPECT_DOUBLE_EQ(larger.editor.rate, 2 * usual.editor.rate);
  EXPECT_DOUBLE_EQ(resolved({{"batch-size", "4096"}}).editor.rate, larger.editor.rate);
  EXPECT_EQ(resolved({{"batch-size", "64"}, {"average-decay", "0.9"}}).gan.ema_decay, 0.9);
  // A run that is resumed keeps its average, whatever its batch.
  EXPECT_EQ(resolve_request({{"batch-size", "64"}}, true, usual).options.gan.ema_decay,
            usual.gan.ema_decay);
}

TEST(Options, TheDefaultBatchGrowsWithTheGpusAndAGivenOneDoesNot) {
  const auto on = [](int gpus, Settings settings) {
    settings.push_back({"devices", "cuda"});
    return resolve_request(settings, /*images=*/true, std::nullopt, gpus).options;
  };
  const StageOptions eight = on(8, {}).image_stage;
  EXPECT_EQ(eight.batch_size, 512);
  EXPECT_NEAR(eight.default_steps * eight.batch_size, 20'000'000, 512);
  EXPECT_EQ(on(8, {}).editor_stage.batch_size, 512);
  const Settings given = {{"batch-size", "128"}};
  EXPECT_EQ(on(8, given).image_stage.batch_size, 128);
  EXPECT_EQ(on(8, given).gan.ema_decay, on(1, given).gan.ema_decay);
  const Settings with_noise = {{"dp-epsilon", "1"}};
  EXPECT_EQ(on(8, with_noise).gan.encoder_width(), resolved(with_noise).gan.encoder_width());
}

TEST(Options, AListThatIsGivenReplacesTheResumedOne) {
  const RunOptions saved = resolved({{"node", "a:binary"}, {"node", "b:binary"}});
  EXPECT_THAT(saved.nodes, testing::ElementsAre("a:binary", "b:binary"));
  EXPECT_EQ(resolve_request({}, true, saved).options.nodes, saved.nodes);
  EXPECT_THAT(resolve_request({{"node", "c:binary"}}, true, saved).options.nodes,
              testing::ElementsAre("c:binary"));
}

TEST(Options, NoTwoShareAKeyAndEveryFlagHasHelp) {
  RunOptions options;
  Invocation invocation;
  std::set<std::string> keys;
  for (const Option& option : declare_training_options(options, invocation)) {
    EXPECT_TRUE(option.key.empty() || keys.insert(option.key).second) << option.key;
    EXPECT_EQ(option.flag.empty(), option.help.empty()) << option.name();
  }
}

TEST(Options, ThoseThatAProgramSetsGetTheChecksOfFlags) {
  RunOptions options;
  options.image_stage.checkpoint_every = 0;
  EXPECT_THAT([&] { plan_run(options, {}); }, refuses("--checkpoint-every: expected a number"));
  Invocation invocation;
  invocation.microbatches = 0;
  EXPECT_THAT([&] { plan_run({}, invocation); }, refuses("--microbatches"));
}

}  // namespace
}  // namespace causalgan
