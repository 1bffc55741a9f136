#include "original_flags.h"
#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <charconv>
#include <map>
#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/backend/gpu.h"
#include "causalgan/run/options/defaults.h"
#include "causalgan/run/store/record.h"
#include "console.h"

namespace causalgan::app {
namespace {

using Words = std::vector<std::string>;

/// The models that a flag acts on.
enum Scope : unsigned { kScm = 1, kDcgan = 2, kBegan = 4, kImages = 6, kAll = 7 };

struct Rule {
  std::string_view original;
  unsigned scope;
  /// Our words, with {} for the value. Empty if the flag has choices.
  std::string_view ours = {};
  /// For a flag that takes one of a few values: each, in lower case, and our words for it.
  std::vector<std::pair<std::string_view, std::string_view>> choices = {};
  /// Our words, from an earlier rule, beside which this flag has no effect.
  std::string_view idle_beside = {};
};

Rule on_off(std::string_view original, unsigned scope, std::string_view on, std::string_view off) {
  return {original, scope, {}, {{"true", on}, {"1", on}, {"false", off}, {"0", off}}};
}

const std::vector<Rule>& rules() {
  static const std::vector<Rule> all = {
      {"causal_model", kAll, "--graph {}"},
      {"seed", kAll, "--seed {}"},
      {"log_step", kAll, "--log-every {}"},
      {"save_step", kAll, "--checkpoint-every {}"},
      {"pt_cc_lr", kScm, "--controller-rate {}"},
      {"pt_dcc_lr", kScm, "--critic-rate {}"},
      {"lambda_W", kScm, "--penalty-weight {}"},
      {"n_critic", kScm, "--critic-updates {}"},
      {"critic_hidden_size", kScm, "--critic-width {}"},
      {"cc_n_hidden", kScm, "--node-width {}"},
      {"min_tvd", kScm, "--stop-tvd {}"},
      {"min_pretrain_iter", kScm, "--stop-after {}", {}, "--stop-tvd 0"},
      {"input_scale_size", kImages, "--image-size {}"},
      {"c_dim", kImages, "--channels {}"},
      {"z_dim", kImages, "--noise-size {}"},
      on_off("is_crop", kImages, "", "--crop 0 --no-flip"),
      on_off("round_fake_labels", kImages, "", "--no-round-labels"),
      {"resize_method",
       kImages,
       {},
       {{"area", ""},
        {"bilinear", "--resize bilinear"},
        {"bicubic", "--resize bicubic"},
        {"nearest_neighbor", "--resize nearest"}}},
      {"gf_dim", kDcgan, "--width {}"},
      {"df_dim", kDcgan, "--discriminator-width {}"},
      {"learning_rate", kDcgan, "--generator-rate {} --discriminator-rate {}"},
      {"beta1", kDcgan, "--adam-beta1 {}"},
      on_off("off_label_losses", kDcgan, "--labeler-weight 0 --anti-labeler-weight 0", ""),
      {"tau", kDcgan, "--anti-labeler-decay {}", {}, "--anti-labeler-weight 0"},
      {"label_type", kDcgan, {}, {{"continuous", ""}, {"discrete", "--no-label-noise"}}},
      {"type_input_to_generator", kDcgan, {}, {{"logits", ""}, {"labels", "--label-input labels"}}},
      {"loss_function",
       kDcgan,
       {},
       {{"0", "--adversarial-loss both"},
        {"1", ""},
        {"2", "--adversarial-loss minimax"},
        {"3", "--adversarial-loss both --label-loss cross-entropy"},
        {"4", "--label-loss cross-entropy"},
        {"5", "--adversarial-loss minimax --label-loss cross-entropy"}}},
      {"conv_hidden_num", kBegan, "--width {}"},
      {"z_num", kBegan, "--code-size {}"},
      {"g_lr", kBegan, "--generator-rate {}"},
      {"d_lr", kBegan, "--discriminator-rate {}"},
      {"lr_update_step", kBegan, "--halve-rates-every {}"},
      {"gamma", kBegan, "--image-ratio {}"},
      {"gamma_label", kBegan, "--label-ratio {}"},
      {"lambda_k", kBegan, "--image-margin-rate {}"},
      {"lambda_l", kBegan, "--label-margin-rate {}"},
      on_off("no_third_margin", kBegan, "--no-third-margin", ""),
      {"zeta", kBegan, "--third-ratio {}", {}, "--no-third-margin"},
      {"lambda_z", kBegan, "--third-margin-rate {}", {}, "--no-third-margin"},
      {"label_loss",
       kBegan,
       {},
       {{"squarediff", ""},
        {"absdiff", "--label-loss absolute"},
        {"xe", "--label-loss cross-entropy"}}},
  };
  return all;
}

/// The flags that Translation reads itself, and what stands for each after a command.
const std::map<std::string, std::string_view>& special_flags() {
  static const std::map<std::string, std::string_view> flags = {
      {"batch_size", "--batch-size, which counts the rows of all towers together"},
      {"cc_n_layers", "--node-layers, which counts hidden layers"},
      {"critic_layers", "--critic-layers, which counts hidden layers"},
      {"data_dir", "--data"},
      {"dataset", "--data"},
      {"descrip", "--out"},
      {"dry_run", "--dry-run"},
      {"is_pretrain", "the command pretrain"},
      {"is_train", "the command train"},
      {"load_path", "--resume --out"},
      {"log_dir", "--out"},
      {"model_type", "--model"},
      {"num_gpu", "--towers and --devices"},
      {"num_iter", "--steps"},
      {"pretrain_iter", "--steps, or in train, --controller-steps"},
      {"pt_load_path", "--controller"}};
  return flags;
}

/// These have no effect in the original, or switch to variants that the paper does not use.
const Words& unhonoured_flags() {
  static const Words flags = split(
      "beta2 build_all build_pretrain build_train do_shuffle fakeLabels_distribution gamma_k "
      "gamma_l gamma_m grayscale label_specific_noise lambda_m log_level max_step n_stab_proj "
      "num_log_samples num_worker optimizer pretrain_LabelerR pretrain_LabelerR_no_of_iters "
      "pt_factorized reconstr_loss separate_labeler split stab_proj use_gpu",
      ' ');
  return flags;
}

Words original_flags() {
  Words names = unhonoured_flags();
  for (const Rule& rule : rules()) names.emplace_back(rule.original);
  for (const auto& [name, ours] : special_flags()) names.push_back(name);
  return names;
}

/// "num_gpu" for "--num_gpu" and "--num_gpu=8"; empty for a word that is no long flag.
std::string flag_name(const std::string& word) {
  return word.starts_with("--") ? word.substr(2, word.find('=') - 2) : "";
}

bool is_original_flag(const std::string& word) {
  return std::ranges::count(original_flags(), flag_name(word)) > 0;
}

bool is_tensorflow_checkpoint(const fs::path& path) {
  return path.extension() == ".index" || path.extension() == ".meta" ||
         path.extension().string().starts_with(".data-") ||
         std::ranges::any_of(
             std::array{".index", ".meta", "/checkpoint", "/checkpoints/checkpoint",
                        "/controller/checkpoints/checkpoint", "/cc_params.json"},
             [&](const char* ending) { return fs::exists(path.string() + ending); });
}

class Translation {
 public:
  Translation(std::span<const std::string> arguments, const Ranks& ranks) : ranks_(ranks) {
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
      const std::string name = flag_name(*word);
      if (!is_original_flag(*word)) {
        if (name.find('_') != std::string::npos) {
          throw InputError("the original has no flag --{:.80}. {}", name,
                           suggest_name(name, original_flags(), "original's flags", "--"));
        }
        own_words_.push_back(*word);
      } else if (const std::size_t equals = word->find('='); equals != std::string::npos) {
        flags_[name] = word->substr(equals + 1);
      } else if (name == "dry_run") {
        flags_[name] = "true";
      } else if (word + 1 == arguments.end() || word[1].starts_with("--")) {
        throw InputError("--{} needs a value", name);
      } else {
        flags_[name] = *++word;
      }
    }
  }

