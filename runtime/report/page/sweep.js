// A sweep's cases: a statistic against a varied parameter, coloured by another, and a table.
import uPlot from "uplot";
import { AXIS, OWN_INK, add, paddedRange, short, tickLabels } from "flatmech/plots";

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} unit
 * @property {(number | null)[]} values
 * @property {[value: number, number: number][] | null} extremes The least and the greatest of all, each with its case.
 * @typedef {object} Sweep
 * @property {number} count How many cases ran, of which some may be left out here.
 * @property {number} varied How many of the columns are parameters. The rest are statistics.
 * @property {number[]} cases
 * @property {(string | null)[]} errors
 * @property {Column[]} columns
 * @typedef {{ row: number, x: number, y: number }} Dot
 */

const [HEIGHT, MOST_ROWS] = [260, 200];
/** In pixels: a dot's radius, and how near the pointer must come to it. */
const [RADIUS, REACH] = [3, 20];
/** A legend lists at most this many values. */
const MOST_LISTED = 8;

const titleOf = (/** @type {Column} */ { name, unit }) => (unit ? `${name} [${unit}]` : name);
/** From blue to red. */
const inkAt = (/** @type {number} */ share) => `oklch(${0.5 + 0.9 * share * (1 - share)} 0.17 ${260 - 235 * share})`;

/**
 * Writes the legend, and gives the colour of each row. Colours go by rank, so that uneven values differ as much.
 * @param {HTMLElement} legend
 * @param {Column | undefined} column
 * @returns {(row: number) => string}
 */
function colouring(legend, column) {
  legend.replaceChildren();
  if (!column) return () => OWN_INK;
  const levels = [...new Set(column.values)].filter((value) => value !== null).sort((a, b) => a - b);
  const inks = new Map(levels.map((level, rank) => [level, inkAt(rank / Math.max(levels.length - 1, 1))]));
  const listed = Math.min(levels.length, MOST_LISTED);
  for (let k = 0; k < listed; k++) {
    const level = levels[Math.round((k * (levels.length - 1)) / Math.max(listed - 1, 1))];
    const item = add(legend, "span", "");
    add(item, "span", "● ").style.color = inks.get(level) ?? "";
    item.append(`${short(level)} ${column.unit}`.trim());
  }
  return (row) => inks.get(column.values[row] ?? NaN) ?? "#b9c0ca";
}

/**
 * @param {HTMLElement} figure
 * @param {Dot[]} dots In the order of their x.
 * @param {(row: number) => string} inkOf
 */
function scatter(figure, dots, inkOf) {
  /** @param {uPlot} plot */
  function paint(plot) {
    // Dots of one colour would otherwise cover the others wherever the parameter is the last to vary.
    const shuffled = [...dots].sort((a, b) => Math.sin(a.row) - Math.sin(b.row));
    plot.ctx.save();
    for (const { row, x, y } of shuffled) {
      plot.ctx.fillStyle = inkOf(row);
      plot.ctx.beginPath();
      plot.ctx.arc(plot.valToPos(x, "x", true), plot.valToPos(y, "y", true), RADIUS * uPlot.pxRatio, 0, 2 * Math.PI);
      plot.ctx.fill();
    }
    plot.ctx.restore();
  }
  /** @type {uPlot.Options} */
  const options = {
    width: figure.clientWidth,
    height: HEIGHT,
    padding: [8, 24, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false, range: paddedRange }, y: { range: paddedRange } },
    axes: [24, 64].map((size) => ({ ...AXIS, size, values: tickLabels("") })),
    series: [{}, { paths: () => null, points: { show: false } }],
    hooks: { draw: [paint] },
  };
  return new uPlot(options, [dots.map(({ x }) => x), dots.map(({ y }) => y)], figure);
}

/**
 * Rings the dot that is nearest to the pointer, and tells of its case.
 * @param {uPlot} plot
 * @param {Dot[]} dots
 * @param {(row: number) => string} describe
 */
