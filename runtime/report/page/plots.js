// Plots over one time axis, which share their cursor and their zoom.
import uPlot from "uplot";

/**
 * @typedef {(number | null)[]} Values
 * @typedef {[value: number, time: number]} Peak
 * @typedef {object} Curve
 * @property {string} label
 * @property {Values} values
 * @property {[Values, Values] | null} band
 * @property {boolean} [sparse] Whether it has no value between its samples.
 * @property {[Peak, Peak] | null} [peaks] The least and the greatest.
 * @typedef {object} Chart
 * @property {string} name
 * @property {string} doc
 * @property {string} unit
 * @property {string | null} [quantity] Such as a pressure.
 * @property {Curve[]} curves
 * @property {{ label: string, at: number }[]} [marks] Places along the axis.
 * @typedef {object} Overlay A curve of another run.
 * @property {string} label
 * @property {number[]} times
 * @property {Values} values
 * @property {Peak[] | undefined} peaks
 * @property {string} ink
 * @property {boolean} isThinned
 * @typedef {object} Entry
 * @property {Chart} chart
 * @property {uPlot} plot
 * @property {HTMLElement} line The cursor.
 * @property {{ line: HTMLElement, at: number }[]} marks
 * @property {HTMLElement[]} readouts
 * @property {HTMLElement} notes
 * @property {Overlay[]} overlays
 */

export const OWN_INK = "#2563b0";
const INKS = [OWN_INK, "#c25e0c", "#2f7d43"];
const HEIGHT = 130;
/** A signal that varies by less than this share of its size varies only by rounding. */
const ROUNDING = 1e-9;
const MOST_TICKS = 100;
export const AXIS = {
  splits: ticks,
  stroke: "#59626e",
  font: "11px system-ui",
  grid: { stroke: "#e8ebef", width: 1 },
  ticks: { show: false },
};

/**
 * An axis for these values. The library's own rounds its ends, which can leave no span to count ticks over.
 * @type {uPlot.Range.Function}
 */
export function paddedRange(_, min, max) {
  if (min === null || max === null) return [null, null];
  const size = Math.max(Math.abs(min), Math.abs(max));
  const pad = size < ROUNDING ** 2 ? 1 : max - min < ROUNDING * size ? size : (max - min) / 10;
  return [min >= 0 ? Math.max(min - pad, 0) : min - pad, max + pad];
}

/**
 * Counted, since the library adds up steps until it passes the end, which it never does if a step is lost in rounding.
 * @type {(plot: uPlot, axis: number, min: number, max: number, step: number) => number[]}
 */
function ticks(_plot, _axis, min, max, step) {
  const first = Math.ceil(min / step);
  return Array.from(
    { length: Math.min(Math.floor(max / step) - first + 1, MOST_TICKS) },
    (_, k) => (first + k) * step + 0,
  );
}

/** @param {string} unit */
export const tickLabels = (unit) => (/** @type {uPlot} */ _, /** @type {number[]} */ places) =>
  places.map((tick) => (tick === null ? "" : short(tick, 10) + unit));

/** @param {number | null} value */
export function short(value, digits = 5) {
  if (value === null) return "–";
  const rounded = Number(value.toPrecision(digits));
  return rounded !== 0 && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e6)
    ? rounded.toExponential()
    : `${rounded}`;
}

/** @param {string} text Bytes in base 64. */
export const unpacked = (text) => Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)).buffer;

/**
 * Adds an element that holds text, and never markup.
 * @param {Element} parent
 * @param {string} tag
 */
export function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

/**
 * Adds an SVG element.
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
export function draw(parent, tag, attributes) {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, `${value}`);
  return shape;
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

/**
 * @param {number[]} times
 * @param {Chart} chart
 * @returns {uPlot.AlignedData}
 */
function tableOf(times, { curves }) {
  return [times, ...curves.map(({ values }) => values), ...curves.flatMap(({ band }) => band ?? [])];
}

/**
 * A point's value, or the range of its stretch.
 * @param {Values} values
 * @param {number} index
 * @param {boolean} isThinned
 */
function reading(values, index, isThinned) {
  const stretch = isThinned ? values.slice(index & ~1, (index | 1) + 1) : [values[index]];
  return [...new Set(stretch.sort((a, b) => (a ?? 0) - (b ?? 0)).map((value) => short(value)))].join(" to ");
}

/**
 * A frequency response where its curve is drawn, between two of its points.
 * @param {number[]} frequencies
 * @param {Values} values
 * @param {number} at
 */
function between(frequencies, values, at) {
  const index = Math.min(indexAt(frequencies, at), frequencies.length - 2);
  const [low, high] = values.slice(index, index + 2);
  const share = Math.log(at / frequencies[index]) / Math.log(frequencies[index + 1] / frequencies[index]);
  return short(low === null || high === null ? null : Number((low + share * (high - low)).toFixed(2)));
}

/**
 * Whether a run had begun by a time, and had not yet ended.
 * @param {number[]} times
 * @param {number} time
 */
const spans = (times, time) => time >= times[0] && time <= times[times.length - 1] + ROUNDING * Math.abs(time);

export class Plots {
  /** @type {Entry[]} */
  #plots = [];
  #container;
  #times;
  #point;
  #isBode;
  #time = 0;
  /** Whether each pair of points holds the extremes of a stretch of time. */
  isThinned = false;

