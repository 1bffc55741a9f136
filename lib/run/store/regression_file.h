#pragma once

#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/scm/mechanisms/scm.h"

// An SCM's regressions in its safetensors file: their structure as JSON in the metadata, and
// a tensor of coefficients, [1 + replicates, coefficients], for each node.
namespace causalgan {

void put_regressions(TensorFile& file, const Scm& scm);

/// Returns null if the file has none. Throws InputError if they do not fit the model.
std::shared_ptr<const Regressions> get_regressions(const TensorFile& file, const ScmModel& model);

}  // namespace causalgan
