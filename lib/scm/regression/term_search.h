#pragma once

#include "causalgan/scm/regression/glm.h"
#include "causalgan/scm/regression/observed_rows.h"
#include "causalgan/scm/regression/terms.h"

namespace causalgan {

/// Chooses the terms that predict `response` better than `linear`'s features alone do: steps,
/// hinges, levels, and products of up to three factors. `values` is [rows, nodes], and `groups` has
/// each row's group or is empty.
///
/// It works in rounds, as MARS does (Friedman 1991). Each tries every axis times every axis and
/// chosen term, adds those that lower the deviance by more than chance would, and drops those that
/// are no longer needed. The result depends on no seed, and not on the order of the nodes.
Terms choose_terms(const FeatureList& linear, std::span<const float> values,
                   const Response& response, std::span<const std::uint32_t> groups);

/// The same with one more axis, the response's linear prediction, if it is a measurement with many
/// parents. An effect often grows with the outcome's own level, which no single parent shows. The
/// axis is added to `linear` if a term reads it.
Terms choose_terms_with_score(FeatureList& linear, std::span<const float> values,
                              const Response& response, std::span<const std::uint32_t> groups);

}  // namespace causalgan
