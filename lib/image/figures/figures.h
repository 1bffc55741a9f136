#pragma once

#include <array>
#include <span>

#include "causalgan/data/images/image.h"
#include "causalgan/image/figures/grid.h"
#include "causalgan/image/gan/generator.h"
#include "causalgan/scm/mechanisms/scm.h"
#include "causalgan/scm/query/counterfactual.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {

/// Draws `count` samples of a query, under a caption that states the query.
Panel draw_panel(const Scm& scm, const Generator& generator, const Query& query, std::int64_t count,
                 std::uint64_t seed);

/// Draws two panels from the same image noise, which show each individual without and with the
/// interventions.
std::array<Panel, 2> draw_worlds(const Generator& generator, const Worlds& worlds,
                                 const std::vector<Assignment>& interventions, std::uint64_t seed);

/// Draws a captioned panel of `count` samples for each query. All panels share their image noise.
Image draw_samples(const Scm& scm, const Generator& generator, std::span<const Query> queries,
                   std::int64_t count, std::uint64_t seed);

}  // namespace causalgan
