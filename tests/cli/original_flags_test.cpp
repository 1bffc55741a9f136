#include "causalgan/core/text.h"
#include "causalgan/data/demo/demo.h"
#include "causalgan/data/images/image.h"
#include "causalgan/graph/load_graph.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

/// data/celebA is laid out as the original's download.py leaves it, without the line of the count.
class OriginalCommand : public ProgramTest {
 protected:
  static constexpr const char* kGraph = "--causal_model big_causal_graph ";
  static constexpr const char* kSmall =
      " --conv_hidden_num 2 --input_scale_size 16 --batch_size 4 --num_iter 2";

  OriginalCommand() {
    std::string text = demo_csv(20);
    std::ranges::replace(text, ',', ' ');
    const std::vector<std::string> lines = split(trim(text), '\n');
    text = lines.front() + '\n';
    for (int r = 1; r <= 20; ++r) {
      text += fmt::format("{:06}.png", r);
      for (const std::string& value : split(lines[r], ' ')) text += value == "1" ? "  1" : " -1";
      text += '\n';
      scratch.write(fmt::format("data/celebA/images/{:06}.png", r),
                    encode_png(Image(178, 218, 3, 10 * r)));
    }
    scratch.write("data/celebA/list_attr_celeba.txt", text);
  }

  /// Returns the run's folder.
  std::string original(const std::string& flags) const {
    return nlohmann::json::parse(succeed(kGraph + flags + " --json"))["run"];
  }
  nlohmann::json options_of(const std::string& flags) const {
    return nlohmann::json::parse(succeed(kGraph + flags + " --dry_run --json"))["options"];
  }
  int last_step(const std::string& run, const std::string& stage) const {
    return metrics(run, stage).back()["step"];
  }
};

TEST_F(OriginalCommand, TheOneThatCrashesTheOriginalRunsOnEightTowersAndPrintsItsEquivalent) {
  const Outcome outcome =
      run(kGraph + std::string("--is_pretrain True --num_gpu 8 --pretrain_iter 3"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("8 towers will run on the CPU"));
  EXPECT_THAT(outcome.err, HasSubstr("global batch 128 = 16 per tower on 8 towers"));
  const fs::path folder = visible_entries(scratch / "logs").front();
  EXPECT_THAT(folder.filename().string(), testing::MatchesRegex("celebA_[0-9]{4}_[0-9]{6}"));

  const std::size_t start = outcome.err.find("pretrain --preset paper");
  succeed(outcome.err.substr(start, outcome.err.find('\n', start) - start) + " --out again");
  EXPECT_EQ(file("again/controller.safetensors"), read_file(folder / "controller.safetensors"));
}

// The next four are the command lines of the original's README, in its order.
TEST_F(OriginalCommand, TrainsBothStages) {
  const std::string run =
      original("--is_pretrain True --model_type began --is_train True --pretrain_iter 3" +
               std::string(kSmall));
  EXPECT_EQ(last_step(run, "controller"), 3);
  EXPECT_EQ(last_step(run, "image"), 2);
  EXPECT_EQ(json_file(run + "/run.json")["options"]["crop"], 108);
  // For tboard.py, and for the sampling session in IPython.
  for (const char* part : {"controller", "image", "samples"})
    EXPECT_EQ(visible_entries(scratch / run / "tensorboard" / part).size(), 1);
  const Outcome loaded =
      this->run(fmt::format("{}--load_path './{}' --model_type 'began'", kGraph, run));
  EXPECT_EQ(loaded.status, 0) << loaded.err;
  EXPECT_THAT(loaded.err, HasSubstr("sample ./" + run));
  EXPECT_EQ(last_step(run, "image"), 2);
  EXPECT_THAT(succeed("sample " + run + " -n 22 --do Smiling=1 --out smiling.png"),
              HasSubstr("22 samples"));
}

TEST_F(OriginalCommand, PretrainsAloneAndGoesOnFromALoadPath) {
  const std::string run = original(
      "--is_pretrain True --pretrain_iter 3 --num_gpu 0 --log_dir elsewhere --descrip first");
  EXPECT_THAT(run, testing::MatchesRegex("elsewhere/celebA_.*_first"));
  EXPECT_FALSE(fs::exists(scratch / run / "generator.safetensors"));
  EXPECT_EQ(original("--is_pretrain True --pretrain_iter 2 --load_path " + run), run);
  EXPECT_EQ(last_step(run, "controller"), 5);
}

TEST_F(OriginalCommand, TrainsImagesOnALoadedScm) {
  const std::string lender = original("--is_pretrain True --pretrain_iter 3");
  const std::string run =
      original(fmt::format("--pt_load_path {}/checkpoints/controller-00000003.safetensors "
                           "--model_type began --is_train True{}",
                           lender, kSmall));
  EXPECT_NE(run, lender);
  EXPECT_EQ(file(run + "/controller.safetensors"), file(lender + "/controller.safetensors"));
  EXPECT_EQ(last_step(run, "image"), 2);
}

TEST_F(OriginalCommand, TrainsALoadedRunThatManyStepsFurther) {
  const std::string run = original("--is_pretrain True --pretrain_iter 3");
  for (const int steps : {2, 4}) {
    EXPECT_EQ(
        original(fmt::format("--load_path ./{} --model_type began --is_train True{}", run, kSmall)),
        "./" + run);
    EXPECT_EQ(last_step(run, "image"), steps);
  }
}

TEST_F(OriginalCommand, SetsEveryHyperparameter) {
  const auto expect = [](const nlohmann::json& options, const char* expected) {
    const nlohmann::json leaves = nlohmann::json::parse(expected).flatten();
    for (const auto& [path, value] : leaves.items())
      EXPECT_EQ(options.at(nlohmann::json::json_pointer(path)), value) << path;
  };
  expect(options_of("--is_pretrain=1 --pt_cc_lr 0.1 --pt_dcc_lr 0.2 --lambda_W 0.3 --n_critic 4 "
                    "--critic_layers 3 --critic_hidden_size 7 --cc_n_layers 4 --cc_n_hidden 8 "
                    "--min_tvd 0.4 --min_pretrain_iter 9 --pretrain_iter 11 --seed 5 --log_step 6 "
                    "--batch_size 3 --num_gpu 2"),
         R"({"seed": 5, "controller_stage": {"steps": 11, "batch_size": 6, "log_every": 6},
             "controller": {"rate": 0.1, "critic_rate": 0.2, "penalty_weight": 0.3, "critic_updates": 4,
               "critic_layers": 2, "critic_width": 7, "node_layers": 3, "node_width": 8,
               "stop_tvd": 0.4, "stop_after": 9, "soft": true}})");
  expect(options_of(
             "--is_pretrain True --is_train True --model_type dcgan --gf_dim 8 --z_dim 7 --c_dim 1 "
             "--learning_rate 0.1 --beta1 0.2 --tau 3 --loss_function 5 --label_type discrete "
             "--type_input_to_generator labels --round_fake_labels False --resize_method BICUBIC"),
         R"({"resize": "bicubic", "image_stage": {"steps": 100000, "batch_size": 64},
             "gan": {"width": 8, "discriminator_width": 64, "noise_size": 7, "channels": 1,
               "generator_rate": 0.1, "discriminator_rate": 0.1, "beta1": 0.2,
               "anti_labeler_decay": 3, "adversarial_loss": "minimax", "label_loss": "cross-entropy",
               "label_noise": false, "label_input": "labels", "round_labels": false}})");
  expect(options_of("--is_pretrain True --is_train True --model_type began --z_num 9 --g_lr 0.1 "
                    "--d_lr 0.2 --lr_update_step 75000 --gamma 0.3 --gamma_label 0.4 --zeta 0.6 "
                    "--lambda_k 0.7 --lambda_l 0.8 --lambda_z 0.9 "
                    "--label_loss absdiff --is_crop False"),
         R"({"crop": 0, "image_stage": {"steps": 250000, "batch_size": 16},
             "gan": {"width": 128, "code_size": 9, "generator_rate": 0.1, "discriminator_rate": 0.2,
               "halving_steps": 75000, "image_margin": {"ratio": 0.3, "rate": 0.7},
               "label_margin": {"ratio": 0.4, "rate": 0.8}, "third_margin": {"ratio": 0.6, "rate": 0.9},
               "label_loss": "absolute"}})");
  // The original takes a flag that another leaves without effect, so it must not be refused.
  expect(options_of("--is_pretrain True --is_train True --model_type began --zeta 0.6 "
                    "--no_third_margin True --min_tvd 0 --min_pretrain_iter 5"),
         R"({"gan": {"has_third_margin": false}, "controller": {"stop_tvd": 0}})");
}

