// The grid of generated pictures, and one individual's counterfactual.
import { ask, chosenFlags, describe, howToRepeat, run, seedFlags, view } from "./ask.js";
import { button, byId, html, readCsv, repaint, savePng } from "./tools.js";

/** @import { Flags } from "./ask.js" */

/** @type {(base64: string, alt: string) => HTMLImageElement} */
const picture = (base64, alt) => html("img", { src: `data:image/png;base64,${base64}`, alt });

/** @type {(files: Record<string, string>, ending: string) => string[]} */
const filesEndingIn = (files, ending) =>
  Object.keys(files)
    .filter((name) => name.endsWith(ending))
    .map((name) => files[name]);

/** Asks for the grids, and returns the function that shows them. */
export async function askForGrids() {
  const isBeside = view.compare && view.choices.size > 0;
  const seed = seedFlags();
  /** @type {HTMLElement[]} */
  const grids = [];
  for (const choices of isBeside ? [chosenFlags("do"), chosenFlags("given")] : [chosenFlags()]) {
    const { files = {} } = await ask("sample", [...choices, ...seed]);
    const tiles = filesEndingIn(files, ".png").map((png, i) => picture(png, `Sample ${i + 1}`));
    const caption = html("figcaption", {}, describe(choices) || "as the model sees the population");
    const grid = html("figure", {}, caption, html("div", { class: "tiles" }, ...tiles));
    if (tiles.length) {
      grid.append(
        html(
          "p",
          {},
          button("Save as PNG", () => savePng("samples.png", tiles, 4)),
        ),
        howToRepeat(
          "sample",
          [["count", "16"], ...choices, ...seed],
          ["--out", "grid.png"],
          ["images=True"],
        ),
      );
    } else {
      grid.append("There are no pictures for this question.");
    }
    grids.push(grid);
  }
  return () => {
    repaint(byId("grids"), ...grids);
    byId("grids").className = isBeside ? "beside" : "";
  };
}

/** @type {(row: string[], isReal: boolean) => string} */
const describeChanges = (row, isReal) => {
  // A real picture's row has two more columns before the labels.
  const [after, before] = [0, run.nodes.length].map((start) => row.slice(start + (isReal ? 3 : 1)));
  const changes = run.nodes.flatMap(({ name }, n) =>
    before[n] === after[n] ? [] : [`${name} ${before[n]} → ${after[n]}`],
  );
  const [predicted, unsure] = isReal ? before.slice(run.nodes.length) : [];
  return [
    changes.length ? `${changes.join(", ")}.` : "No label changes.",
    predicted ? "The old labels were read from the picture." : "",
    unsure ? `That of ${unsure.replaceAll(";", ", ")} is unsure.` : "",
  ].join(" ");
};

/**
 * Asks for the individuals, and returns the function that shows them.
 * @param {(person: number) => void} onPick
 * @returns {Promise<() => void>}
 */
export async function askForIndividual(onPick) {
  /** @param {...(Node | string)} content */
  const shown =
    (...content) =>
    () => {
      repaint(byId("pair"), ...content);
      byId("pair").className = "";
    };
  const file = view.source === "file" ? view.file : undefined;
  const isReal = view.source !== "generated";
  /** @type {Flags} */
  const flags = [...chosenFlags().filter(([kind]) => !file || kind === "do"), ...seedFlags()];
  if (!flags.some(([kind]) => kind === "do"))
    return shown(html("p", {}, "Set a node with do, to see what one individual would have been."));
  if (view.source === "held-out") flags.push(["held-out", "true"]);
  const { files, result } = await ask("counterfactual", flags, file);
  if (!files) return shown(html("p", {}, "There is no counterfactual for this question."));

  const originals = filesEndingIn(files, "-original.png");
  const person = view.person in originals ? view.person : 0;
  const people = originals.map((png, i) =>
    button(picture(png, `Individual ${i + 1}`), () => onPick(i), { "aria-pressed": i === person }),
  );
  const images = ["original", "counterfactual", "difference"].map((kind) =>
    picture(filesEndingIn(files, `-${kind}.png`)[person], kind),
  );
  const figures = images.map((image) =>
    html("figure", {}, image, html("figcaption", {}, image.alt)),
  );
  /** @type {{node: string, to: string, completeness: number | null}[]} */
  const scores = result.editor_scores ?? [];
  const completeness = scores.flatMap(({ node, to, completeness: share }) =>
    share === null ? [] : [`Edits of ${node} to ${to} go ${Math.round(100 * share)}% of the way.`],
  );
  return shown(
    html("div", { class: "tiles" }, ...(file ? [] : people)),
    html("div", { class: "pair" }, ...figures),
    html("p", {}, describeChanges(readCsv(files["metadata.csv"])[person], isReal)),
    html("small", {}, completeness.join(" ")),
    html(
      "p",
      {},
      button("Save as PNG", () => savePng("counterfactual.png", images, 3)),
    ),
    howToRepeat(
      "counterfactual",
      [...flags, file ? ["data", file.name] : ["count", "8"]],
      ["--out", "pairs/"],
      isReal ? [] : ["images=True"],
    ),
  );
}
