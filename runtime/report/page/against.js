// One signal against another, such as a pressure against a stroke.
import uPlot from "uplot";
import { AXIS, add, paddedRange, tickLabels } from "flatmech/plots";

const HEIGHT = 280;

/**
 * Gives the function that marks the point of one row.
 * @param {HTMLElement} details It is drawn only while this is open.
 * @param {import("flatmech/plots").Chart[]} charts
 * @param {boolean} isThinned
 * @returns {(row: number) => void}
 */
export function plotAgainst(details, charts, isThinned) {
  const signals = charts.flatMap(({ name, unit, curves }) =>
    curves.map(({ label, values }) => ({
      title: [name, label, unit && `[${unit}]`].filter(Boolean).join(" "),
      values,
    })),
  );
  if (isThinned) add(details, "p", "This run is thinned, so a point's two values may be some steps apart.", "hint");
  const menus = ["Across", "Up"].map((label, k) => {
    const menu = /** @type {HTMLSelectElement} */ (add(add(details, "label", `${label} `), "select"));
    for (const { title } of signals) add(menu, "option", title);
    return Object.assign(menu, { selectedIndex: Math.min(k, signals.length - 1), ariaLabel: label });
  });
  const spot = Object.assign(document.createElement("div"), { className: "spot" });
  /** @type {uPlot | undefined} */
  let plot;
  let marked = 0;

  function mark(row = marked) {
    marked = row;
    const [x, y] = menus.map((menu) => signals[menu.selectedIndex].values[row]);
    spot.hidden = x === null || y === null;
    if (plot && x !== null && y !== null)
      Object.assign(spot.style, { left: `${plot.valToPos(x, "x")}px`, top: `${plot.valToPos(y, "y")}px` });
  }

  function draw() {
    plot?.destroy();
    const [xs, ys] = menus.map((menu) => signals[menu.selectedIndex].values);
    // The library's own line needs x to rise.
    const paths = (/** @type {uPlot} */ plot) => {
      const stroke = new Path2D();
      xs.forEach((x, row) => {
        const y = ys[row];
        if (x !== null && y !== null) stroke.lineTo(plot.valToPos(x, "x", true), plot.valToPos(y, "y", true));
      });
      return { stroke };
    };
    /** @type {uPlot.Options} */
    const options = {
      mode: 2,
      width: details.clientWidth,
      height: HEIGHT,
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false, range: paddedRange }, y: { range: paddedRange } },
      axes: [
        { ...AXIS, size: 24, space: 80, values: tickLabels("") },
        { ...AXIS, size: 64, values: tickLabels("") },
      ],
      series: [{}, { stroke: "#2563b0", width: 1.5, paths }],
      hooks: { draw: [() => mark()] },
    };
    plot = new uPlot(options, /** @type {uPlot.AlignedData} */ (/** @type {unknown} */ ([null, [xs, ys]])), details);
    plot.over.append(spot);
  }

  details.addEventListener("toggle", draw);
  for (const menu of menus) menu.addEventListener("change", draw);
  return mark;
}
