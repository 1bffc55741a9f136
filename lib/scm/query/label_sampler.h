#pragma once

#include <optional>
#include <vector>
#include "causalgan/scm/query/weighting.h"

namespace causalgan {

/// An endless stream of label rows that answer a query.
///
/// An intervention replaces its node's mechanism. Where the evidence can be enumerated, rows are
/// drawn from the exact posterior, however rare the evidence is. Otherwise, weighted rows are
/// accepted in proportion to their weights. The rows depend on the seed, and not on how many are
/// taken at a time.
class LabelSampler {
 public:
  /// `scm` must outlive this object. Throws InputError if the model finds the evidence
  /// impossible, or as `twin_scm` does. If hidden causes leave the whole row open but not the nodes
  /// in `enough`, then only those get their values.
  LabelSampler(const Scm& scm, const Query& query, std::uint64_t seed,
               std::span<const int> enough = {});

  /// Returns the values of the next `rows` rows, as [rows, nodes].
  std::vector<float> next(std::int64_t rows);

  /// Logs a warning if the evidence is nearly impossible, or the rows are only approximate.
  void warn() const;

 private:
  void measure_weights();

  std::shared_ptr<const Scm> twin_;  // null for an ordinary query
  std::size_t nodes_;
  std::string question_;
  std::uint64_t seed_;
  Weighting weighting_;
  std::optional<Enumeration> exact_;
  double mass_ = 1;             // the evidence's probability or density
  double bound_ = 1;            // a row of this weight is always accepted
  double excess_ = 0;           // the share of the total weight that lies above bound_
  std::vector<float> waiting_;  // rows that were accepted, but not yet returned
  std::int64_t tried_ = 0;
};

}  // namespace causalgan
