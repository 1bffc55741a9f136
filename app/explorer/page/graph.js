// The graph, whose nodes are cards that show their distributions.
import { run, view } from "./ask.js";
import { button, byId, html, svg } from "./tools.js";

/**
 * @typedef {{name: string, left: number, top: number, width: number, height: number}} Box
 * @typedef {{from: string, to: string, path: string}} Arrow
 * @typedef {{width: number, height: number, boxes: Box[], arrows: Arrow[]}} Layout
 */

/** @type {Map<string, HTMLElement>} */
const cards = new Map();
/** @type {[Arrow, SVGElement][]} */
let arrows = [];

/** @type {(id: string, d: string) => SVGElement} */
const marker = (id, d) => {
  const size = { markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse" };
  return svg("marker", { id, ...size, refX: 8, refY: 4, orient: "auto" }, svg("path", { d }));
};

/** @type {(layout: Layout, onPick: (name: string) => void) => void} */
export const drawGraph = ({ width, height, boxes, arrows: routes }, onPick) => {
  arrows = routes.map((arrow) => [
    arrow,
    svg("path", { d: arrow.path, "marker-end": "url(#head)" }),
  ]);
  const lines = svg(
    "svg",
    { class: "arrows", width, height, viewBox: `${-width / 2} 0 ${width} ${height}` },
    marker("head", "M0 0L8 4L0 8z"),
    marker("stop", "M0 0L7 8M7 0L0 8"),
    ...arrows.map(([, line]) => line),
  );
  const sheet = html("div", { class: "sheet" }, lines);
  Object.assign(sheet.style, { width: `${width}px`, height: `${height}px` });
  const inReadingOrder = boxes.toSorted((a, b) => a.top - b.top || a.left - b.left);
  for (const { name, left, top, ...size } of inReadingOrder) {
    const title = html("b", {}, name);
    const isMeasured = run.nodes.some((node) => node.name === name);
    const card = isMeasured
      ? button(title, () => onPick(name), { title: name })
      : html("div", { class: "card unmeasured" }, title, html("small", {}, "not measured"));
    if (isMeasured) {
      card.append(html("span"), html("small"));
      cards.set(name, card);
    }
    const place = { left: left + width / 2, top, ...size };
    for (const [key, pixels] of Object.entries(place)) card.style.setProperty(key, `${pixels}px`);
    sheet.append(card);
  }
  byId("graph").replaceChildren(sheet);
};

/** Shows which nodes are chosen, observed and set, and the edges that an action cuts. */
export function markChoices() {
  for (const [name, card] of cards) {
    const choice = view.choices.get(name);
    card.setAttribute("aria-pressed", String(name === view.node));
    card.className = `card ${choice?.kind ?? "stale"}`;
    if (choice) fillCard(name, html("strong", {}, `${choice.kind} ${choice.value}`), "");
  }
  for (const [{ from, to }, line] of arrows) {
    line.classList.toggle("cut", view.choices.get(to)?.kind === "do");
    line.classList.toggle("near", from === view.node || to === view.node);
  }
}

/** @type {(name: string, content: Node | string, summary: string) => void} */
export const fillCard = (name, content, summary) => {
  const card = cards.get(name);
  card?.children[1].replaceChildren(content);
  card?.children[2].replaceChildren(summary);
  card?.classList.remove("stale");
};
