#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace causalgan {

/// A place among those who share something.
struct Share {
  int index = 0;
  int count = 1;
};

/// This process's place among those that train one model. The default is a process on its own.
///
/// Every method but `leads` is collective: all ranks must call it, in the same order, on the
/// thread that made the RankSession.
struct Ranks {
  int index = 0;
  int count = 1;
  int machine = 0;  ///< the lowest rank on this machine

  /// Rank 0 alone reads and writes the run folder, so the others need not see it.
  bool leads() const { return index == 0; }

  /// Replaces `values` with their sum over the ranks, which is the same on each, bit for bit.
  void sum(std::span<float> values) const;
  /// Whether any rank passes true. It returns only once all have called it.
  bool any(bool flag) const;
  /// Every rank's text, in rank order.
  std::vector<std::string> gather(const std::string& text) const;
  std::vector<int> gather(int number) const;
  /// Rank 0's text.
  std::string broadcast(const std::string& text) const { return gather(text).front(); }
  /// Replaces `values` with rank 0's.
  void broadcast(std::span<float> values) const;

  /// This rank's place among those on its machine that pass the same `resource`.
  Share share(const std::string& resource) const;
  /// Numbers the items of all ranks in rank order: the place of the first of this rank's `own`.
  Share enumerate(int own) const;
  /// Throws InputError on every rank, naming the first fact on which two of them differ.
  void require_same(const std::map<std::string, std::string>& facts) const;
  /// The same for whether a flag was given.
  void require_same_flag(const std::string& flag, bool given) const {
    require_same({{flag, given ? "given" : "absent"}});
  }
};

}  // namespace causalgan
