#include "causalgan/graph/graph_builder.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"

namespace causalgan {

bool means_no(std::string_view text) {
  const std::string word = to_lower(trim(text));
  return word == "no" || word == "false" || word == "0";
}

void GraphBuilder::add_node(const std::string& name, const Attributes& attributes) {
  if (trim(name).empty()) throw InputError("a node has no name");
  if (name.size() > kLongestName) {
    throw InputError(R"(the name "{:.40}..." is longer than {} bytes)", name, kLongestName);
  }
  Declaration& declared = nodes_[name];
  if (nodes_.size() > kMostNodes) {
    throw InputError("it has more than {}, which is the limit", count_of(kMostNodes, "node"));
  }
  const auto value = [&](const char* key) {
    const auto found = attributes.find(key);
    return found == attributes.end() ? std::string() : found->second;
  };
  Declaration declaration =
      parse_declaration(name, value("kind"), value("levels"), value("range"), value("traits"));
  if (declaration.kind) declared = std::move(declaration);

  if (means_no(value("observed"))) latent_.insert(name);
  for (const char* key : {"latent", "unobserved", "hidden"}) {
    if (!value(key).empty() && !means_no(value(key))) latent_.insert(name);
  }
  if (!value("selected").empty() && !means_no(value("selected"))) selected_.insert(name);
}

void GraphBuilder::add_edge(const std::string& left, std::string_view arrow,
                            const std::string& right) {
  if (++edges_seen_ > kMostEdges) {
    throw InputError("it has more than {}, which is the limit", count_of(kMostEdges, "edge"));
  }
  add_node(left);
  add_node(right);
  if (arrow == "->" || arrow == "-->" || arrow == "→") {
    edges_.emplace_back(left, right);
  } else if (arrow == "<-" || arrow == "<--" || arrow == "←") {
    edges_.emplace_back(right, left);
  } else if (arrow == "↔" || (arrow.starts_with('<') && arrow.ends_with('>'))) {
    bidirected_.emplace_back(left, right);
  } else {
    undirected_.push_back(fmt::format("{} {} {}", left, arrow, right));
  }
}

void GraphBuilder::require_causal() const {
  if (undirected_.empty()) return;
  throw InputError(
      "these edges are undirected, or their direction is open: {}. Write each as cause -> effect, "
      "in a "
      "directed graph (digraph in DOT, directed 1 in GML), or as A <-> B for a hidden common "
      "cause.",
      list_some(undirected_));
}

CausalGraph GraphBuilder::finish(const std::string& source) const {
  for (const std::string& name : selected_) {
    log_warning(
        R"({}: "{}" is a selection node, which says that the data holds only some of the population. )"
        "It is treated as an ordinary node, so the answers are not corrected for that selection, "
        "and "
        "may be biased.",
        source, name);
  }
  std::map<std::string, std::string> by_folded_name;
  for (const auto& [name, declared] : nodes_) {
    if (const auto [twin, is_new] = by_folded_name.try_emplace(fold_name(name), name); !is_new) {
      log_warning(
          R"({}: "{}" and "{}" differ only in case or in Unicode form, and count as two nodes. If )"
          "they are one, spell them alike.",
          source, twin->second, name);
    }
  }
  CausalGraph graph(source, nodes_, edges_, bidirected_);
  return latent_.empty() ? std::move(graph) : graph.without_latent_nodes(latent_);
}

}  // namespace causalgan
