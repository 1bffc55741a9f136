#pragma once

#include "causalgan/graph/identification.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {

/// What follows the caption of images that the data cannot decide.
inline constexpr const char* kUnidentifiedMark = " (NOT IDENTIFIABLE)";

/// Lays a query out as an ordinary graph, in which each node is one version of one of the model's.
///
/// A query can speak of three worlds: the one without any action, that of its baseline, and that of
/// its own actions. A node that no action reaches is shared between them. An acted node has its
/// *natural* value, which its causes give it, and the value that it *passes* on to its children.
/// Under hidden causes, each node is drawn from the Estimand that identifies its mechanism.
struct TwinNetwork {
  struct Node {
    enum class Kind {
      drawn,    ///< from `estimand`
      coupled,  ///< from `estimand`, with the noise that gave the earlier version `source` its
                ///< value
      changed,  ///< by `change`, from the natural value `source` if it needs one
      fixed,    ///< at `value`
    };

    Kind kind = Kind::drawn;
    int base = 0;  ///< the model's node
    std::shared_ptr<const Estimand> estimand = nullptr;
    std::vector<int> inputs = {};  ///< the version of each node that `estimand` reads
    int source = -1;
    Change change = {};
    float value = 0;
    bool is_acted_world = false;  ///< whether it first arose under the baseline or the actions
  };

  /// `wanted` lists the nodes whose values after the actions are asked for.
  TwinNetwork(const Schema& schema, const Query& asked, std::span<const int> wanted);

  std::vector<Node> nodes;
  /// For each of the model's nodes, its version after the actions, or -1 if that is not needed.
  std::vector<int> places;
  Query query{{}, {}};  ///< over `nodes`; it has only interventions and evidence
  /// Sentences on why the data cannot decide the answer, or an empty text if it can.
  std::string obstacle;
};

/// Whether a query is beyond plain sampling along the model's own graph.
bool needs_twin_network(const Schema& schema, const Query& query);

/// Returns the `obstacle` of a query's TwinNetwork, if it needs one.
std::string obstacle_to(const Schema& schema, const Query& query, std::span<const int> wanted);

/// The same for images after one node is set.
std::string obstacle_to_images(const Schema& schema, int node);

/// The same for the counterfactuals of whole individuals after the actions of `action`.
std::string obstacle_to_counterfactuals(const Schema& schema, const Query& action);

/// Throws the InputError that refuses a question for an `obstacle`.
[[noreturn]] void refuse_unidentified(const Schema& schema, const Query& query,
                                      const std::string& obstacle);

}  // namespace causalgan
