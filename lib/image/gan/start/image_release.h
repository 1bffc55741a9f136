#pragma once

#include "causalgan/image/gan/inputs.h"
#include "causalgan/image/gan/start/image_statistics_model.h"
#include "causalgan/privacy/release.h"

namespace causalgan {

/// Fits a ImageStatisticsModel to noisy sums over the `rows` of `data`, and uses up `release`.
///
/// `units` is the public number of rows. With the noise, it decides how fine a model the sums can
/// carry. Every bound that rows are clipped to comes from earlier noisy rounds or from the
/// SCM, so the defaults suit images of any contrast.
ImageStatisticsModel release_image_model(const ImageData& data, std::span<const std::int64_t> rows,
                                         std::int64_t units, const GanOptions& options,
                                         std::uint64_t seed, Release& release);

}  // namespace causalgan
