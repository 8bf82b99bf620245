// The heads-up display: the gauges that a scene lays over the 3D view.
import { add, draw } from "flatmech/plots";
import { inUnit } from "live/units";

/**
 * @typedef {object} Gauge
 * @property {number} signal
 * @property {string} label
 * @property {"dial" | "bar" | "number" | "clock"} style
 * @property {import("live/units").Unit} unit
 * @property {number} decimals
 * @property {[number, number] | null} range
 * @property {[number, number] | null} safe
 * @property {Record<string, string>} words
 */

/** In degrees, to either side of upright. */
const SWEEP = 120;

/**
 * The path of a dial's rim between two shares of its range.
 * @param {number[]} shares
 */
function arc(...shares) {
  const angles = shares.map((share) => ((2 * share - 1) * SWEEP * Math.PI) / 180).sort((a, b) => a - b);
  // Between two points that all but coincide, a browser may draw the whole circle.
  const [from, to] = angles.map((angle) =>
    [44 * Math.sin(angle), -44 * Math.cos(angle)].map((part) => part.toFixed(1)),
  );
  return `M ${from} A 44 44 0 ${Number(angles[1] - angles[0] > Math.PI)} 1 ${to}`;
}

/**
 * Draws a dial or a bar, and gives the function that moves it.
 * @param {HTMLElement} box
 * @param {Gauge} gauge
 * @returns {(value: number) => void}
 */
function pointer(box, { style, range, safe }) {
  if (range === null || style === "number" || style === "clock") return () => {};
  const share = (/** @type {number} */ value) => Math.min(Math.max((value - range[0]) / (range[1] - range[0]), 0), 1);
  if (style === "bar") {
    const fill = add(add(box, "div", "", "track"), "div", "", "fill");
    return (value) => (fill.style.width = `${100 * share(value)}%`);
  }
  const face = draw(box, "svg", { viewBox: "-50 -50 100 80" });
  draw(face, "path", { class: "rim", d: arc(0, 1) });
  if (safe) draw(face, "path", { class: "danger", d: arc(0, share(safe[0])) + arc(share(safe[1]), 1) });
  for (let tick = -4; tick <= 4; tick++)
    draw(face, "path", { class: "tick", d: "M 0 -38 V -34", transform: `rotate(${(tick * SWEEP) / 4})` });
  const [swept, needle] = [
    draw(face, "path", { class: "swept" }),
    draw(face, "path", { class: "needle", d: "M 0 -48 V -29" }),
  ];
  return (value) => {
    swept.setAttribute("d", arc(share(0), share(value)));
    needle.setAttribute("transform", `rotate(${(2 * share(value) - 1) * SWEEP})`);
  };
}

/**
 * @param {Gauge} gauge
 * @param {number} value
 */
function reading({ style, unit, decimals, words }, value) {
  if (style === "clock")
    return `${Math.floor(value / 60)}:${(Math.floor((value % 60) * 10) / 10).toFixed(1).padStart(4, "0")}`;
  const text = inUnit(value, unit)
    .toFixed(decimals)
    .replace(/^-([0.]*)$/, "$1");
  return words[text] ?? text;
}

/**
 * Puts the dials on the dashboard and the rest on the banner, and gives the function that updates them.
 * @param {HTMLElement} banner
 * @param {HTMLElement} dashboard
 * @param {Gauge[]} gauges
 * @returns {(signals: (number | null)[]) => void}
 */
export function display(banner, dashboard, gauges) {
  banner.replaceChildren();
  dashboard.replaceChildren();
  const updates = gauges.map((gauge) => {
    const box = add(gauge.style === "dial" ? dashboard : banner, "div", "", `gauge ${gauge.style}`);
    Object.assign(box, { role: "group", ariaLabel: gauge.label });
    add(box, "span", gauge.label, "label");
    const line = add(box, "span", "", "reading");
    const [text, point] = [add(line, "b"), pointer(box, gauge)];
    add(line, "small", gauge.style === "clock" ? "" : gauge.unit.name);
    return (/** @type {number | null} */ value) => {
      text.textContent = value === null ? "–" : reading(gauge, value);
      if (value === null) return;
      point(value);
      box.classList.toggle("alarm", gauge.safe !== null && (value < gauge.safe[0] || value > gauge.safe[1]));
    };
  });
  return (signals) => updates.forEach((update, k) => update(signals[gauges[k].signal]));
}
