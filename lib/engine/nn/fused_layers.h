#pragma once

#include "causalgan/engine/nn/junction.h"

// The layers' work in fused kernels, for GPUs. Where the kernels do not suit, each function returns
// undefined tensors or false, and the layer then computes with LibTorch. A `leak` of 1 means no
// activation.
namespace causalgan {

/// Whether this bias can be fused into a layer that reads `images`.
bool fuses_bias(const at::Tensor& images, const at::Tensor& bias);

/// leaky_relu(images + bias), which may overwrite `images`. `fuses_bias` must hold.
at::Tensor fused_bias_activation(const at::Tensor& images, const at::Tensor& bias, float leak);

/// leaky_relu(images[0] + images[1]), for two tensors of one shape.
at::Tensor fused_sum_activation(const TensorPair& images, float leak);

/// Takes a gradient back through the activation that gave `output`, and scales each row by its
/// factor. Returns the result, and its sums over each row's pixels in float32. Either step is left
/// out if its tensor is undefined, and without both it returns only the sums.
TensorPair fused_activation_gradient(const at::Tensor& gradient, const at::Tensor& output,
                                     float leak, const at::Tensor& row_factors = {});

/// Returns leaky_relu(x (1 + scale) + shift), and each row's 1 + scale.
TensorPair fused_modulation(const at::Tensor& x, const at::Tensor& by, float leak);

/// The gradients of that by `x` and by `by`. `output` is undefined if there was no activation.
TensorPair fused_modulation_gradient(const at::Tensor& gradient, const at::Tensor& x,
                                     const at::Tensor& gain, const at::Tensor& output, float leak);

/// GroupNorm and its activation. It saves the input, the means and the inverse deviations.
at::Tensor fused_group_norm(const at::Tensor& input, const at::Tensor& weight,
                            const at::Tensor& bias, int groups, double epsilon, float leak,
                            Saved& saved);

/// Returns the gradient by that GroupNorm's input, and each row's by its weight and by its bias.
std::array<at::Tensor, 3> fused_group_norm_gradient(const at::Tensor& gradient, const Saved& saved,
                                                    const at::Tensor& weight);

/// While this lives, `add_to_sums` on its thread only notes its work, and `finish` does all of it
/// in one kernel. A backward pass would otherwise start two or three for each parameter.
class PendingSums {
 public:
  PendingSums();
  PendingSums(const PendingSums&) = delete;
  PendingSums& operator=(const PendingSums&) = delete;
  ~PendingSums();

  void finish();

 private:
  friend void add_to_sums(const at::Tensor& sums, const at::Tensor& gradient);

  std::vector<TensorPair> parts_;  // each has flat sums, and the rows to add to them
  PendingSums* outer_;
};

/// Adds a gradient to a parameter's `sums`, which it must be the only one to get within a
/// PendingSums. If it has one dimension more, its rows are added up. It must not change afterwards.
void add_to_sums(const at::Tensor& sums, const at::Tensor& gradient);

}  // namespace causalgan