function tellOfDots(plot, dots, describe) {
  const ring = Object.assign(add(plot.over, "div", "", "ring"), { hidden: true });
  const tip = Object.assign(add(ring, "span"), { role: "tooltip" });
  plot.over.addEventListener("pointerleave", () => (ring.hidden = true));
  plot.over.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    const places = dots.map(({ row, x, y }) => {
      const [left, top] = [plot.valToPos(x, "x"), plot.valToPos(y, "y")];
      return { row, left, top, distance: Math.hypot(left - offsetX, top - offsetY) };
    });
    const [nearest] = places.filter(({ distance }) => distance < REACH).sort((a, b) => a.distance - b.distance);
    ring.hidden = !nearest;
    if (!nearest) return;
    Object.assign(ring.style, { left: `${nearest.left}px`, top: `${nearest.top}px` });
    ring.classList.toggle("late", nearest.left > plot.over.clientWidth / 2);
    tip.textContent = describe(nearest.row);
  });
}

/**
 * @param {HTMLElement} section
 * @param {Sweep} sweep
 */
function tabulate(section, { cases, errors, columns }) {
  const details = add(section, "details");
  add(details, "summary", cases.length > MOST_ROWS ? `The first ${MOST_ROWS} as a table` : "As a table");
  const table = add(add(details, "div", "", "scrolled"), "table");
  const head = add(table, "tr");
  for (const title of ["case", ...columns.map(titleOf), ""]) add(head, "th", title);
  cases.slice(0, MOST_ROWS).forEach((number, k) => {
    const row = add(table, "tr");
    for (const text of [number, ...columns.map(({ values }) => short(values[k], 6)), errors[k] ?? ""])
      add(row, "td", `${text}`);
  });
}

/**
 * @param {HTMLElement} section
 * @param {Sweep} sweep
 */
export function showSweep(section, sweep) {
  const { count, varied, cases, columns } = sweep;
  add(section, "h2", cases.length < count ? `A sample of ${cases.length} cases of ${count}` : `${count} cases`);
  /** @type {(label: string, titles: string[], selectedIndex: number) => HTMLSelectElement} */
  const addMenu = (label, titles, selectedIndex) => {
    const menu = /** @type {HTMLSelectElement} */ (add(add(section, "label", `${label} `), "select"));
    for (const title of titles) add(menu, "option", title);
    return Object.assign(menu, { selectedIndex, ariaLabel: label });
  };
  const titles = columns.map(titleOf);
  const up = addMenu("Statistic", titles, Math.min(varied, titles.length - 1));
  const across = addMenu("against", titles, 0);
  const colour = addMenu("coloured by", [...titles, "nothing"], varied > 1 ? 1 : titles.length);
  const [legend, figure, summary] = [add(section, "p", "", "key"), add(section, "div"), add(section, "p", "", "hint")];
  /** @type {uPlot | undefined} */
  let plot;

  function draw() {
    const [xs, ys, inks] = [across, up, colour].map((menu) => columns[menu.selectedIndex]);
    const dots = cases
      .map((_, row) => ({ row, x: xs.values[row] ?? NaN, y: ys.values[row] ?? NaN }))
      .filter(({ x, y }) => !Number.isNaN(x + y))
      .sort((a, b) => a.x - b.x);
    plot?.destroy();
    plot = scatter(figure, dots, colouring(legend, inks));
    const told = [...new Set([...columns.slice(0, varied), xs, ys, inks ?? ys])];
    tellOfDots(plot, dots, (row) => {
      const lines = told.map(({ name, unit, values }) => `${name} = ${short(values[row], 6)} ${unit}`.trim());
      return [`Case ${cases[row]}`, ...lines].join("\n");
    });
    const [least, greatest] = ys.extremes?.map(([value, number]) => `${short(value)} in case ${number}`) ?? [];
    summary.textContent = least ? `Least ${least}, greatest ${greatest}.` : "No case has this value.";
  }

  tabulate(section, sweep);
  across.addEventListener("change", () => {
    // What is plotted across needs no colour too.
    if (colour.selectedIndex === across.selectedIndex && varied > 1)
      colour.selectedIndex = colour.selectedIndex ? 0 : 1;
  });
  for (const menu of [up, across, colour]) menu.addEventListener("change", draw);
  new ResizeObserver(() => figure.clientWidth !== plot?.width && draw()).observe(figure);
}
