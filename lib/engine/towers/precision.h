#pragma once

namespace causalgan {

/// The precision of the networks' matrix products and convolutions. The weights that Adam updates,
/// its moments and the summed gradients are always float32.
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
