#include "causalgan/run/use/command_options.h"

#include "causalgan/run/options/training_options.h"

namespace causalgan {
namespace {

void declare_actions(const OptionSection& section, std::vector<std::string>& actions) {
  section.add(actions,
              {.flag = "do",
               .placeholder = "NAME=VALUE",
               .help = "An action: set a node to a value, whatever its causes are. 'age+=10' and "
                       "'dose*=1.1' shift "
                       "its value, and 'Male~uniform' and 'site~a:0.2,b:0.8' draw it afresh"});
}

void declare_evidence(const OptionSection& section, std::vector<std::string>& evidence) {
  section.add(evidence, {.flag = "given",
                         .placeholder = "NAME=VALUE",
                         .help = "An observation: keep only the rows that have this value, or one "
                                 "in a range such as 'x>3' or x=2..4"});
}

void declare_allowance(const OptionSection& section, bool& allows_unidentified) {
  section.add(
      allows_unidentified,
      {.flag = "allow-unidentified",
       .help = "Answer although hidden causes leave the answer open, and mark the output so"});
}

void declare_scenario(const OptionSection& section, ScenarioFlags& scenario) {
  section.add(
      scenario.before,
      {.flag = "before",
       .placeholder = "NAME=VALUE",
       .help =
           "An observation about the world without the action, as for the effect on the treated"});
  section.add(
      scenario.kept,
      {.flag = "keep",
       .placeholder = "NAME",
       .help = "A node that keeps the value it has under --against, or else without any action, "
               "which leaves the direct effect",
       .needs = {"do"}});
  declare_allowance(section, scenario.allows_unidentified);
}

void declare_seed(const OptionSection& section, std::uint64_t& seed) {
  section.add(seed, {.flag = "seed", .help = "The seed of every random value"});
}

}  // namespace

void declare_machine(const OptionSection& section, RunChoice& run) {
  run.devices = "auto";
  section.add(run.devices, {.flag = "devices",
                            .placeholder = "LIST",
                            .help = "Where the image networks compute: auto, cpu, cuda, or a GPU "
                                    "such as cuda:1. Of several, the first is used"});
  declare_threads(section, run.threads);
}

void declare_threads(const OptionSection& section, int& threads) {
  section.add(threads, {.flag = "threads",
                        .bounds = {1, 1024, kZeroIsUnset},
                        .help = "The most CPU threads to compute on (default: one for each core)"});
}

OptionList declare_run_folder(std::string& folder) {
  OptionList list;
  OptionSection{list}.add(folder, {.flag = "run",
                                   .placeholder = "RUN",
                                   .help = "The run's folder",
                                   .positional = true,
                                   .required = true});
  return list;
}

OptionList declare_run_choice(RunChoice& run) {
  OptionList list = declare_run_folder(run.folder);
  OptionSection{list}.add(run.checkpoint,
                          {.flag = "checkpoint",
                           .bounds = {1, kMostSteps, kZeroIsUnset},
                           .placeholder = "STEP",
                           .help = "Use the weights of this step (default: the newest weights)"});
  return list;
}

OptionList declare_sample_options(SampleOptions& options) {
  OptionList list = declare_run_choice(options.run);
  const OptionSection section{list};
  section.add(
      options.count,
      {.flag = "count", .bounds = {1, 1e15}, .help = "How many samples to draw", .letter = 'n'});
  declare_actions(section, options.interventions);
  declare_evidence(section, options.evidence);
  declare_scenario(section, options.scenario);
  section.add(options.against,
              {.flag = "against",
               .placeholder = "NAME=VALUE",
               .help = "The action under which the nodes of --keep get their values",
               .needs = {"keep"}});
  declare_seed(section, options.seed);
  section.add(options.out, {.flag = "out",
                            .placeholder = "PATH",
                            .help = "Where the samples go: labels.csv, grid.png, or a folder/ of "
                                    "images (default: CSV on standard output)"});
  section.add(options.array, {.flag = "array",
                              .placeholder = "FILE.npy",
                              .help = "Also write the pictures, as one NumPy array of bytes"});
  section.add(options.inputs,
              {.flag = "inputs",
               .placeholder = "FILE.npy",
               .help = "Also write what the generator reads for each row: its noise, and then the "
                       "features of its labels"});
  declare_machine(section, options.run);
  return list;
}

OptionList declare_query_options(RunChoice& run, Question& question) {
  OptionList list = declare_run_choice(run);
  const OptionSection section{list};
  section.add(question.targets,
              {.flag = "target",
               .placeholder = "A=v",
               .help = "Values or ranges, for the probability that all of them hold; or a node's "
                       "name, for its mean or the probabilities of its levels",
               .positional = true,
               .required = true});
  declare_actions(section, question.interventions);
  declare_evidence(section, question.evidence);
  section.add(
      question.against,
      {.flag = "against",
       .placeholder = "NAME=VALUE",
       .help = "A second action. The effect is the answer under --do minus that under this"});
  declare_scenario(section, question.scenario);
  section.add(question.rows,
              {.flag = "rows",
               .placeholder = "FILE",
               .help = "Give the expected effect for each row of this table, from its values of "
                       "the nodes that the action does not reach",
               .excludes = {"given", "before", "keep", "samples", "allow-unidentified"},
               .needs = {"do", "against"}});
  section.add(question.out,
              {.flag = "out",
               .placeholder = "FILE",
               .help = "The .csv file for the rows with their effects (default: standard output)",
               .needs = {"rows"}});
  section.add(question.sampling.samples,
              {.flag = "samples",
               .bounds = {100, 1e8},
               .help = "How many rows to draw for an answer that cannot be computed exactly"});
  declare_seed(section, question.sampling.seed);
  declare_threads(section, run.threads);
  return list;
}

OptionList declare_counterfactual_options(RunChoice& run, CounterfactualOptions& options) {
  OptionList list = declare_run_choice(run);
  const OptionSection section{list};
  section.add(
      options.interventions,
      {.flag = "do",
       .placeholder = "NAME=VALUE",
       .help =
           "An action: set a node to a value, or shift or draw it as `sample` does. NAME=@COLUMN "
           "takes each observed individual's value from that column of their table",
       .required = true});
  section.add(options.evidence,
              {.flag = "given",
               .placeholder = "NAME=VALUE",
               .help = "Take only individuals who have this value before the action"});
  declare_scenario(section, options.scenario);
  section.add(options.rows, {.flag = "rows",
                             .placeholder = "FILE",
                             .help = "Take the individuals from this table of observed rows"});
  section.add(options.data,
              {.flag = "data",
               .placeholder = "D",
               .help = "Take the individuals from this dataset, folder of pictures, or picture. "
                       "Labels that they lack are predicted",
               .excludes = {"rows"}});
  section.add(options.held_out, {.flag = "held-out",
                                 .help = "Take the real pictures that the run held out of training",
                                 .excludes = {"rows"}});
  section.add(options.count,
              {.flag = "count",
               .bounds = {1, 1e15, kZeroIsUnset},
               .help = "How many individuals to take (default: all of --rows, and otherwise 64)",
               .letter = 'n'});
  section.add(options.full_size,
              {.flag = "full-size",
               .help = "Write real pictures and their edits at each picture's own size, and not at "
                       "the run's crop and size"});
  declare_seed(section, options.seed);
  section.add(options.out,
              {.flag = "out",
               .placeholder = "PATH",
               .help = "Where the result goes: labels.csv, grid.png, or a folder/ of "
                       "pairs, which real pictures need (default: CSV on standard output)"});
  declare_machine(section, run);
  return list;
}

OptionList declare_audit_options(RunChoice& run, AuditOptions& options) {
  OptionList list = declare_run_folder(run.folder);
  const OptionSection section{list};
  section.add(options.actions,
              {.flag = "do",
               .placeholder = "NAME=VALUE",
               .help = "An action whose effect on the scores is measured. Each is audited alone",
               .required = true});
  section.add(options.evidence, {.flag = "given",
                                 .placeholder = "NAME=VALUE",
                                 .help = "Edit only the pictures that have this value"});
  section.add(options.data,
              {.flag = "data",
               .placeholder = "D",
               .help = "A dataset or a folder of pictures. Labels that they lack are predicted "
                       "(default: the pictures that the run held out)"});
  section.add(options.held_out,
              {.flag = "held-out", .help = "Take only those rows of --data that the run held out"});
  section.add(options.count, {.flag = "count",
                              .bounds = {2, 1e15, kZeroIsUnset},
                              .help = "The most pictures to edit for an action (default: all)",
                              .letter = 'n'});
  section.add(options.full_size,
              {.flag = "full-size",
               .help = "Give the classifier pictures at their own size, and not at the run's crop "
                       "and size",
               .negatable = true});
  section.add(options.threshold,
              {.flag = "threshold",
               .bounds = {-1e30, 1e30},
               .help = "The score above which the classifier decides yes (default: 0.5 if all "
                       "scores lie between 0 and 1, and otherwise 0)"});
  section.add(options.group_by,
              {.flag = "group-by",
               .placeholder = "COLUMN",
               .help = "The column that tells whose each picture is, or none (default: the run's, "
                       "or one that looks like people's ids)"});
  declare_allowance(section, options.allows_unidentified);
  declare_seed(section, options.seed);
  section.add(
      options.out,
      {.flag = "out", .placeholder = "DIR", .help = "A new folder for report.html and pairs.csv"});
  declare_machine(section, run);
  return list;
}

OptionList declare_evaluation_options(RunChoice& run, EvaluationOptions& options) {
  OptionList list = declare_run_choice(run);
  const OptionSection section{list};
  section.add(options.data, {.flag = "data",
                             .placeholder = "D",
                             .help = "The real data to compare with (default: the run's own)"});
  section.add(options.has_moved,
              {.flag = "moved",
               .help = "Take --data for the run's own data in a new place, so that the rows which "
                       "the run held out are kept apart again",
               .needs = {"data"}});
  section.add(options.features,
              {.flag = "features",
               .placeholder = "FILE.pt",
               .help = "A TorchScript model whose features give the Frechet distance, precision "
                       "and recall (default: a classifier that is trained on the spot)"});
  section.add(options.labels_only, {.flag = "labels-only",
                                    .help = "Measure the labels, and leave the images out",
                                    .excludes = {"features", "count", "classifier-steps"}});
  section.add(options.scoring.count, {.flag = "count",
                                      .bounds = {2, 20'000},
                                      .help = "The most real and generated pictures to compare",
                                      .letter = 'n'});
  section.add(options.scoring.classifier_steps,
              {.flag = "classifier-steps",
               .bounds = {1, 1e7},
               .help = "Training steps of each classifier that reads labels from pictures"});
  declare_seed(section, options.scoring.seed);
  declare_machine(section, run);
  return list;
}

OptionList declare_figure_options(FigureOptions& options) {
  OptionList list = declare_run_choice(options.run);
  const OptionSection section{list};
  section.add(options.nodes,
              {.flag = "of", .placeholder = "NODE", .help = "Draw only this node's figures"});
  section.add(options.data, {.flag = "data",
                             .placeholder = "D",
                             .help = "The real data for the tables (default: the run's own)"});
  declare_allowance(section, options.allows_unidentified);
  declare_seed(section, options.seed);
  section.add(options.out, {.flag = "out",
                            .placeholder = "DIR",
                            .help = "The folder to write to (default: RUN/figures)"});
  declare_machine(section, options.run);
  return list;
}

}  // namespace causalgan
