#pragma once

#include "causalgan/core/option.h"
#include "causalgan/run/audit/audit.h"
#include "causalgan/run/use/asking.h"
#include "causalgan/run/use/counterfactuals.h"
#include "causalgan/run/use/evaluation.h"
#include "causalgan/run/use/figure_files.h"
#include "causalgan/run/use/sampling.h"

// The options of the commands that use a trained run. Each list is bound to the arguments.
namespace causalgan {

/// Adds --threads, which every command that computes takes. Its variable holds 0 if it is not
/// given.
void declare_threads(const OptionSection& section, int& threads);

/// The run's folder alone, as a positional argument.
OptionList declare_run_folder(std::string& folder);
/// The run's folder, and --checkpoint.
OptionList declare_run_choice(RunChoice& run);

OptionList declare_sample_options(SampleOptions& options);
OptionList declare_query_options(RunChoice& run, Question& question);
OptionList declare_counterfactual_options(RunChoice& run, CounterfactualOptions& options);
OptionList declare_audit_options(RunChoice& run, AuditOptions& options);
OptionList declare_evaluation_options(RunChoice& run, EvaluationOptions& options);
OptionList declare_figure_options(FigureOptions& options);

/// Adds --devices and --threads. As in training, a GPU is used by default if there is one.
void declare_machine(const OptionSection& section, RunChoice& run);

}  // namespace causalgan
