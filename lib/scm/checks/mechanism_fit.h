#pragma once

#include "causalgan/scm/checks/label_fit.h"

namespace causalgan {

/// The clearest way in which one node's mechanism disagrees with the data.
struct Misfit {
  int node = 0;
  std::string text;  ///< An example is "x is 0 in 65% of the data, but in 9% of the samples".
};

/// Judges each mechanism on its own, by giving it the parents' values of real rows and comparing
/// its draws with the node's real values, in all rows and within each cell of each parent. The
/// chance that a correct model has any misfit is about 1% at most, whatever the table's size.
///
/// `groups` holds each row's group, or is empty if the rows are independent. The SCM must
/// not be the paper's, which has no explicit distributions.
std::vector<Misfit> find_misfits(const Scm& scm, const Labels& data, const LabelComparison& cells,
                                 std::uint64_t seed, std::span<const std::uint32_t> groups = {});

/// Judges each node by its marginal shares alone, which is all that the paper WGAN allows.
std::vector<Misfit> find_marginal_misfits(const LabelComparison& cells, const LabelCounts& model);

}  // namespace causalgan