  Words translate() {
    choose_command();
    add_data();
    add_towers();
    add_steps();
    for (const Rule& rule : rules()) apply(rule);
    if ((scope_ & kScm) != 0) add_layers();
    for (const auto& [name, value] : flags_) {
      const bool never = std::ranges::count(unhonoured_flags(), name) > 0;
      log_warning(
          "--{} is ignored: {}", name,
          never ? "this program does not have it" : "it has no effect on what this command trains");
    }
    words_.insert(words_.end(), own_words_.begin(), own_words_.end());
    return words_;
  }

 private:
  /// A flag that nothing takes gets a warning.
  std::optional<std::string> take(std::string_view name) {
    auto entry = flags_.extract(std::string(name));
    return entry ? std::optional(entry.mapped()) : std::nullopt;
  }

  bool take_switch(std::string_view name) {
    const std::optional<std::string> value = take(name);
    return value && !choose(on_off(name, kAll, "on", ""), *value).empty();
  }

  std::optional<std::int64_t> take_count(std::string_view name, int least) {
    const std::optional<std::string> text = take(name);
    if (!text) return std::nullopt;
    int count = 0;
    const char* end = text->data() + text->size();
    if (const auto [stop, error] = std::from_chars(text->data(), end, count);
        error != std::errc() || stop != end || count < least) {
      throw InputError(R"(--{}: expected a whole number from {} up, not "{}")", name, least, *text);
    }
    return count;
  }

