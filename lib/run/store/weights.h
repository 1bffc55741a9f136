#pragma once

#include "controller/controller.h"
#include "gan/generator.h"
#include "run/store/record.h"

// A run's weights for sampling. Loading throws InputError if they are missing or do not fit.
namespace causalgan {

struct Editor;

/// Rank 0 reads it for all.
Controller load_controller(const RunFolder& folder, const RunRecord& record,
                           const Ranks& ranks = {});
Generator load_generator(const RunFolder& folder, const RunRecord& record);
Editor load_editor(const RunFolder& folder, const RunRecord& record);

/// Writes the networks' weights, and the regressions if it has any.
void save_controller(const fs::path& path, const Controller& controller);
void save_editor(const fs::path& path, const Editor& editor);
void save_weights(const fs::path& path, const ParameterLayout& layout, const at::Tensor& weights);

}  // namespace causalgan
