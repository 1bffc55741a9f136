// A node's distribution before and after the choices, and the controls of the chosen node.
import { ask, chosenFlags, howToRepeat, run, view } from "./ask.js";
import { columns, histograms } from "./charts.js";
import { fillCard } from "./graph.js";
import { button, byId, html, readCsv, repaint, saveCsv } from "./tools.js";

/** @import { Flags, Kind, Reply, Variable } from "./ask.js" */
/** @import { Figure } from "./charts.js" */

const DAY = 86_400_000;

/** @type {(node: Variable, x: number) => string} */
const spell = (node, x) =>
  node.is_date ? new Date(x * DAY).toISOString().slice(0, 10) : String(Number(x.toPrecision(12)));

/**
 * Rounds a figure as `query` does, at the second digit of its error.
 * @type {(node: Variable, figure: Figure, x?: number) => string}
 */
const rounded = (node, { value, interval }, x = value) => {
  const error = interval ? (interval[1] - interval[0]) / 2 : 0;
  if (node.is_date || !(error > 0)) return spell(node, node.is_date ? x : Number(x.toPrecision(4)));
  return x.toFixed(Math.min(Math.max(1 - Math.floor(Math.log10(error)), 0), 12));
};

/** @type {(reply: Reply) => Figure[]} */
const figuresOf = ({ result }) => {
  if (!result) return [];
  /** @type {{of: string, mean?: number, probability: number, interval: number[] | null}[]} */
  const answers = result.levels ?? [result];
  return answers.map(({ of, mean, probability, interval }) => ({
    label: mean === undefined ? `P(${of})` : `mean(${of})`,
    value: mean ?? probability,
    interval,
  }));
};

/** Each node's figures before and after, for the table that is saved. @type {Map<string, Figure[][]>} */
export const distributions = new Map();

function saveDistributions() {
  const rows = [...distributions.values()].flatMap((worlds) =>
    worlds.flatMap((figures, side) =>
      figures.map(({ label, value, interval }) => [
        label,
        side ? "after" : "before",
        value,
        ...(interval ?? ["", ""]),
      ]),
    ),
  );
  saveCsv("distributions.csv", [["of", "world", "value", "low", "high"], ...rows]);
}

/** @type {(node: Variable, flags: Flags, before: Figure[], after: Figure[]) => void} */
const showAnswer = (node, flags, before, after) => {
  /** @param {Figure} [figure] */
  const cell = (figure) => {
    if (!figure) return html("td");
    const ends = figure.interval?.map((end) => rounded(node, figure, end)).join(" to ");
    return html("td", {}, `${rounded(node, figure)} `, html("small", {}, ends ? `(${ends})` : ""));
  };
  const header = ["with 95% intervals", "before", "after"].map((text) => html("th", {}, text));
  const rows = before.map((figure, i) =>
    html("tr", {}, html("td", {}, figure.label), cell(figure), cell(after[i])),
  );
  repaint(
    byId("answer"),
    html("table", {}, html("tr", {}, ...header), ...rows),
    html("p", {}, button("Save all nodes as CSV", saveDistributions)),
    howToRepeat("query", flags),
  );
  byId("answer").className = "";
};

/** @type {(node: Variable, before: Figure[], after: Figure[]) => string} */
const summaryOf = (node, before, after) => {
  // Of several levels, it tells of the one that moves most.
  const moves = after.map(({ value }, i) => Math.abs(value - before[i].value));
  const i = moves.indexOf(Math.max(...moves));
  /** @param {Figure} figure */
  const short = ({ value }) =>
    node.levels
      ? value.toFixed(2)
      : spell(node, node.is_date ? value : Number(value.toPrecision(3)));
  const name = node.kind === "binary" ? "P(1)" : (node.levels?.[i] ?? "mean");
  const [from, to] = [short(before[i]), short(after[i])];
  return `${name} ${from}${from === to ? "" : ` → ${to}`}`;
};

/**
 * Asks for a node's distribution, and returns the function that shows it.
 * @param {Variable} node
 */