  static std::string_view choose(const Rule& rule, const std::string& value) {
    Words names;
    for (const auto& [name, ours] : rule.choices) {
      if (name == to_lower(value)) return ours;
      names.emplace_back(name);
    }
    throw InputError(R"(--{}: expected one of {}, not "{}")", rule.original, list_some(names),
                     value);
  }

  template <typename Value>
  void add(const char* flag, const Value& value) {
    words_.insert(words_.end(), {flag, fmt::to_string(value)});
  }

  void apply(const Rule& rule) {
    if (!rule.idle_beside.empty() &&
        !std::ranges::search(words_, split(rule.idle_beside, ' ')).empty())
      return;
    const std::optional<std::string> value =
        (rule.scope & scope_) == 0 && rule.scope != kAll ? std::nullopt : take(rule.original);
    if (!value) return;
    for (const std::string& word :
         split(rule.choices.empty() ? rule.ours : choose(rule, *value), ' ')) {
      if (!word.empty()) words_.push_back(word == "{}" ? *value : word);
    }
  }

  /// The run that a path names, in itself, by one of its files, or by its name under --log_dir.
  fs::path find_run(std::string_view flag, const fs::path& given) const {
    for (const fs::path& path :
         {given, log_dir_ / given, log_dir_ / (dataset_name() + "_" + given.string())}) {
      if (RunFolder{path}.holds_run()) return path;
      if (is_tensorflow_checkpoint(path)) {
        throw InputError(
            "--{} {} is a TensorFlow checkpoint, which this program cannot read. Train the model "
            "again; the controller takes seconds.",
            flag, path.string());
      }
      for (const fs::path& above : {path.parent_path(), path.parent_path().parent_path()}) {
        if (fs::exists(path) && RunFolder{above}.holds_run()) return above;
      }
    }
    throw InputError(
        "--{} {} is not a run of this program: expected a folder with a run.json. TensorFlow "
        "checkpoints cannot be read.",
        flag, given.string());
  }

  /// Rank 0 alone sees run folders.
  std::optional<RunFolder> take_run(std::string_view flag) {
    const std::string given = take(flag).value_or("");
    if (given.empty()) return std::nullopt;
    return RunFolder{ranks_.broadcast(ranks_.leads() ? find_run(flag, given).string() : "")};
  }

