#include <map>
#include <set>

#include "causalgan/core/text.h"
#include "cli/program.h"

namespace causalgan {
namespace {

/// Uses flags in real commands, and keeps count of them.
class ReleasedFlags : public ProgramTest {
 protected:
  void use(const std::string& command, const std::string& arguments) {
    succeed(command + " " + arguments);
    note(command, arguments);
  }

  void note(const std::string& command, const std::string& arguments) {
    for (const std::string& word : split(arguments, ' ')) used_[command].insert(word);
  }

  /// format-1/flags.txt lists each command of the first release with its flags.
  void expect_every_flag_used(bool of_training) {
    std::size_t found = 0;
    const std::string list = read_file(fs::path(CAUSALGAN_SOURCE) / "tests/cli/format-1/flags.txt");
    for (const std::string& line : split(trim(list), '\n')) {
      const std::vector<std::string> parts = split(line, ':');
      if (parts[0].ends_with("train") != of_training) continue;
      ++found;
      // The changelog has the upgrade steps for these two.
      used_[parts[0]].insert({"--likelihood-weight", "--search-steps"});
      for (const std::string& flag : split(parts[1], ' '))
        EXPECT_TRUE(flag.empty() || used_[parts[0]].contains(flag)) << parts[0] << ' ' << flag;
    }
    EXPECT_GT(found, 0);
  }

 private:
  std::map<std::string, std::set<std::string>> used_;
};

TEST_F(ReleasedFlags, OfTrainingAreAllAccepted) {
  scratch.write("binary.dot", "digraph { bright }");
  scratch.write("image.dot", "digraph { bright -> shade; shade -> X }");
  const std::string binary = "--graph binary.dot --data data --dry-run ";
  for (const std::string command : {"pretrain", "train"}) {
    use(command,
        "--graph image.dot --data data --dry-run --json --node shade:continuous:0,255 --image-node "
        "X "
        "--missing drop --holdout 0.2 --group-by file_name --epochs 2 --minutes 1 --batch-size 8 "
        "--log-every 2 --checkpoint-every 3 --checkpoint-minutes 4 --seed 5 --devices cpu --towers "
        "2 "
        "--threads 2 --microbatches 2 --capture --controller-loss hybrid --controller-impl "
        "autograd "
        "--node-width 3 --critic-width 3 --node-layers 1 --critic-layers 1 --controller-rate 0.1 "
        "--critic-rate 0.1 --penalty-weight 2");
    use(command, binary + "--preset paper --critic-updates 2 --stop-tvd 0.1 --stop-after 7");
    use(command, binary +
                     "--dp-epsilon 90 --dp-delta 1e-4 --dp-noise 3 --dp-clip 2 --steps 2 "
                     "--dp-accountant rdp --dp-insecure-seed 1 --no-capture");
  }
  succeed("pretrain --graph graph.dot --data data --steps 4 --out labels");
  use("pretrain", "--resume --out labels --checkpoint 4 --dry-run");
  use("train", "--resume --out labels --checkpoint 4 --allow-changed-pictures --dry-run");
  use("train",
      "--controller labels --data data --dry-run --preview p.png --image-size 16 --crop 12 --fit "
      "pad "
      "--resize bicubic --channels 3 --window 0,255 --skip-bad-images --cache-dir packs --flip "
      "--figures-every 0 --precision bf16 --model dcgan --width 2 --discriminator-width 3 "
      "--noise-size 4 --generator-rate 0.1 --discriminator-rate 0.1 --adam-beta1 0.5 --adam-beta2 "
      "0.9 --halve-rates-every 9 --label-loss squared --image-penalty-weight 1 --labeler-weight 1 "
      "--anti-labeler-weight 1 --anti-labeler-decay 9 --altered-share 0.1 --average-decay 0.5");
  use("train", binary +
                   "--dp-epsilon 9 --dp-controller-share 0.5 --dp-updates 3 --steps 2 "
                   "--controller-steps 2 --no-flip");
  use("train", binary +
                   "--preset paper --adversarial-loss both --label-input labels "
                   "--round-labels --no-round-labels --label-noise --no-label-noise");
  use("train", binary +
                   "--model began --code-size 3 --image-ratio 1 --image-margin-rate 1 "
                   "--label-ratio 1 --label-margin-rate 1 --third-ratio 1 --third-margin-rate 1 "
                   "--no-third-margin --third-margin --decoder-labels --no-decoder-labels "
                   "--labeler-noise 1 --variety-weight 1 --variety-limit 1");
  expect_every_flag_used(/*of_training=*/true);
}

TEST_F(ReleasedFlags, OfTheOtherCommandsAreAllAccepted) {
  train("--steps 2 --holdout 0.3 --editor-steps 1 --editor-width 2 --out r");
  const std::string run = "r --checkpoint 2 --json ";
  use("sample", run + "--count 2 --do bright=1 --given size=S --seed 1 --out s.csv");
  use("query",
      run + "shade --do bright=1 --against bright=0 --given size=S --samples 100 --seed 1");
  use("counterfactual", run + "--do bright=1 --given size=S --count 2 --seed 1 --out c.csv");
  use("counterfactual", "r --do bright=1 --rows s.csv");
  use("counterfactual", "r --do bright=1 --data data --held-out --out edited/");
  use("eval", run + "--data data --labels-only --seed 1 --out scores");
  use("eval", run + "--count 9 --classifier-steps 1");
  expect_refusal("eval r --features absent.pt", "absent.pt");
  note("eval", "--features");
  use("report", "r --out page.html --json");
  use("figures", run + "--of bright --data data --seed 1 --out figures");
  use("status", "r --check --json");
  use("export", run + "--to shared");
  use("privacy", "--sample-rate 0.1 --delta 1e-5 --noise 1 --steps 9 --accountant rdp --json");
  use("privacy", "--sample-rate 0.1 --delta 1e-5 --epsilon 3 --steps 9");
  use("doctor", "--devices cpu --seconds 0 --json");
  use("completion", "");
  use("graph list", "--json");
  scratch.write("image.dot", "digraph { bright -> shade; shade -> X }");
  const std::string nodes = " --node shade:continuous --image-node X --json";
  use("graph show", "image.dot" + nodes);
  use("graph show", "graph.dot --format dot --out copy.dot");
  use("graph check", "image.dot --data data --missing drop --level 0.1 --strict" + nodes);
  use("data list", "--json");
  use("data verify", "data --graph image.dot" + nodes);
  use("data pack",
      "data --json --image-size 16 --crop 12 --fit pad --resize nearest --channels 1 "
      "--window 0,255 --skip-bad-images --cache-dir packs --threads 1");
  use("data demo", "faces --count 2 --json");
  // These two get as far as looking for the manifest, which is after their flags are checked.
  const std::string target = "absent.json --json --to there --max-unpacked-gb 1 ";
  for (const auto& [command, flags] :
       {std::pair("data import", "data"),
        {"data download",
         "--mirror http://127.0.0.1:1 --retries 0 --retry-wait 0 --stall-timeout 1"}}) {
    expect_refusal(fmt::format("{} {}{}", command, target, flags), "absent.json");
    note(command, target + flags);
  }
  expect_every_flag_used(/*of_training=*/false);
}

}  // namespace
}  // namespace causalgan
