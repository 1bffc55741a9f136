#pragma once

namespace causalgan {

inline constexpr int kSmallestImage = 16;
inline constexpr int kLargestImage = 256;

struct GanOptions {
  int image_size = 0;  ///< 0 picks it from the data, before any network is built
  int channels = 0;    ///< likewise
  int width = 32;      ///< channels next to the image; they double with each halving of its side
  int noise_size = 64;
  double generator_rate = 1e-3;
  double discriminator_rate = 1e-3;  ///< also the two labelers'
  double penalty_weight = 0.2;       ///< on the discriminator's gradient, as for 32 x 32 images
  double labeler_weight = 2;
  double anti_labeler_weight = 1;    ///< at the start; 0 leaves that network out
  double anti_labeler_decay = 3000;  ///< steps in which its weight falls by a factor of e
  double altered_share = 0.25;       ///< of generated rows with one label redrawn (see CausalGan)
  double average_decay = 0.995;      ///< of the generator's moving average
};

}  // namespace causalgan
