// Starts the page, and keeps its parts in step with the view.
import {
  ask,
  chosenFlags,
  describe,
  messages,
  readAddress,
  remembered,
  run,
  send,
  view,
  writeAddress,
} from "./ask.js";
import { curveFigure } from "./charts.js";
import { drawGraph, markChoices } from "./graph.js";
import { askAboutNode, distributions, showControls } from "./node.js";
import { askForGrids, askForIndividual } from "./pictures.js";
import { byId, html } from "./tools.js";

let version = 0;
let isBusy = false;

function showMessages() {
  byId("messages").replaceChildren(
    ...[...messages].map((text) => html("p", { class: "notice" }, text)),
  );
}

/**
 * Brings all parts up to date. Only one question is under way at a time, and a change of the view
 * drops those that have not been sent, so a dragged slider never leaves a queue behind.
 */
async function refresh() {
  ++version;
  markChoices();
  distributions.clear();
  for (const id of ["answer", "grids", "pair"]) byId(id).classList.add("stale");
  byId("question").textContent =
    describe(chosenFlags()) || "Choose a node, and then observe it (given) or set it (do).";
  if (isBusy) return;
  isBusy = true;
  document.body.ariaBusy = "true";
  try {
    for (let done = 0; done !== version; ) {
      done = version;
      messages.clear();
      await update(() => done === version);
    }
    writeAddress();
  } finally {
    isBusy = false;
    document.body.ariaBusy = "false";
  }
}

/** @param {() => boolean} isCurrent */
async function update(isCurrent) {
  /** @param {number} person */
  const pick = (person) => change({ person });
  const nodes = run.nodes.toSorted((a, b) => +(b.name === view.node) - +(a.name === view.node));
  const steps = nodes.map((node) => () => askAboutNode(node));
  if (!byId("pictures").hidden) {
    // While a slider moves, these show even if they are a moment old.
    for (const show of [await askForGrids(), await askForIndividual(pick)]) show();
  }
  for (const step of steps) {
    if (!isCurrent()) return;
    const show = await step();
    if (!isCurrent()) return;
    show();
    showMessages();
  }
}

/** @param {Partial<typeof view>} changes */
function change(changes) {
  Object.assign(view, changes);
  byId("compare").checked = view.compare;
  byId("source").value = view.source;
  refresh();
}

/** @param {File} [file] */
function openFile(file) {
  if (file && !byId("open").hidden) change({ file, source: "file" });
}

function openAddress() {
  readAddress();
  showControls(refresh);
  change({});
}

function listen() {
  addEventListener("hashchange", openAddress);
  byId("reset").addEventListener("click", () => {
    location.hash = "";
  });
  byId("others").addEventListener("click", () => change({ seed: view.seed + 1 }));
  byId("compare").addEventListener("change", () => change({ compare: byId("compare").checked }));
  byId("source").addEventListener("change", () => change({ source: byId("source").value }));
  byId("open").addEventListener("click", () => byId("file").click());
  byId("file").addEventListener("change", () => openFile(byId("file").files?.[0]));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    openFile(event.dataTransfer?.files[0]);
  });
}

/** @param {import("./graph.js").Layout} layout */
async function start(layout) {
  const { result } = await ask("describe");
  if (!result) return;
  run.nodes = result.nodes;
  byId("statement").textContent = result.privacy?.statement ?? "";
  byId("statement").hidden = !result.privacy;
  drawGraph(layout, (node) => {
    change({ node });
    showControls(refresh);
    const control = byId("controls").querySelector("button, input, select");
    if (control instanceof HTMLElement) control.focus();
  });
  listen();
  openAddress();
}

/** Shows what the run offers. While it trains, this repeats, and new weights give new answers. */
async function watch(saved = "") {
  const { result, error } = await send("overview");
  if (error) {
    messages.add(error);
    return showMessages();
  }
  const { draws, edits, holds_out: holdsOut, training } = result;
  run.path = result.run;
  byId("run").textContent = run.path;
  document.title = `${run.path} - causalgan`;
  document.querySelector("main")?.classList.toggle("plain", !draws && !training);
  byId("pictures").hidden = byId("individual").hidden = !draws;
  byId("open").hidden = byId("source").hidden = !edits;
  document.querySelector("[value=held-out]")?.toggleAttribute("hidden", !holdsOut);
  byId("training").hidden = !training;
  if (training) {
    byId("training").replaceChildren(
      html("h2", {}, "Training"),
      html("p", {}, `The newest weights answer. The run is ${training.text}.`),
      html("progress", { value: training.step, max: training.steps }),
      html("div", { class: "curves" }, ...training.curves.map(curveFigure)),
    );
  }
  const now = JSON.stringify([draws, edits, training?.text]);
  if (!run.nodes.length) {
    await start(result.layout);
    showMessages();
  } else if (now !== saved) {
    remembered.clear();
    refresh();
  }
  if (training) setTimeout(watch, 2000, now);
}

watch();