export async function askAboutNode(node) {
  const choices = chosenFlags();
  const isFixed = view.choices.has(node.name);
  /** @type {Flags} */
  const target = [["target", node.name]];
  const flags = isFixed ? target : [...target, ...choices];
  const before = figuresOf(await ask("query", target));
  const after = isFixed ? [] : figuresOf(await ask("query", flags));
  let shares = [before, after];
  if (node.kind === "binary") {
    shares = shares.map((figures) =>
      figures.flatMap((one) => {
        const interval = one.interval?.map((end) => 1 - end) ?? null;
        return [{ label: "", value: 1 - one.value, interval }, one];
      }),
    );
  } else if (!node.levels && after.length) {
    const drawn = [await ask("labels"), await ask("labels", choices)];
    const column = run.nodes.indexOf(node);
    /** @param {string[]} row */
    const number = (row) => (node.is_date ? Date.parse(row[column]) : Number(row[column]));
    shares = histograms(
      drawn.map(({ files }) => readCsv(files?.["metadata.csv"] ?? "").map(number)),
    );
  }
  return () => {
    distributions.set(node.name, [before, after]);
    if (node.name === view.node) showAnswer(node, flags, before, after);
    if (isFixed) return;
    if (!before.length || !after.length) fillCard(node.name, "no answer", "");
    else fillCard(node.name, columns(shares[0], shares[1]), summaryOf(node, before, after));
  };
}

/**
 * Makes the control that observes or sets a node, and the function that makes it show a value.
 * @param {Variable} node
 * @param {Kind} kind
 * @param {(value: string) => void} choose
 * @returns {[HTMLElement[], (value?: string) => void]}
 */
function controlFor(node, kind, choose) {
  const name = { "aria-label": `${kind} ${node.name}` };
  if (node.levels && node.levels.length <= 6) {
    const buttons = node.levels.map((level) =>
      button(level, () => choose(level), { "aria-label": `${kind} ${node.name}=${level}` }),
    );
    /** @param {string} [value] */
    const show = (value) => {
      for (const one of buttons)
        one.setAttribute("aria-pressed", String(one.textContent === value));
    };
    return [buttons, show];
  }
  if (node.levels) {
    const list = html(
      "select",
      name,
      ...node.levels.map((value) => html("option", { value }, value)),
    );
    list.addEventListener("change", () => choose(list.value));
    return [[list], (value) => Object.assign(list, { value: value ?? "" })];
  }
  const [low, high] = node.range ?? [0, 1];
  const fine = 10 ** Math.floor(Math.log10((high - low) / 50));
  const step = node.step ?? (node.is_date ? Math.max(fine, 1) : fine);
  const min = node.step ? low : spell({ ...node, is_date: false }, Math.ceil(low / step) * step);
  const slider = html("input", { type: "range", min, max: high, step, ...name });
  slider.valueAsNumber = (low + high) / 2;
  const output = html("output");
  slider.addEventListener("input", () => choose(spell(node, slider.valueAsNumber)));
  /** @param {string} [value] */
  const show = (value) => {
    output.value = value ?? "";
    if (value) slider.value = node.is_date ? String(Date.parse(value) / DAY) : value;
  };
  return [[slider, output], show];
}

/** @param {() => void} onChange */
export function showControls(onChange) {
  const node = run.nodes.find(({ name }) => name === view.node) ?? run.nodes[0];
  /** @param {{kind: Kind, value: string}} [choice] */
  const choose = (choice) => {
    if (choice) view.choices.set(node.name, choice);
    else view.choices.delete(node.name);
    showChoice();
    onChange();
  };
  const rows = /** @type {Kind[]} */ (["given", "do"]).map((kind) => {
    const [parts, show] = controlFor(node, kind, (value) => choose({ kind, value }));
    const hint =
      kind === "do" ? "Set it, whatever its causes are" : "Keep those who have this value";
    const label = html("b", { title: hint }, kind);
    return { kind, show, row: html("div", { class: `bar control ${kind}` }, label, ...parts) };
  });
  const clear = button("Leave it free", () => choose());
  const showChoice = () => {
    const choice = view.choices.get(node.name);
    for (const { kind, show } of rows) show(choice?.kind === kind ? choice.value : undefined);
  };
  showChoice();
  byId("node-name").textContent = node.name;
  byId("controls").replaceChildren(...rows.map(({ row }) => row), clear);
}