  std::string dataset_name() const {
    return fs::path(dataset_.value_or("celebA")).filename().string();
  }

  fs::path new_folder() {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    localtime_r(&now, &local);
    const std::string description = take("descrip").value_or("");
    const std::string name = fmt::format("{}_{:%m%d_%H%M%S}{}{}", dataset_name(), local,
                                         description.empty() ? "" : "_", description);
    fs::path folder = log_dir_ / name;
    for (int n = 2; fs::exists(folder); ++n) folder = log_dir_ / fmt::format("{}-{}", name, n);
    return ranks_.broadcast(folder.string());
  }

  void choose_command() {
    log_dir_ = take("log_dir").value_or("logs");
    dataset_ = take("dataset");
    model_ = take("model_type").value_or("");
    if (!model_.empty())
      model_ = choose({"model_type", kAll, {}, {{"dcgan", "dcgan"}, {"began", "began"}}}, model_);
    const bool pretrains = take_switch("is_pretrain");
    const bool trains = take_switch("is_train");
    const bool idle = !pretrains && !trains;
    if (trains && model_.empty())
      throw InputError("--is_train True needs --model_type dcgan or began");

    loaded_ = take_run("load_path");
    std::optional<RunFolder> lender = take_run("pt_load_path");
    if (lender && (loaded_ || pretrains)) {
      throw InputError(
          "--pt_load_path takes a finished controller for a new run, so it cannot go with {}. To "
          "train a run further, pass it as --load_path alone.",
          loaded_ ? "--load_path" : "--is_pretrain True");
    }
    if (idle && lender) std::swap(loaded_, lender);
    if (!loaded_ && !lender && !flags_.contains("causal_model")) {
      throw InputError("--causal_model is missing. For the graphs' names, run: {} graph list",
                       program_name());
    }
    if (idle) {
      log_warning("neither --is_pretrain nor --is_train is True, so this only checks the input.{}",
                  loaded_ ? fmt::format(" To draw from the run: {} sample {} --help",
                                        program_name(), shell_word(loaded_->path.string()))
                          : "");
    } else if (!pretrains && !loaded_ && !lender) {
      log_warning("no controller is loaded, so one is pretrained as if --is_pretrain were True");
    }

    images_ = idle && loaded_ ? read_record(*loaded_, ranks_).options.images : trains;
    if (pretrains || (!loaded_ && !lender)) scope_ |= kScm;
    if (trains) scope_ |= model_ == "dcgan" ? kDcgan : kBegan;
    words_ = {images_ ? "train" : "pretrain"};
    if (!loaded_) add("--preset", "paper");
    if (images_ && !model_.empty()) add("--model", model_);
    if (lender) add("--controller", lender->path.string());
    if (loaded_) words_.emplace_back("--resume");
    add("--out", (loaded_ ? loaded_->path : new_folder()).string());
    if (take_switch("dry_run") || idle) words_.emplace_back("--dry-run");
    // In the original, the generator's width does not move the others'.
    if (flags_.contains("gf_dim") && !flags_.contains("df_dim") && (scope_ & kDcgan) != 0 &&
        !loaded_) {
      flags_["df_dim"] = fmt::to_string(gan_defaults(ImageModel::dcgan, /*paper=*/true).width);
    }
  }

  void add_data() {
    const std::optional<std::string> data_dir = take("data_dir");
    if (loaded_ && !data_dir && !dataset_) return;
    const fs::path parent = data_dir.value_or("data");
    fs::path data = parent / dataset_.value_or("celebA");
    // Where `data download celeba` puts it.
    if (!dataset_ && !fs::exists(data) && fs::exists(parent / "celeba")) data = parent / "celeba";
    if (!dataset_ && !fs::exists(data) && std::ranges::count(own_words_, "--data") == 0) {
      throw InputError("{0} does not exist. To get it: {1} data download celeba --to {2}",
                       data.string(), program_name(), shell_word(data.string()));
    }
    add("--data", data.string());
    if (!loaded_) add("--holdout", 0);  // the original trains on every row
  }

