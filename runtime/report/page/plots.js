// Plots over one time axis, which share their cursor and their zoom.
import uPlot from "uplot";

/**
 * @typedef {(number | null)[]} Values
 * @typedef {{ label: string, values: Values, band: [Values, Values] | null, sparse?: boolean }} Curve
 *   A sparse curve has no value between its samples.
 * @typedef {{ name: string, doc: string, unit: string, curves: Curve[] }} Chart
 */

const INKS = ["#2563b0", "#c25e0c", "#2f7d43"];
const HEIGHT = 130;

/** @param {number | null} value */
export function short(value, digits = 5) {
  if (value === null) return "–";
  const rounded = Number(value.toPrecision(digits));
  return rounded !== 0 && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e6)
    ? rounded.toExponential()
    : `${rounded}`;
}

/**
 * Adds an element that holds text, and never markup.
 * @param {Element} parent
 * @param {string} tag
 */
export function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

/**
 * The index of the last time that is not after `time`.
 * @param {ArrayLike<number>} times
 * @param {number} time
 */
export function indexAt(times, time) {
  let [low, high] = [0, times.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    [low, high] = times[middle] <= time ? [middle, high] : [low, middle - 1];
  }
  return low;
}

export class Plots {
  /** @type {{ chart: Chart, plot: uPlot, line: HTMLElement, readouts: HTMLElement[] }[]} */
  #plots = [];
  #container;
  #times;
  #point;
  #isBode;
  #time = 0;

  /**
   * @param {HTMLElement} container
   * @param {number[]} times
   * @param {(time: number) => void} point Hears the time under the pointer.
   * @param {"time" | "frequency"} axis What `times` holds.
   */
  constructor(container, times, point, axis = "time") {
    this.#isBode = axis === "frequency";
    this.#container = container;
    this.#times = times;
    this.#point = point;
    new ResizeObserver(() => {
      for (const { plot } of this.#plots) plot.setSize({ width: container.clientWidth, height: plot.height });
    }).observe(container);
  }

  /** @param {Chart} chart */
  add(chart) {
    const figure = add(this.#container, "figure");
    const caption = add(figure, "figcaption");
    add(caption, "b", chart.name);
    add(caption, "span", chart.unit, "unit");
    add(caption, "span", chart.doc, "doc");
    const readout = add(caption, "span", "", "readout");
    const readouts = chart.curves.map((_, k) => Object.assign(add(readout, "span"), { style: `color: ${INKS[k]}` }));

    const { curves } = chart;
    const edges = curves.flatMap(({ band }) => band ?? []);
    const axis = {
      stroke: "#59626e",
      font: "11px system-ui",
      grid: { stroke: "#e8ebef", width: 1 },
      ticks: { show: false },
    };
    const labels = (/** @type {string} */ unit) => (/** @type {uPlot} */ _, /** @type {number[]} */ ticks) =>
      ticks.map((tick) => (tick === null ? "" : short(tick, 10) + unit));
    /** @type {uPlot.Options} */
    const options = {
      width: this.#container.clientWidth,
      height: this.#isBode ? 2 * HEIGHT : HEIGHT,
      pxAlign: false,
      padding: [8, 24, 0, 0],
      legend: { show: false },
      cursor: { x: false, y: false, points: { show: false } },
      scales: { x: { time: false, distr: this.#isBode ? 3 : 1 } },
      axes: [
        { ...axis, size: 24, gap: 6, values: labels(this.#isBode ? " Hz" : " s") },
        { ...axis, size: 64, space: 22, values: labels("") },
      ],
      series: [
        {},
        ...curves.map(({ sparse }, k) => ({ stroke: INKS[k], width: 1.5, spanGaps: sparse, points: { show: false } })),
        ...edges.map(() => ({ stroke: "transparent", points: { show: false } })),
      ],
      bands: edges.length > 0 ? [{ series: [curves.length + 2, curves.length + 1], fill: `${INKS[0]}38` }] : [],
      hooks: {
        setScale: [(plot, scale) => scale === "x" && this.#zoom(plot)],
        draw: [(plot) => this.#mark(plot)],
      },
    };
    const plot = new uPlot(options, [this.#times, ...curves.map(({ values }) => values), ...edges], figure);
    plot.over.addEventListener("pointermove", ({ clientX }) =>
      this.#point(plot.posToVal(clientX - plot.over.getBoundingClientRect().left, "x")),
    );
    this.#plots.push({ chart, plot, line: add(plot.over, "div", "", "now"), readouts });
  }

  /** Draws the times and the curves again, after their arrays have changed. */
  refresh() {
    for (const { plot } of this.#plots) plot.setData(/** @type {uPlot.AlignedData} */ ([...plot.data]));
  }

  /** @param {Chart} chart */
  remove(chart) {
    const index = this.#plots.findIndex((entry) => entry.chart === chart);
    const [{ plot }] = this.#plots.splice(index, 1);
    const figure = plot.root.parentElement;
    plot.destroy();
    figure?.remove();
  }

  /**
   * Moves every plot's cursor.
   * @param {number} time
   */
  show(time) {
    this.#time = time;
    const index = indexAt(this.#times, time);
    for (const { chart, plot, readouts } of this.#plots) {
      this.#mark(plot);
      chart.curves.forEach(({ label, values, band, sparse }, k) => {
        let latest = index;
        while (sparse && latest > 0 && values[latest] === null) latest--;
        const range = band ? ` (${short(band[0][index])} to ${short(band[1][index])})` : "";
        readouts[k].textContent = `${label} ${short(values[latest])}${range}`.trim();
      });
    }
  }

  /** @param {uPlot} plot */
  #mark(plot) {
    const { min = 0, max = 0 } = plot.scales.x;
    const line = this.#plots.find((entry) => entry.plot === plot)?.line;
    if (!line) return;
    line.hidden = this.#time < min || this.#time > max;
    const along = (/** @type {number} */ value) => (this.#isBode ? Math.log(value / min) : value - min);
    line.style.left = `${(100 * along(this.#time)) / along(max)}%`;
  }

  /** @param {uPlot} leader */
  #zoom(leader) {
    const { min = 0, max = 0 } = leader.scales.x;
    for (const { plot } of this.#plots) {
      if (plot.status === 1 && (plot.scales.x.min !== min || plot.scales.x.max !== max))
        plot.setScale("x", { min, max });
    }
  }
}
