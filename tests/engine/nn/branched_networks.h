#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "causalgan/engine/nn/network.h"

namespace causalgan {

/// LibTorch's own layers, on the parameters of a flat buffer. Autograd differentiates them.
class PlainLayers;

/// A network with branches, and the same function written a second time in plain LibTorch.
struct BranchedNetwork {
  /// The plain function's output.
  at::Tensor expected(const at::Tensor& weights, const at::Tensor& input,
                      const at::Tensor& condition) const;

  std::string name;
  Network network;
  std::function<at::Tensor(const PlainLayers&, const at::Tensor& input,
                           const at::Tensor& condition)>
      plain;
  std::vector<std::int64_t> input_shape;  ///< of kBranchedRows rows
  bool is_piecewise_linear;               ///< in its input
};

inline std::ostream& operator<<(std::ostream& out, const BranchedNetwork& branched) {
  return out << branched.name;
}

inline constexpr int kBranchedRows = 5;
inline constexpr int kConditionWidth = 4;

/// A discriminator, a generator, two U-Nets, and one that uses each junction the other way round.
std::vector<BranchedNetwork> branched_networks();

}  // namespace causalgan
