#pragma once

#include "causalgan/engine/backend/gpu.h"
#include "causalgan/engine/nn/eigenbases.h"

namespace causalgan {

/// SOAP's hundreds of small matrix products for a whole network, as three pieces of work. Each
/// piece reads and writes fixed buffers and changes no state, so a GPU can replay it as one graph.
struct SoapProducts {
  /// The work reads `gradient` and the bases anew whenever it runs.
  SoapProducts(const ParameterLayout& weights, const Eigenbases& bases, const at::Tensor& gradient);

  /// Replaces each piece with its recording, unless that has been done.
  void record(const Recorder& recorder);

  at::Tensor gradient;
  at::Tensor turned;
  at::Tensor change;
  at::Tensor squares;

  Work turn;       ///< Writes the gradient's coordinates in the bases into `turned`.
  Work turn_back;  ///< Writes the values whose coordinates are `change` into `turned`.
  Work square;     ///< Writes the gradient's covariances into `squares`.

 private:
  bool is_recorded_ = false;
};

}  // namespace causalgan
