#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/writers.h"

// Draws the graph in layers, after Sugiyama. A *slot* is a place in a layer. Each node has one, and
// an edge gets one in each layer that it skips, so that it passes between the boxes.
namespace causalgan {
namespace {

constexpr double kBoxHeight = 28;
constexpr double kLayerPitch = 84;
constexpr double kSlotGap = 14;
constexpr double kLetterWidth = 8.5;  // the width of a letter in a 14-pixel monospace font
constexpr std::size_t kMostSlots = 200'000;

struct Slot {
  std::size_t layer = 0;
  double width = 0;
  double x = 0;  // the slot's middle, measured from the drawing's middle
  std::vector<std::size_t> above = {};
  std::vector<std::size_t> below = {};

  double top() const { return kSlotGap + static_cast<double>(layer) * kLayerPitch; }
};

/// Lays out a graph. The nodes' slots come first in `slots`, so node n has slot n.
class Drawing {
 public:
  explicit Drawing(const CausalGraph& graph) {
    for (const CausalGraph::Node& node : graph.nodes()) {
      std::size_t layer = 0;
      for (const int parent : node.parents) layer = std::max(layer, slots[parent].layer + 1);
      const auto letters =
          std::ranges::count_if(node.name, [](unsigned char c) { return c >> 6U != 2; });
      add_slot(layer, kLetterWidth * static_cast<double>(letters) + 20);
    }
    for (std::size_t child = 0; child < graph.nodes().size(); ++child) {
      for (const int parent : graph.nodes()[child].parents) add_route(parent, child);
    }
    for (auto& layer : layers) spread(layer);
    for (int sweep = 0; sweep < 4; ++sweep) {
      for (auto& layer : layers | std::views::reverse) order(layer, &Slot::below);
      for (auto& layer : layers) order(layer, &Slot::above);
    }
  }

  std::vector<Slot> slots;
  std::vector<std::vector<std::size_t>> layers;
  std::vector<std::vector<std::size_t>> routes;  // for each edge, the slots that it passes through
  double width = 0;

 private:
  std::size_t add_slot(std::size_t layer, double slot_width) {
    if (slots.size() == kMostSlots) {
      throw InputError("the graph is too large to draw. Write it as DOT, for Graphviz.");
    }
    layers.resize(std::max(layers.size(), layer + 1));
    layers[layer].push_back(slots.size());
    slots.push_back({layer, slot_width});
    return slots.size() - 1;
  }

  void add_route(std::size_t from, std::size_t to) {
    std::vector<std::size_t>& route = routes.emplace_back(1, from);
    while (route.back() != to) {
      const std::size_t layer = slots[route.back()].layer + 1;
      const std::size_t next = layer == slots[to].layer ? to : add_slot(layer, 0);
      slots[route.back()].below.push_back(next);
      slots[next].above.push_back(route.back());
      route.push_back(next);
    }
  }

  void spread(const std::vector<std::size_t>& layer) {
    double end = kSlotGap;
    for (const std::size_t s : layer) {
      slots[s].x = end + slots[s].width / 2;
      end += slots[s].width + kSlotGap;
    }
    for (const std::size_t s : layer) slots[s].x -= end / 2;
    width = std::max(width, end);
  }

