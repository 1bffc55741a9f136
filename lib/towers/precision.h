#pragma once

namespace causalgan {

/// Of the networks' products. Weights, sums of gradients and Adam are always float32.
enum class Precision {
  fp32,
  tf32,  ///< float32 with 10-bit fractions inside a GPU's products; on a CPU the same as fp32
  bf16,
};

constexpr const char* precision_name(Precision precision) {
  if (precision == Precision::fp32) return "fp32";
  return precision == Precision::tf32 ? "tf32" : "bf16";
}

}  // namespace causalgan
