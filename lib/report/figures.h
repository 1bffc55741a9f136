#pragma once

#include <array>
#include <span>

#include "controller/controller.h"
#include "data/images/image.h"
#include "gan/generator.h"
#include "query/counterfactual.h"
#include "query/query.h"
#include "report/grid.h"

namespace causalgan {

/// `count` samples under a caption that states the query.
Panel draw_panel(const Controller& controller, const Generator& generator, const Query& query,
                 std::int64_t count, std::uint64_t seed);

/// Each individual's picture without the action, and with it, from the same noise.
std::array<Panel, 2> draw_worlds(const Generator& generator, const Worlds& worlds,
                                 const std::vector<Assignment>& interventions, std::uint64_t seed);

/// A captioned panel of `count` samples for each query. All panels share their image noise.
Image draw_samples(const Controller& controller, const Generator& generator,
                   std::span<const Query> queries, std::int64_t count, std::uint64_t seed);

}  // namespace causalgan
