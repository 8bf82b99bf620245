// A gauge for every signal, scaled to what it has been so far, and plots of the latest stretch of those picked.
import { Plots, add, short } from "flatmech/plots";
import { inSi, inUnit } from "live/units";

/**
 * @typedef {{ name: string, unit: string, doc: string }} Signal
 * @typedef {object} Row
 * @property {Signal} signal
 * @property {HTMLElement} button
 * @property {HTMLElement} reading
 * @property {HTMLElement} fill
 * @property {import("live/units").Unit} unit
 * @property {(number | null)[]} values In that unit, one for each time.
 * @property {[number, number]} extremes In SI, from the unit's zero.
 * @property {import("flatmech/plots").Chart | null} chart
 */

/** In seconds. */
const SPAN = 20;
/** Text that changes faster than this cannot be read. In milliseconds. */
const REDRAW = 100;

/** The next power of two beyond a value, so that a gauge's scale seldom changes. */
const endOfScale = (/** @type {number} */ value) => Math.sign(value) * 2 ** Math.ceil(Math.log2(1.2 * Math.abs(value)));

export class Outputs {
  #container;
  #plots;
  /** @type {number[]} */
  #times = [];
  /** @type {Row[]} */
  #rows = [];
  #drawn = 0;

  /**
   * @param {HTMLElement} container
   * @param {HTMLElement} plots
   */
  constructor(container, plots) {
    this.#container = container;
    this.#plots = new Plots(plots, this.#times, () => {});
  }

  /**
   * @param {Signal[]} signals
   * @param {number[]} usual Which to plot, unless the operator has picked before.
   */
  begin(signals, usual) {
    const picked = this.#rows.filter(({ chart }) => chart).map(({ signal }) => signal.name);
    const plotted = (/** @type {number} */ k) =>
      this.#rows.length ? picked.includes(signals[k].name) : usual.includes(k);
    const wanted = signals.map((_, k) => plotted(k));
    for (const row of this.#rows) this.#plot(row, false);
    this.#container.replaceChildren();
    this.#times.length = 0;
    this.#rows = signals.map((signal, k) => {
      const button = Object.assign(add(this.#container, "button", "", "output"), { title: signal.doc });
      add(button, "span", signal.name, "label");
      const [fill, reading] = [
        add(add(button, "span", "", "track"), "span", "", "fill"),
        add(button, "span", "", "reading"),
      ];
      /** @type {Row} */
      const row = {
        signal,
        button,
        reading,
        fill,
        unit: { name: signal.unit, scale: 1, offset: 0 },
        values: [],
        extremes: [0, 0],
        chart: null,
      };
      button.addEventListener("click", () => this.#plot(row, !row.chart));
      this.#plot(row, wanted[k]);
      return row;
    });
  }

  /**
   * @param {number} time
   * @param {(number | null)[]} values
   * @param {import("live/units").Unit[]} units
   */
  show(time, values, units) {
    const isNew = time !== this.#times.at(-1);
    if (isNew) this.#times.push(time);
    const old = this.#times.findIndex((then) => then >= time - SPAN);
    this.#times.splice(0, old);
    this.#rows.forEach((row, k) => {
      const value = values[k];
      if (units[k].name !== row.unit.name) this.#convert(row, units[k]);
      if (isNew) row.values.push(value === null ? null : inUnit(value, row.unit));
      row.values.splice(0, old);
      const fromZero = value === null ? 0 : value - row.unit.offset;
      row.extremes = [Math.min(row.extremes[0], fromZero), Math.max(row.extremes[1], fromZero)];
    });
    if (performance.now() - this.#drawn < REDRAW) return;
    this.#drawn = performance.now();
    this.#rows.forEach(({ reading, fill, unit, extremes }, k) => {
      const [low, high] = extremes.map((extreme) => endOfScale(extreme / unit.scale));
      const value = values[k] === null ? null : inUnit(values[k], unit);
      // The dust of rounding is shown as the zero that it is.
      reading.textContent = `${short(value === null ? null : Number(value.toFixed(9)), 4)} ${unit.name}`;
      const [zero, end] = [0, value ?? 0].map((place) => (100 * (place - low)) / Math.max(high - low, 1e-3));
      Object.assign(fill.style, { marginLeft: `${Math.min(zero, end)}%`, width: `${Math.abs(end - zero)}%` });
    });
    this.#plots.refresh();
  }

  /**
   * @param {Row} row
   * @param {import("live/units").Unit} unit
   */
  #convert(row, unit) {
    row.values = row.values.map((value) => (value === null ? null : inUnit(inSi(value, row.unit), unit)));
    row.unit = unit;
    this.#plot(row, row.chart !== null);
  }

  /**
   * @param {Row} row
   * @param {boolean} wanted
   */
  #plot(row, wanted) {
    if (row.chart) this.#plots.remove(row.chart);
    const curves = [{ label: "", values: row.values, band: null }];
    row.chart = wanted ? { name: row.signal.name, doc: "", unit: row.unit.name, curves } : null;
    if (row.chart) this.#plots.add(row.chart);
    row.button.ariaPressed = `${wanted}`;
  }
}
