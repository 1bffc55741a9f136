#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "causalgan/engine/nn/soap_products.h"

namespace causalgan {

struct AdamOptions {
  double rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double ema_decay = 0;  ///< the decay of the weights' EMA; 0 for no average
  /// Whether Adam runs in Eigenbases, which makes it SOAP. Its rate then starts with a warm-up.
  bool soap = false;
};

/// Some of a group's weights, which a CPU can update apart from the others. With SOAP that is a
/// whole parameter.
struct Piece {
  std::size_t parameter;  ///< the first that it covers; any others have the same rate
  std::int64_t offset;
  std::int64_t size;
  std::int64_t cost;  ///< an estimate of its update's time, in multiplications
};

/// The piece's part of a flat buffer on the CPU.
std::span<float> floats_in(const at::Tensor& flat, const Piece& piece);

/// A network's weights and their optimiser. Every tensor is flat, as `layout` describes.
struct ParameterGroup {
  ParameterGroup(std::string name, ParameterLayout layout, AdamOptions adam, Random random,
                 at::Device device);

  /// A copy of the weights and the optimiser's state that shares no memory with this group.
  ParameterGroup copy_to(at::Device device) const;

  /// One step of the optimiser and of the EMA, at `rate_factor` times the rate. On the CPU, plain
  /// Adam allocates nothing.
  void step(const at::Tensor& gradient, double rate_factor);

  /// Lets CPUs share one step. The caller first increments `updates`, and then calls this for each
  /// piece, in any order and on any threads.
  void step_piece(const Piece& piece, const at::Tensor& gradient, double rate_factor) const;
  /// The end of `step_piece`, for a piece whose new weights were computed elsewhere.
  void update_ema(const Piece& piece) const;
  /// All that `step_piece` changes apart from the weights and their EMA.
  std::vector<std::span<float>> optimiser_state(const Piece& piece) const;

  /// Does what `step` does, in the kernels that a GPU uses.
  void step_in_kernels(const at::Tensor& gradient, double rate_factor);

  /// Brings `rounded` up to date, unless the last step has, or there is no such copy.
  void round_weights();

  /// The weights to sample with: the EMA, where there is one.
  const at::Tensor& sampling_weights() const { return ema.defined() ? ema : weights; }

  std::string name;
  ParameterLayout layout;
  AdamOptions adam;
  at::Tensor weights;
  at::Tensor first_moment;
  at::Tensor second_moment;
  at::Tensor ema;
  std::optional<Eigenbases> eigenbases;  ///< SOAP has them, and keeps its moments in them.
  std::optional<SoapProducts> products;  ///< With SOAP, `step_in_kernels` makes and keeps these.
  std::vector<Piece> pieces;             ///< in the order of the weights
  std::int64_t updates = 0;
  at::Tensor rates;  ///< each weight's Parameter::rate; undefined if all are 1
  /// A copy of the weights in bfloat16, if the networks compute with one on a GPU.
  at::Tensor rounded;
  /// The count of updates, and LibTorch's of other changes to the weights, when that was made.
  std::pair<std::int64_t, std::int64_t> rounded_at = {-1, -1};
};

}  // namespace causalgan
