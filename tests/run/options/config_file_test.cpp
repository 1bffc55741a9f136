#include "causalgan/run/options/config_file.h"

#include "causalgan/run/options/training_options.h"
#include "causalgan/run/use/command_options.h"
#include "support/files.h"

namespace causalgan {
namespace {

using testing::ElementsAre;

class ConfigFile : public testing::Test {
 protected:
  ConfigFile() { OptionSection{of_privacy_}.add(epsilon_, {.flag = "epsilon", .bounds = {0, 9}}); }

  /// The settings of `command`, each as "flag=text".
  std::vector<std::string> read(const std::string& text, const std::string& command = "train") {
    std::vector<std::string> lines;
    for (const auto& [flag, value] : read_config(text, "c.toml",
                                                 {{"train", &of_train_},
                                                  {"pretrain", &of_train_},
                                                  {"sample", &of_sample_},
                                                  {"privacy", &of_privacy_}},
                                                 command))
      lines.push_back(fmt::format("{}={}", flag, value));
    return lines;
  }

 private:
  RunOptions run_;
  Invocation invocation_;
  SampleOptions sample_;
  double epsilon_ = 0;
  OptionList of_train_ = declare_training_options(run_, invocation_);
  OptionList of_sample_ = declare_sample_options(sample_);
  OptionList of_privacy_;
};

TEST_F(ConfigFile, ReadsTomlAsTheFlagsWouldBeTyped) {
  EXPECT_THAT(
      read("steps = 1_000 # many\r\nwindow = [0, 4095]\nno_flip = true\nminutes = 2.5\n"
           "node = [\n 'a:categorical:x,y',\n \"b:binary\",\n]\nout = 2026-01-02\n"),
      testing::UnorderedElementsAre("steps=1000", "window=0,4095", "flip=false", "minutes=2.5",
                                    "node=a:categorical:x,y", "node=b:binary", "out=2026-01-02"));
}

TEST_F(ConfigFile, ASectionOverrulesTheTopAndOtherSectionsDoNotApply) {
  EXPECT_THAT(read("steps = 5\nseed = 1\n[train]\nepochs = 2\n[sample]\nseed = 3\n"),
              ElementsAre("seed=1", "epochs=2"));
}

TEST_F(ConfigFile, EveryKeyOfEverySectionIsChecked) {
  EXPECT_THAT([&] { read("\n[sample]\ncuont = 3\n"); },
              refuses("c.toml, line 3", "not a flag of sample", "\"count\""));
  EXPECT_THAT([&] { read("[sample]\ncount = 0\n"); }, refuses("--count: expected a number"));
  EXPECT_THAT([&] { read("[trian]\nsteps = 3\n"); }, refuses("[trian] is not a command"));
  EXPECT_THAT([&] { read("[train.privacy]\nepsilon = 3\n"); }, refuses("is not a command"));
  EXPECT_THAT([&] { read("batch_size = 3\nbatch-size = 4\n"); }, refuses("set twice"));
  EXPECT_THAT([&] { read("steps = 10.000\n"); }, refuses("a whole number"));
  EXPECT_THAT([&] { read("steps = 3\ngraph = my.dot\n"); }, refuses("line 2", "quotes"));
}

TEST_F(ConfigFile, PrivacyThatDoesNotApplyIsRefusedOrNamed) {
  EXPECT_THAT([&] { read("[privacy]\nepsilon = 1\n"); },
              refuses("would not make this run private"));
  EXPECT_THAT(read("[privacy]\nepsilon = 1\n", "privacy"), ElementsAre("epsilon=1"));
  EXPECT_THAT(read("dp-epsilon = 2\n[privacy]\nepsilon = 1\n"), ElementsAre("dp-epsilon=2"));
  const CapturedLog log;
  EXPECT_THAT(read("[train]\ndp-epsilon = 1\n", "pretrain"), ElementsAre());
  EXPECT_THAT(log.text, testing::HasSubstr("asks for privacy under [train] alone"));
}

}  // namespace
}  // namespace causalgan