  /**
   * @param {HTMLElement} container
   * @param {number[]} times
   * @param {(time: number, isPicked: boolean) => void} point Hears the time under the pointer, and that of a peak.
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

  /** The first and the last time of any run. */
  get span() {
    const runs = new Set([this.#times, ...this.#plots.flatMap(({ overlays }) => overlays.map(({ times }) => times))]);
    const ends = [...runs].flatMap((times) => [times[0], times[times.length - 1]]);
    return [Math.min(...ends), Math.max(...ends)];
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
    /** @type {uPlot.Options} */
    const options = {
      width: this.#container.clientWidth,
      height: this.#isBode ? 2 * HEIGHT : HEIGHT,
      pxAlign: false,
      padding: [8, 24, 0, 0],
      legend: { show: false },
      cursor: { x: false, y: false, points: { show: false } },
      scales: { x: { time: false, distr: this.#isBode ? 3 : 1 }, y: { range: paddedRange } },
      axes: [
        {
          ...AXIS,
          splits: this.#isBode ? undefined : ticks,
          size: 24,
          gap: 6,
          values: tickLabels(this.#isBode ? " Hz" : " s"),
        },
        { ...AXIS, size: 64, space: 22, values: tickLabels("") },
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
    const plot = new uPlot(options, tableOf(this.#times, chart), figure);
    plot.over.addEventListener("pointermove", ({ clientX }) =>
      this.#point(plot.posToVal(clientX - plot.over.getBoundingClientRect().left, "x"), false),
    );
    const marks = (chart.marks ?? []).map(({ label, at }, k) => {
      const line = add(plot.over, "div", "", "mark");
      const name = add(line, "button", `${label} at ${short(at, 4)} ${this.#isBode ? "Hz" : "s"}`);
      name.style.bottom = `${k}lh`;
      name.addEventListener("click", () => this.#point(at, true));
      return { line, at };
    });
    const [line, notes] = [add(plot.over, "div", "", "now"), add(figure, "div", "", "peaks")];
    curves.forEach(({ label, peaks }, k) => this.#listPeaks(notes, label, peaks, INKS[k]));
    this.#plots.push({ chart, plot, line, marks, readouts, notes, overlays: [] });
    return figure;
  }

  /**
   * @param {(Overlay | null)[]} overlays One for each plot.
   * @param {string} ownLabel What the first run is called.
   */
  overlay(overlays, ownLabel) {
    this.#plots.forEach((entry, k) => {
      const [overlay, { chart, plot, readouts, notes }] = [overlays[k], entry];
      if (!overlay) return;
      entry.overlays.push(overlay);
      const readout = Object.assign(document.createElement("span"), { style: `color: ${overlay.ink}` });
      readouts.at(-1)?.after(readout);
      readouts.push(readout);
      plot.addSeries({ stroke: overlay.ink, width: 1.2, points: { show: false } });
      notes.replaceChildren();
      chart.curves.forEach(({ label, peaks }, k) =>
        this.#listPeaks(notes, `${ownLabel} ${label}`.trim(), peaks, INKS[k]),
      );
      for (const { label, peaks, ink } of entry.overlays) this.#listPeaks(notes, label, peaks, ink);
    });
    const { span } = this;
    for (const { chart, plot, overlays } of this.#plots) {
      // The span is a table with no curve, which gives every plot the same axis.
      const tables = [tableOf(this.#times, chart), ...overlays.map(({ times, values }) => [times, values]), [span]];
      plot.setData(uPlot.join(/** @type {uPlot.AlignedData[]} */ (tables)));
    }
    this.show(this.#time);
  }

  /**
   * @param {HTMLElement} notes
   * @param {string} label
   * @param {Peak[] | null | undefined} peaks
   * @param {string} ink
   */
  #listPeaks(notes, label, peaks, ink) {
    if (!peaks) return;
    const line = Object.assign(add(notes, "p", label), { style: `color: ${ink}` });
    peaks.forEach(([value, time], k) => {
      const text = `${k === 0 ? "least" : "greatest"} ${short(value)} at ${short(time, 9)} s`;
      add(line, "button", text).addEventListener("click", () => this.#point(time, true));
    });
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
    for (const { chart, plot, readouts, overlays } of this.#plots) {
      this.#mark(plot);
      chart.curves.forEach(({ label, values, band, sparse }, k) => {
        let latest = index;
        while (sparse && latest > 0 && values[latest] === null) latest--;
        const range = band ? ` (${short(band[0][index])} to ${short(band[1][index])})` : "";
        const value = this.#isBode ? between(this.#times, values, time) : reading(values, latest, this.isThinned);
        const text = spans(this.#times, time) ? value + range : "–";
        readouts[k].textContent = `${label} ${text}`.trim();
      });
      overlays.forEach(({ times, values, isThinned }, k) => {
        const value = this.#isBode ? between(times, values, time) : reading(values, indexAt(times, time), isThinned);
        readouts[chart.curves.length + k].textContent = spans(times, time) ? value : "–";
      });
    }
  }

  /** @param {uPlot} plot */
  #mark(plot) {
    const { min = 0, max = 0 } = plot.scales.x;
    const entry = this.#plots.find((entry) => entry.plot === plot);
    if (!entry) return;
    const along = (/** @type {number} */ value) => (this.#isBode ? Math.log(value / min) : value - min);
    for (const { line, at } of [{ line: entry.line, at: this.#time }, ...entry.marks]) {
      const share = along(at) / along(max);
      [line.hidden, line.style.left] = [at < min || at > max, `${100 * share}%`];
      line.classList.toggle("late", share > 0.5);
    }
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