TEST_F(OriginalCommand, NamesEachFlagThatItIgnores) {
  const Outcome outcome =
      run(kGraph + std::string("--is_pretrain True --dry_run --stab_proj True --gamma 0.7"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("--stab_proj is ignored: this program does not have it"));
  EXPECT_THAT(outcome.err, HasSubstr("--gamma is ignored: it has no effect"));
}

TEST_F(OriginalCommand, RefusesWithTheCause) {
  const std::string graph = kGraph;
  scratch.write("logs/old/controller/checkpoints/CC-Model-20000.index", "");
  scratch.write("logs/old/checkpoints/checkpoint", "");
  const std::string train = graph + "--model_type began --is_train True ";
  expect_refusal(train + "--pt_load_path logs/old/controller/checkpoints/CC-Model-20000",
                 "is a TensorFlow checkpoint");
  expect_refusal(train + "--load_path old", "logs/old is a TensorFlow checkpoint");
  expect_refusal(train + "--load_path nowhere", "nowhere is not a run");
  expect_refusal(graph + "--is_train True", "needs --model_type");
  expect_refusal("--is_pretrain True", "--causal_model is missing");
  expect_refusal(graph + "--is_pretrain Ture", R"(not "Ture")");
  expect_refusal(graph + "--is_pretrain True --num_gpu -1", "--num_gpu: expected a whole number");
  expect_refusal(graph + "--is_pretrain", "--is_pretrain needs a value");
  expect_refusal(graph + "--num_gpus 2", "Did you mean --num_gpu?");
  expect_refusal(graph + "--is_pretrain True --data_dir none",
                 "data download celeba --to none/celebA");
  expect_refusal("train --batch_size 16", "--batch-size, which counts the rows of all towers");
  expect_refusal("pretrain --causal_model=M", "Use --graph.");
}

TEST(OriginalGraphs, AreBuiltIn) {
  EXPECT_EQ(built_in_graphs().size(), 27 + 2);  // and label and morpho_mnist
  for (const std::string& name : built_in_graphs()) EXPECT_FALSE(load_graph(name).nodes().empty());
  const CausalGraph all = load_graph("complete_all");
  EXPECT_EQ(all.edges().size(), 40 * 39 / 2);
  EXPECT_EQ(all.names().front(), "5_o_Clock_Shadow");
  const std::vector<std::string> forwards = load_graph("complete_big_causal_graph").names();
  EXPECT_THAT(load_graph("reverse_complete_big_causal_graph").names(),
              testing::ElementsAreArray(forwards.rbegin(), forwards.rend()));
}

}  // namespace
}  // namespace causalgan
