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

constexpr double kSlotGap = 14;
constexpr double kLetterWidth = 8.5;  // the width of a letter in a 14-pixel monospace font
constexpr std::size_t kMostSlots = 200'000;

struct Slot {
  std::size_t layer = 0;
  double width = 0;
  double x = 0;  // the slot's middle, measured from the drawing's middle
  std::vector<std::size_t> above = {};
  std::vector<std::size_t> below = {};
};

/// Lays out a graph. The nodes' slots come first in `slots`, so node n has slot n.
class Drawing {
 public:
  Drawing(const CausalGraph& graph, const BoxStyle& style) : style(style) {
    for (const CausalGraph::Node& node : graph.nodes()) {
      std::size_t layer = 0;
      for (const int parent : node.parents) layer = std::max(layer, slots[parent].layer + 1);
      while (layer < layers.size() && layers[layer].size() >= style.most_in_layer) ++layer;
      const auto letters =
          std::ranges::count_if(node.name, [](unsigned char c) { return c >> 6U != 2; });
      add_slot(layer,
               style.width > 0 ? style.width : kLetterWidth * static_cast<double>(letters) + 20);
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

  double top(const Slot& slot) const {
    return kSlotGap + static_cast<double>(slot.layer) * (style.height + style.layer_gap);
  }

  BoxStyle style;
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
  std::string path =
      fmt::format("M{:.1f} {:.1f}", first.x, drawing.top(first) + drawing.style.height);
  double x = first.x;
  for (const std::size_t s : std::span(route).subspan(1)) {
    const Slot& slot = drawing.slots[s];
    // Each arrow's end moves towards the side that it comes from, so that arrows into one box do
    // not land on the same point.
    const double reach = std::max(slot.width / 2 - 8, 0.0);
    const double end = slot.x + reach * std::tanh((x - slot.x) / 150);
    const double top = drawing.top(slot);
    const double middle = top - drawing.style.layer_gap / 2;
    path +=
        fmt::format(" C{0:.1f} {1:.1f} {2:.1f} {1:.1f} {2:.1f} {3:.1f}", x, middle, end, top - 7);
    path += fmt::format(" V{:.1f}", top + (s == route.back() ? 0 : drawing.style.height));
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

GraphLayout lay_out_graph(const CausalGraph& graph, const BoxStyle& style) {
  const CausalGraph whole = with_hidden_nodes(graph);
  const Drawing drawing(whole, style);
  GraphLayout layout{drawing.width, drawing.top(drawing.slots[drawing.layers.back().front()]) +
                                        style.height + kSlotGap};
  for (std::size_t n = 0; n < whole.nodes().size(); ++n) {
    const Slot& slot = drawing.slots[n];
    layout.boxes.push_back(
        {whole.nodes()[n].name, slot.x - slot.width / 2, drawing.top(slot), slot.width});
  }
  for (const auto& route : drawing.routes)
    layout.arrows.push_back({route.front(), route.back(), route_path(drawing, route)});
  return layout;
}

std::string graph_to_svg(const CausalGraph& graph) {
  const BoxStyle style;
  const GraphLayout layout = lay_out_graph(graph, style);
  std::map<std::string, bool> conditions_image;
  for (const CausalGraph::Node& node : graph.nodes())
    conditions_image[node.name] = node.conditions_image;
  const auto dashes = [&](const GraphLayout::Box& box) {
    return conditions_image.contains(box.name) ? "" : R"( stroke-dasharray="5 4")";
  };
  std::string svg = fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="{2:.1f} 0 {0:.0f} {1:.0f}" font-family="monospace" font-size="14" text-anchor="middle">
<defs><marker id="head" markerWidth="8" markerHeight="8" refX="8" refY="4" orient="auto"><path d="M0 0L8 4L0 8z" fill="#444"/></marker></defs>
<rect x="{2:.1f}" width="{0:.0f}" height="{1:.0f}" fill="white"/>
)svg",
      layout.width, layout.height, -layout.width / 2);
  for (const GraphLayout::Arrow& arrow : layout.arrows) {
    svg += fmt::format(R"svg(<path d="{}" fill="none" stroke="#444" marker-end="url(#head)"{}/>)svg"
                       "\n",
                       arrow.path, dashes(layout.boxes[arrow.from]));
  }
  for (const GraphLayout::Box& box : layout.boxes) {
    const auto shown = conditions_image.find(box.name);
    svg += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}" rx="6" fill="{}" stroke="#444"{}/>)"
        R"(<text x="{:.1f}" y="{:.1f}">{}</text>)"
        "\n",
        box.left, box.top, box.width, style.height,
        shown != conditions_image.end() && shown->second ? "#e8f0fe" : "white", dashes(box),
        box.left + box.width / 2, box.top + 19, xml_text(box.name));
  }
  return svg + "</svg>\n";
}

}  // namespace causalgan
