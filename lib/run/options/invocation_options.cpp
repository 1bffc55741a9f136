#include "causalgan/run/options/invocation_options.h"

#include "causalgan/run/options/training_options.h"

namespace causalgan {
namespace {

void declare_start_and_length(OptionList& list, Invocation& now, const RunOptions& run) {
  const OptionSection section{list, "Run", "invocation."};
  section.add(now.out, {.flag = "out",
                        .placeholder = "RUN",
                        .help = "The run's folder (default: the next number under runs/)",
                        .common = true});
  section.add(now.resume, {.flag = "resume",
                           .key = "resume",
                           .help = "Continue the run in --out, or start it if there is none",
                           .common = true});
  section.add(now.dry_run, {.flag = "dry-run",
                            .help = "Check the input and print the plan, without writing anything",
                            .common = true});
  section.add(now.checkpoint, {.flag = "checkpoint",
                               .key = "checkpoint",
                               .bounds = {1, kMostSteps, kZeroIsUnset},
                               .placeholder = "STEP",
                               .help = "With --resume, go back to the checkpoint of this step. The "
                                       "same command, given again, goes on from the newest"});
  section.add(now.epochs, {.flag = "epochs",
                           .key = "epochs",
                           .bounds = {1e-9, 1e9, kZeroIsUnset},
                           .help = "Set --steps to this many passes over the data",
                           .excludes = {"steps"}});
  section.add(now.minutes, {.flag = "minutes",
                            .key = "minutes",
                            .bounds = {1e-9, 1e7, kZeroIsUnset},
                            .help = "Save and stop after training for this many minutes",
                            .common = true});
  section.add(
      now.plan_minutes,
      {.flag = "plan-minutes",
       .key = "plan_minutes",
       .bounds = {1e-3, 1e7, kZeroIsUnset},
       .help =
           "Choose the steps so that the whole run takes about this many minutes on this machine",
       .excludes = {"steps", "epochs"},
       .common = true});
  section.add(now.checkpoint_minutes,
              {.flag = "checkpoint-minutes",
               .bounds = {0, 1e7},
               .help = "The most minutes between checkpoints; 0 for no limit",
               .only_for = {{!run.privacy.is_on(), "runs without privacy"}}});

  const OptionSection images{list, "Pictures", "invocation.", kImageStage, run.images};
  images.add(now.allow_changed_images,
             {.flag = "allow-changed-pictures",
              .help = "Resume even if the pictures differ from those that the run began with",
              .only_for = {{now.resume, "--resume"}}});
  images.add(now.cache_dir,
             {.flag = "cache-dir",
              .key = "cache_dir",
              .placeholder = "DIR",
              .help = "Where decoded pictures are kept (default: ~/.cache/causalgan/packs)"});
}

void declare_machine(OptionList& list, Invocation& now, const RunOptions& run) {
  OptionSection machine{list, "Machine", "invocation."};
  machine.add(now.devices, {.flag = "devices",
                            .key = "devices",
                            .placeholder = "LIST",
                            .help = "Where to compute: auto, cpu, cuda, or a list such as "
                                    "cuda:0,cuda:1",
                            .common = true});
  machine.add(now.towers, {.flag = "towers",
                           .key = "towers",
                           .bounds = {1, 1024, kZeroIsUnset},
                           .help = "Copies of the networks in this process, each of which takes a "
                                   "part of every batch (default: chosen from the devices)"});
  machine.add(now.threads,
              {.flag = "threads",
               .key = "threads",
               .bounds = {1, 1024, kZeroIsUnset},
               .help = "CPU threads in this process (default: its share of the cores)"});
  machine.add(now.microbatches,
              {.flag = "microbatches",
               .key = "microbatches",
               .bounds = {1, 1e9},
               .help = "How many pieces a tower cuts its rows into, to save memory"});
  machine.add(now.capture, {.flag = "capture",
                            .key = "capture",
                            .help = "On GPUs, record steps as CUDA graphs and replay them",
                            .negatable = true});
  machine.add(now.fuses, {.flag = "fused-kernels",
                          .help = "Use this program's kernels, each of which replaces several of "
                                  "LibTorch's, on the GPUs on which they pass their check",
                          .negatable = true});
  machine.add(now.deterministic,
              {.flag = "deterministic",
               .help = "On GPUs, use only convolutions that give the same bits every time, so that "
                       "a resumed run ends exactly as an unbroken one. It can be slower"});
  machine.is_offered = run.images;
  machine.add(
      now.precision,
      {{"fp32", Precision::fp32}, {"tf32", Precision::tf32}, {"bf16", Precision::bf16}},
      {.flag = "precision",
       .key = "precision",
       .help = "The number format in which the image networks multiply. On GPUs the "
               "default is tf32, which uses their tensor cores, unless the run is private"});
}

}  // namespace

void declare_invocation_options(OptionList& list, Invocation& now, const RunOptions& run) {
  declare_start_and_length(list, now, run);
  declare_machine(list, now, run);
}

}  // namespace causalgan
