#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace causalgan {

/// A position among `count` parties that share something.
struct Share {
  int index = 0;
  int count = 1;
};

/// Values of which only one rank needs the sum, or has the right copy.
struct Owned {
  static constexpr int kEveryRank = -1;
  std::span<float> values;
  int owner = kEveryRank;
};

/// This process's place among the processes, or ranks, that train one model. The default value
/// describes a process on its own.
///
/// Every method but `leads` is collective: all ranks must call it, in the same order, on the
/// thread that made the RankSession.
struct Ranks {
  int index = 0;
  int count = 1;
  int machine = 0;  ///< identifies this machine by the lowest rank on it
  /// The key under which all texts travel, and with `hides_sums`, all sums too.
  std::string key = {};
  bool hides_sums = false;

  /// Whether this is rank 0. Only that rank reads and writes the run folder, so the others need no
  /// access to it.
  bool leads() const { return index == 0; }

  /// Replaces each part with its sum over the ranks, at least on its owner. All ranks that get a
  /// sum get the same one, bit for bit.
  void sum(const std::vector<Owned>& parts) const;
  /// Begins `sum`, and returns a function that waits for its end. No other collective may come in
  /// between.
  [[nodiscard]] std::function<void()> start_sum(const std::vector<Owned>& parts) const;
  /// Whether any rank passes true. It returns only once all have called it.
  bool any(bool flag) const;
  /// Returns every rank's text, in rank order.
  std::vector<std::string> gather(const std::string& text) const;
  std::vector<int> gather(int number) const;
  /// Returns rank 0's text on every rank.
  std::string broadcast(const std::string& text) const { return gather(text).front(); }
  /// Replaces the values of each part that has one owner with the owner's.
  void broadcast(const std::vector<Owned>& parts) const;

  /// Returns this rank's position among the ranks on its machine that pass the same `resource`.
  Share share(const std::string& resource) const;
  /// Numbers the items of all ranks in rank order, where this rank has `own` items. Returns the
  /// number of this rank's first item, and the total count.
  Share enumerate(int own) const;
  /// Throws InputError on every rank if two ranks pass different `facts`, and names the first fact
  /// that differs.
  void require_same(const std::map<std::string, std::string>& facts) const;
  /// Throws InputError on every rank if `flag` was given to some ranks but not to others.
  void require_same_flag(const std::string& flag, bool given) const {
    require_same({{flag, given ? "given" : "absent"}});
  }
};

}  // namespace causalgan