  /// Sorts a layer by the mean position of each slot's neighbours on one `side`, which removes most
  /// crossings.
  void order(std::vector<std::size_t>& layer, std::vector<std::size_t> Slot::* side) {
    for (const std::size_t s : layer) {
      const std::vector<std::size_t>& neighbours = slots[s].*side;
      if (!neighbours.empty()) slots[s].x = 0;
      for (const std::size_t n : neighbours)
        slots[s].x += slots[n].x / static_cast<double>(neighbours.size());
    }
    std::ranges::stable_sort(layer, {}, [&](std::size_t s) { return slots[s].x; });
    spread(layer);
  }
};

std::string route_path(const Drawing& drawing, const std::vector<std::size_t>& route) {
  const Slot& first = drawing.slots[route.front()];
  std::string path = fmt::format("M{:.1f} {:.1f}", first.x, first.top() + kBoxHeight);
  double x = first.x;
  for (const std::size_t s : std::span(route).subspan(1)) {
    const Slot& slot = drawing.slots[s];
    // Each arrow's end moves towards the side that it comes from, so that arrows into one box do
    // not land on the same point.
    const double reach = std::max(slot.width / 2 - 8, 0.0);
    const double end = slot.x + reach * std::tanh((x - slot.x) / 150);
    const double middle = slot.top() - (kLayerPitch - kBoxHeight) / 2;
    path += fmt::format(" C{0:.1f} {1:.1f} {2:.1f} {1:.1f} {2:.1f} {3:.1f}", x, middle, end,
                        slot.top() - 7);
    path += fmt::format(" V{:.1f}", slot.top() + (s == route.back() ? 0 : kBoxHeight));
    x = end;
  }
  return path;
}

/// Returns the graph with each hidden cause as a node of its own. Those without a name are ?1, ?2
/// and so on.
CausalGraph with_hidden_nodes(const CausalGraph& graph) {
  std::map<std::string, Declaration> nodes;
  for (const std::string& name : graph.names()) nodes[name];
  std::vector<CausalGraph::Edge> edges = graph.edges();
  for (const auto& [name, effects] : graph.latents()) {
    nodes[name];
    for (const std::string& effect : effects) edges.emplace_back(name, effect);
  }
  for (int number = 0; const auto& [one, other] : unnamed_confounders(graph)) {
    std::string name = fmt::format("?{}", ++number);
    while (nodes.contains(name)) name += '?';
    for (const std::string& effect : {one, other}) edges.emplace_back(name, effect);
  }
  return {graph.source(), nodes, edges};
}

}  // namespace

std::string graph_to_svg(const CausalGraph& graph) {
  const CausalGraph whole = with_hidden_nodes(graph);
  std::map<std::string, bool> conditions_image;
  for (const CausalGraph::Node& node : graph.nodes())
    conditions_image[node.name] = node.conditions_image;
  const auto dashes = [&](std::size_t n) {
    return conditions_image.contains(whole.nodes()[n].name) ? "" : R"( stroke-dasharray="5 4")";
  };
  const Drawing drawing(whole);
  const double height = drawing.slots[drawing.layers.back().front()].top() + kBoxHeight + kSlotGap;
  std::string svg = fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="{2:.1f} 0 {0:.0f} {1:.0f}" font-family="monospace" font-size="14" text-anchor="middle">
<defs><marker id="head" markerWidth="8" markerHeight="8" refX="8" refY="4" orient="auto"><path d="M0 0L8 4L0 8z" fill="#444"/></marker></defs>
<rect x="{2:.1f}" width="{0:.0f}" height="{1:.0f}" fill="white"/>
)svg",
      drawing.width, height, -drawing.width / 2);
  for (const auto& route : drawing.routes) {
    svg += fmt::format(R"svg(<path d="{}" fill="none" stroke="#444" marker-end="url(#head)"{}/>)svg"
                       "\n",
                       route_path(drawing, route), dashes(route.front()));
  }
  for (std::size_t n = 0; n < whole.nodes().size(); ++n) {
    const Slot& slot = drawing.slots[n];
    const auto shown = conditions_image.find(whole.nodes()[n].name);
    svg += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}" rx="6" fill="{}" stroke="#444"{}/>)"
        R"(<text x="{:.1f}" y="{:.1f}">{}</text>)"
        "\n",
        slot.x - slot.width / 2, slot.top(), slot.width, kBoxHeight,
        shown != conditions_image.end() && shown->second ? "#e8f0fe" : "white", dashes(n), slot.x,
        slot.top() + 19, xml_text(whole.nodes()[n].name));
  }
  return svg + "</svg>\n";
}

}  // namespace causalgan
