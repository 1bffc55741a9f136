// Draws distributions and training curves.
import { html, svg } from "./tools.js";

/** @typedef {{label: string, value: number, interval: number[] | null}} Figure */

/**
 * Draws a pair of columns for each share, with a whisker for each interval.
 * @param {Figure[]} before
 * @param {Figure[]} after
 */
export function columns(before, after) {
  const [width, height] = [126, 38];
  const count = Math.min(before.length, 24);
  const highest = Math.max(...[...before, ...after].map(({ value }) => value));
  const top = count === 2 ? 1 : highest * 1.1;
  const pitch = width / count;
  const thickness = Math.min(pitch * 0.42, 18);
  /** @param {number} share */
  const y = (share) => height * (1 - Math.min(share / top, 1));
  const chart = svg("svg", {
    class: "chart",
    viewBox: `0 0 ${width} ${height}`,
    "aria-hidden": true,
  });
  for (const [side, figures] of [before, after].entries()) {
    for (const [i, { value, interval }] of figures.slice(0, count).entries()) {
      const x = (i + 0.5) * pitch + (side - 1) * thickness;
      const shape = { x, y: y(value), width: thickness, height: height - y(value) };
      chart.append(svg("rect", { class: side ? "after" : "before", ...shape }));
      if (!interval) continue;
      const d = `M${x + thickness / 2} ${y(interval[0])}V${y(interval[1])}`;
      chart.append(svg("path", { class: "whisker", d }));
    }
  }
  return chart;
}

/**
 * Counts two samples into the same 12 bins.
 * @param {number[][]} samples
 * @returns {Figure[][]}
 */
export function histograms(samples) {
  const bins = 12;
  // The outer bins take the extremes, which would otherwise squeeze all else into one.
  const sorted = samples.flat().sort((a, b) => a - b);
  const [low, high] = [0.005, 0.995].map((share) => sorted[Math.floor(share * sorted.length)]);
  return samples.map((sample) => {
    const figures = Array.from({ length: bins }, () => ({ label: "", value: 0, interval: null }));
    for (const x of sample) {
      const bin = Math.floor((bins * (x - low)) / (high - low || 1));
      figures[Math.min(Math.max(bin, 0), bins - 1)].value += 1 / sample.length;
    }
    return figures;
  });
}

/** @param {{title: string, points: number[][]}} curve */
export function curveFigure({ title, points }) {
  const values = points.map(([, value]) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const [end, last] = points[points.length - 1];
  const line = points.map(
    ([time, value]) => `${(120 * time) / end},${38 - (36 * (value - low)) / (high - low || 1)}`,
  );
  return html(
    "figure",
    {},
    html("figcaption", {}, `${title} ${last.toPrecision(3)}`),
    svg(
      "svg",
      { class: "curve", viewBox: "0 0 120 40" },
      svg("polyline", { points: line.join(" ") }),
    ),
  );
}