  void add_towers() {
    const std::optional<std::int64_t> asked = take_count("num_gpu", 0);
    const std::int64_t towers = std::max<std::int64_t>(asked.value_or(1), 1);
    if (asked == 0) add("--devices", "cpu");
    if (const int gpus = asked > 0 ? gpu::count() : 0; asked > gpus) {
      log_warning("--num_gpu is {}, but this machine has {}, so {} will run on {}", towers,
                  count_of(gpus, "GPU"), count_of(towers, "tower"),
                  gpus == 0 ? "the CPU" : "what there is");
    }
    add("--towers", towers);

    const std::optional<std::int64_t> batch = take_count("batch_size", 1);
    if (loaded_ && !batch && !asked) return;
    const std::int64_t usual =
        paper_batch_per_tower(model_ == "dcgan" ? std::optional(ImageModel::dcgan) : std::nullopt);
    add("--batch-size", batch.value_or(usual) * towers * ranks_.count);
  }

  /// The original counts the output layer too.
  void add_layers() {
    if (const auto layers = take_count("cc_n_layers", 1)) add("--node-layers", *layers - 1);
    if (const auto layers = take_count("critic_layers", 1)) add("--critic-layers", *layers - 1);
  }

  /// In the original, a loaded run takes that many steps more.
  std::int64_t steps_done(const char* stage) const {
    if (!loaded_) return 0;
    return std::stoll(ranks_.broadcast(fmt::to_string(loaded_->checkpoints(stage).newest_step())));
  }

  void add_steps() {
    if (const auto steps = (scope_ & kScm) != 0 ? take_count("pretrain_iter", 1) : std::nullopt) {
      add(images_ ? "--controller-steps" : "--steps", steps_done(kScmStage) + *steps);
      // There it is only an upper limit.
      flags_.try_emplace("min_tvd", fmt::to_string(paper_wgan_options().stop_tvd));
    }
    if (const auto steps = (scope_ & kImages) != 0 ? take_count("num_iter", 1) : std::nullopt) {
      add("--steps", steps_done(kImageStage) + *steps);
    }
  }

  const Ranks& ranks_;
  std::map<std::string, std::string> flags_;  // the original's that nothing has taken yet
  Words own_words_;
  Words words_;

  fs::path log_dir_;
  std::optional<std::string> dataset_;
  std::string model_;
  std::optional<RunFolder> loaded_;
  bool images_ = false;
  unsigned scope_ = 0;  // what this command trains
};

}  // namespace

bool is_original_command(std::span<const std::string> arguments, const CLI::App& app) {
  for (const std::string& word : arguments) {
    if (app.get_subcommand_no_throw(word) != nullptr) return false;
    if (is_original_flag(word)) return true;
  }
  return false;
}

Words translate_original_command(std::span<const std::string> arguments, const Ranks& ranks) {
  Words words = Translation(arguments, ranks).translate();
  Words quoted(words.size());
  std::ranges::transform(words, quoted.begin(), shell_word);
  log_info("In this program's own flags, that is:\n  {} {}", program_name(),
           fmt::join(quoted, " "));
  return words;
}

void refuse_original_flag(const std::string& flag, const std::string& command) {
  if (!is_original_flag(flag) || (command != "train" && command != "pretrain")) return;
  std::string advice = "Leave the command out to use the original's flags.";
  const auto rule = std::ranges::find(rules(), flag_name(flag), &Rule::original);
  if (const auto special = special_flags().find(flag_name(flag));
      special != special_flags().end()) {
    advice = fmt::format("Use {}.", special->second);
  } else if (rule != rules().end() && !rule->ours.empty()) {
    advice = fmt::format("Use {}.", rule->ours.substr(0, rule->ours.find(' ')));
  }
  throw InputError(
      "{} is the original's spelling, which works only without a command such as {}. {}", flag,
      command, advice);
}

}  // namespace causalgan::app
