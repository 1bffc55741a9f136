#pragma once

#include <span>

#include "controller/controller.h"
#include "data/image.h"
#include "gan/generator.h"
#include "query/query.h"

namespace causalgan {

/// A captioned panel of `count` samples for each query. All panels share their image noise.
Image draw_samples(const Controller& controller, const Generator& generator,
                   std::span<const Query> queries, std::int64_t count, std::uint64_t seed);

}  // namespace causalgan
