// One gauge: its latest value, and its past as a plot.

import { box, card, element, fill, quiet } from "./dom.js";
import { moment, scaled } from "./format.js";

const hasPlotter = typeof Dygraph !== "undefined";
// Its legend sets inline styles, which the content security policy forbids.
if (hasPlotter)
  Dygraph.PLUGINS = Dygraph.PLUGINS.filter((plugin) => plugin !== Dygraph.Plugins.Legend);

/** @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

export class Plot {
  /** @param {string} title @param {Gauge} gauge @param {(value: number) => string} format @param {AbortSignal} signal */
  constructor(title, gauge, format, signal) {
    this.gauge = gauge;
    this.format = format;
    this.figure = box("figure", "–");
    this.pointed = element("span", { class: "pointed" });
    this.canvas = element("div", {
      class: "plot",
      role: "img",
      "aria-label": `${title}, over time`,
    });
    this.card = card(
      title,
      this.pointed,
      this.figure,
      hasPlotter ? this.canvas : quiet("Plots need the package libjs-dygraphs."),
    );
    /** @type {Dygraph | undefined} */
    this.graph = undefined;
    signal.addEventListener("abort", () => this.graph?.destroy());
  }

  /** @param {Sample[]} samples @param {number} seconds */
  show(samples, seconds) {
    const latest = samples.at(-1);
    if (!latest) return;
    const value = latest[this.gauge];
    fill(this.figure, value === null ? "–" : this.format(value));
    if (!hasPlotter) return;

    const rows = samples.slice(-seconds).map((sample) => [sample.time, sample[this.gauge]]);
    const highest = Math.max(4, ...rows.map(([, each]) => each ?? 0));
    this.graph ??= new Dygraph(this.canvas, rows, this.options());
    this.graph.updateOptions({
      file: rows,
      dateWindow: [latest.time - seconds, latest.time],
      valueRange: [0, 1.15 * highest],
      color: colour("--accent"),
      gridLineColor: colour("--line"),
      axisLineColor: colour("--line"),
    });
  }

  options() {
    /** Whole minutes, about three of them. @param {number} from @param {number} to */
    const ticker = (from, to) => {
      const step = to - from > 900 ? 1200 : to - from > 300 ? 300 : 120;
      const times = [1, 2, 3].map((i) => (Math.floor(from / step) + i) * step);
      return times
        .filter((time) => time < to)
        .map((time) => ({
          v: time,
          label: new Date(time * 1000).toLocaleTimeString("en-GB", { timeStyle: "short" }),
        }));
    };
    return {
      labels: ["time", this.gauge],
      fillGraph: true,
      fillAlpha: 0.14,
      strokeWidth: 1.5,
      axisLabelFontSize: 11,
      interactionModel: {},
      axes: {
        x: { ticker, drawGrid: false },
        y: {
          axisLabelFormatter: (/** @type {number} */ value) => scaled(value),
          axisLabelWidth: 36,
          pixelsPerLabel: 28,
        },
      },
      highlightCallback: (
        /** @type {Event} */ _,
        /** @type {number} */ time,
        /** @type {{yval: number | null}[]} */ [point],
      ) => fill(this.pointed, `${moment(time * 1000)}: ${this.format(point.yval ?? 0)}`),
      unhighlightCallback: () => fill(this.pointed),
    };
  }
}
