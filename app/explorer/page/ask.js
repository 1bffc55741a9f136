// What the page shows, and how it asks the program for that.
import { html } from "./tools.js";

/**
 * @typedef {"do" | "given"} Kind
 * @typedef {[string, string][]} Flags
 * @typedef {{name: string, kind: string, levels?: string[], range?: number[], step?: number,
 *   is_date?: boolean}} Variable
 * @typedef {{error?: string, result?: any, files?: Record<string, string>}} Reply
 */

/** The page's address holds all of this but the file. */
export const view = {
  /** @type {Map<string, {kind: Kind, value: string}>} */
  choices: new Map(),
  node: "",
  compare: false,
  source: "generated",
  person: 0,
  seed: 0,
  /** @type {File | undefined} */
  file: undefined,
};

export const run = {
  path: "",
  /** @type {Variable[]} */
  nodes: [],
};

export function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  view.choices.clear();
  for (const { name } of run.nodes) {
    for (const kind of /** @type {Kind[]} */ (["given", "do"])) {
      const value = address.get(`${kind}.${name}`);
      if (value !== null) view.choices.set(name, { kind, value });
    }
  }
  view.node = (run.nodes.find(({ name }) => name === address.get("node")) ?? run.nodes[0]).name;
  view.compare = address.has("compare");
  view.source = address.has("held-out") ? "held-out" : "generated";
  view.person = Number(address.get("person")) || 0;
  view.seed = Number(address.get("seed")) || 0;
}

export function writeAddress() {
  const address = new URLSearchParams({ node: view.node });
  for (const [name, { kind, value }] of view.choices) address.set(`${kind}.${name}`, value);
  if (view.compare) address.set("compare", "1");
  if (view.source === "held-out") address.set("held-out", "1");
  if (view.person) address.set("person", String(view.person));
  if (view.seed) address.set("seed", String(view.seed));
  history.replaceState(null, "", `#${address}`);
}

/**
 * @param {Kind} [kind] If it is given, all choices are of this kind.
 * @returns {Flags}
 */
export const chosenFlags = (kind) =>
  run.nodes.flatMap(({ name }) => {
    const choice = view.choices.get(name);
    return choice ? [[kind ?? choice.kind, `${name}=${choice.value}`]] : [];
  });

/** @returns {Flags} */
export const seedFlags = () => (view.seed ? [["seed", String(view.seed)]] : []);

/** @param {Flags} flags */
export const describe = (flags) => flags.map((flag) => flag.join(" ")).join(", ");

/** The refusals and warnings of the present view. @type {Set<string>} */
export const messages = new Set();

/** @type {(question: string, flags?: Flags, body?: File) => Promise<Reply>} */
export const send = async (question, flags = [], body = undefined) => {
  const address = new URL(`${question}?${new URLSearchParams(flags)}`, import.meta.url);
  try {
    return await (await fetch(address, { method: "POST", body })).json();
  } catch {
    return { error: "The explorer does not answer. Is causalgan explore still running?" };
  }
};

/** Answers are kept until the run changes. @type {Map<string, Reply>} */
export const remembered = new Map();

/** @type {(question: string, flags?: Flags, body?: File) => Promise<Reply>} */
export const ask = async (question, flags = [], body = undefined) => {
  const key = JSON.stringify([question, flags]);
  const reply = (!body && remembered.get(key)) || (await send(question, flags, body));
  if (remembered.size > 1000) remembered.clear();
  if (!body && !reply.error) remembered.set(key, reply);
  for (const text of reply.error ? [reply.error] : (reply.result.warnings ?? []))
    messages.add(text);
  return reply;
};

/**
 * Shows the command and the Python call that give the same result.
 * @param {string} command
 * @param {Flags} flags
 * @param {string[]} words Those that only the command has.
 * @param {string[]} keywords Those that only the call has.
 */
export function howToRepeat(command, flags, words = [], keywords = []) {
  /** @param {string} word */
  const quoted = (word) =>
    /^[\w./=:,+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  const typed = flags.flatMap(([flag, value]) =>
    flag === "target" ? [value] : flag === "held-out" ? ["--held-out"] : [`--${flag}`, value],
  );
  const passed = [...new Set(flags.map(([flag]) => flag))].map((flag) => {
    const values = flags.filter(([other]) => other === flag).map(([, value]) => value);
    if (flag === "held-out") return "held_out=True";
    if (flag === "seed" || flag === "count") return `${flag}=${values[0]}`;
    return `${flag}=${JSON.stringify(values.length > 1 ? values : values[0])}`;
  });
  const call = `${command}(${[...passed, ...keywords].join(", ")})`;
  return html(
    "details",
    {},
    html("summary", {}, "Command and Python call"),
    html("pre", {}, ["causalgan", command, run.path, ...typed, ...words].map(quoted).join(" ")),
    html("pre", {}, `causalgan.load(${JSON.stringify(run.path)}).${call}`),
  );
}
