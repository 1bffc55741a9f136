#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>

namespace causalgan {

/// Names what random values are used for, so that each use has a stream of its own. The numbers are
/// part of the generator's key, so changing one changes the results of every run.
enum class Purpose : std::uint8_t {
  initial_weights = 1,
  shuffle = 2,
  paired_labels = 3,  ///< draws the generated labels that a real row is interpolated with
  interpolation = 4,
  generated_labels = 5,
  image_noise = 6,
  flip = 7,
  sampled_labels = 8,
  sampled_image_noise = 9,
  demo_labels = 10,
  demo_style = 11,
  altered_labels = 12,
  twin_image_noise = 13,
  real_pixel_noise = 14,
  generated_pixel_noise = 15,
  evidence = 16,
  acceptance = 17,
  abduction = 18,
  evaluation = 19,
  replicate = 20,
  missing_values = 21,
  real_augmentation = 22,
  generated_augmentation = 23,
  hidden_labels = 24,
  edit_targets = 25,
  label_cells = 26,
  image_components = 27,
  start_noise = 28,
};

/// The SplitMix64 generator (Steele, Lea and Flood, 2014), whose value i is a hash of key + i *
/// gamma.
class Random {
 public:
  explicit Random(std::uint64_t key) : counter_(key) {}

  /// Starts the stream of one row at one step. The stream is the same whichever tower or microbatch
  /// holds the row.
  Random(std::uint64_t seed, Purpose purpose, std::uint64_t step, std::uint64_t row)
      : Random(Random(seed).at(static_cast<std::uint64_t>(purpose)).at(step).at(row)) {}

  /// Derives an independent stream for each `index`, without advancing this generator.
  Random at(std::uint64_t index) const { return Random(mix(mix(counter_ + kGamma) ^ index)); }

  std::uint64_t bits() { return mix(counter_ += kGamma); }

  /// Draws a uniform value strictly between 0 and 1.
  float uniform() { return to_unit(bits() >> 41U); }

  /// Draws a uniform value strictly between 0 and 1 with 52 random bits, for probabilities that a
  /// float cannot resolve.
  double fine_uniform() { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-52; }
  float uniform(float low, float high) { return low + (high - low) * uniform(); }

  /// Draws a standard normal value by Box and Muller's method.
  float normal() {
    const std::uint64_t word = bits();
    const float radius = std::sqrt(-2 * std::log(to_unit(word >> 41U)));
    return radius * std::cos(2 * std::numbers::pi_v<float> * to_unit(word & 0x7fffffU));
  }

 private:
  static constexpr std::uint64_t kGamma = 0x9e3779b97f4a7c15;

  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111eb;
    return z ^ (z >> 31U);
  }

  /// Divides the range from 0 to 1 into 2^23 equal cells, and returns the middle of cell number
  /// `cell`. A float holds that value exactly.
  static float to_unit(std::uint64_t cell) {
    return (static_cast<float>(static_cast<std::int32_t>(cell)) + 0.5F) * 0x1p-23F;
  }

  std::uint64_t counter_;
};

using RandomOfRow = std::function<Random(std::int64_t row)>;

}  // namespace causalgan
