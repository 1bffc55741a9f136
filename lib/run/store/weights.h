#pragma once

#include "causalgan/image/gan/generator.h"
#include "causalgan/run/store/record.h"
#include "causalgan/scm/mechanisms/scm.h"

// A run's weights for sampling. Loading throws InputError if they are missing or do not fit.
namespace causalgan {

struct Editor;
struct TensorFile;

/// Reads and verifies a file that only rank 0 can see. All ranks call it.
TensorFile load_on_every_rank(const fs::path& path, const Ranks& ranks);
/// The weights that `save_weights` wrote.
at::Tensor load_weights(const fs::path& path, const ParameterLayout& layout);

/// Rank 0 reads it for all.
Scm load_scm(const RunFolder& folder, const RunRecord& record, const Ranks& ranks = {});
/// The networks in the first stage's checkpoint of `step`, if it has any.
std::optional<Scm> networks_in(const Checkpoints& checkpoints, std::int64_t step,
                               const RunRecord& record);
Generator load_generator(const RunFolder& folder, const RunRecord& record);
Editor load_editor(const RunFolder& folder, const RunRecord& record);

// A private run saves its `receipt` with the weights (see privacy/receipt.h).

/// Writes whichever of networks and regressions it has.
void save_scm(const fs::path& path, const Scm& scm, const std::string& receipt = "");
void save_editor(const fs::path& path, const Editor& editor, const std::string& receipt = "");
void save_weights(const fs::path& path, const ParameterLayout& layout, const at::Tensor& weights,
                  const std::string& receipt = "");

}  // namespace causalgan
