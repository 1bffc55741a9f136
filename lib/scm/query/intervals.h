#pragma once

#include "causalgan/scm/query/estimate.h"

namespace causalgan {

/// How far each of the SCM's replicates moves an answer. All of them answer on the same few
/// thousand individuals, whose noise therefore cancels. `rows` is the size of the data, as a
/// smaller error needs more individuals. The result is empty if the SCM has no replicates,
/// or if the evidence is too rare for so few individuals.
std::vector<double> replicate_shifts(const Scm& scm, const Query& query, const Target& target,
                                     const Sampling& sampling, std::int64_t rows);

/// The 95% interval of an estimate, from its replicates' shifts and its own sampling error. With
/// 100 replicates or more it follows their percentiles, and with fewer, their deviation. `one_row`
/// is how far a single row of the data could move it, which no number of equal rows can rule out.
std::optional<Range> interval_of(const Estimate& estimate, std::vector<double> shifts,
                                 double one_row);

}  // namespace causalgan
