// A sweep's cases: a statistic against a varied parameter, and a table.
import uPlot from "uplot";
import { AXIS, add, paddedRange, short, tickLabels } from "flatmech/plots";

/**
 * @typedef {object} Sweep
 * @property {number} count How many cases ran, of which some may be left out here.
 * @property {number} varied How many of the columns are parameters. The rest are statistics.
 * @property {number[]} cases
 * @property {(string | null)[]} errors
 * @property {{ name: string, unit: string, values: (number | null)[] }[]} columns
 */

const [HEIGHT, MOST_ROWS] = [260, 200];

/**
 * @param {HTMLElement} section
 * @param {Sweep} sweep
 */
export function showSweep(section, { count, varied, cases, errors, columns }) {
  const titles = columns.map(({ name, unit }) => (unit ? `${name} [${unit}]` : name));
  add(section, "h2", cases.length < count ? `${cases.length} evenly spaced cases of ${count}` : `${count} cases`);
  const menus = ["Statistic", "against"].map((label, k) => {
    const menu = /** @type {HTMLSelectElement} */ (add(add(section, "label", `${label} `), "select"));
    for (const title of titles) add(menu, "option", title);
    return Object.assign(menu, { selectedIndex: k === 0 ? Math.min(varied, titles.length - 1) : 0, ariaLabel: label });
  });
  const [figure, summary] = [add(section, "div"), add(section, "p", "", "hint")];
  /** @type {uPlot | undefined} */
  let plot;

  function draw() {
    const [ys, xs] = menus.map((menu) => columns[menu.selectedIndex].values);
    const points = cases.map((number, k) => ({ number, x: xs[k] ?? NaN, y: ys[k] ?? NaN }));
    const known = points.filter(({ x, y }) => !Number.isNaN(x + y)).sort((a, b) => a.x - b.x);
    /** @type {uPlot.Options} */
    const options = {
      width: section.clientWidth,
      height: HEIGHT,
      padding: [8, 24, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false, range: paddedRange }, y: { range: paddedRange } },
      axes: [24, 64].map((size) => ({ ...AXIS, size, values: tickLabels("") })),
      series: [{}, { paths: () => null, points: { show: true, size: 6, fill: "#2563b0", stroke: "#2563b0" } }],
    };
    plot?.destroy();
    plot = new uPlot(options, [known.map(({ x }) => x), known.map(({ y }) => y)], figure);
    const ranked = known.sort((a, b) => a.y - b.y);
    const [least, greatest] = [ranked[0], ranked.at(-1)].map((it) => it && `${short(it.y)} in case ${it.number}`);
    summary.textContent = least ? `Least ${least}, greatest ${greatest}.` : "No case has this value.";
  }

  const details = add(section, "details");
  add(details, "summary", cases.length > MOST_ROWS ? `The first ${MOST_ROWS} as a table` : "As a table");
  const table = add(add(details, "div", "", "scrolled"), "table");
  const head = add(table, "tr");
  for (const title of ["case", ...titles, ""]) add(head, "th", title);
  cases.slice(0, MOST_ROWS).forEach((number, k) => {
    const row = add(table, "tr");
    for (const text of [number, ...columns.map(({ values }) => short(values[k], 6)), errors[k] ?? ""])
      add(row, "td", `${text}`);
  });
  for (const menu of menus) menu.addEventListener("change", draw);
  new ResizeObserver(() => section.clientWidth !== plot?.width && draw()).observe(section);
}
