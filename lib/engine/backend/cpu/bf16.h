#pragma once

#include <utility>

#include "causalgan/engine/backend/cpu/simd.h"

// Products in bfloat16 on the CPU. The tensors stay in float32, and only the factors are rounded on
// their way into the product, so that every other kernel serves both precisions.
namespace causalgan {

/// Whether the processor has AVX512-BF16.
bool has_bf16_products();

/// While this lives, it decides whether multiply_panel on its thread rounds the factors.
class Bf16Products {
 public:
  explicit Bf16Products(bool are_on) : were_on_(std::exchange(are_on_, are_on)) {}
  Bf16Products(const Bf16Products&) = delete;
  Bf16Products& operator=(const Bf16Products&) = delete;
  ~Bf16Products() { are_on_ = were_on_; }

  static bool are_on() { return are_on_; }

 private:
  static inline thread_local bool are_on_ = false;  // NOLINT(*-identifier-naming): it is private
  bool were_on_;
};

/// Whether the processor also has AMX's tiles, and the system lets this process use them. On such a
/// processor, AVX512-BF16 alone would be no faster than float32.
bool has_bf16_tiles();

/// Does multiply_panel's work with rounded factors. It returns false, and does nothing, for a shape
/// at which rounding would cost more time than it saves.
bool multiply_panel_in_bf16(const PanelProduct& product, bool uses_tiles = has_bf16_tiles());

}  // namespace causalgan
