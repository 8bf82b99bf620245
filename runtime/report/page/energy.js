// Where the energy went, as a Sankey diagram: all that gave energy on the left, and all that took it on the right.
import { add, draw, short } from "flatmech/plots";

/**
 * Energies are in joules.
 * @typedef {[name: string, energy: number][]} Entries
 * @typedef {{ supplied: Entries, useful: Entries, stored: Entries, lost: Entries, error: number }} Balance
 * @typedef {{ label: string, energy: number, ink: string }} Flow
 */

const INKS = { supplied: "#2563b0", useful: "#2f7d43", stored: "#8a6bbf", lost: "#c25e0c" };
/** Of each kind, this many are named, unless they are below this share of the whole. */
const [MOST_NAMED, LEAST_SHARE] = [12, 0.002];
/** In the picture's own units: the trunk's thickness, a label's line, and the ends of the two sides. */
const [TRUNK, LINE, LEFT, MIDDLE, RIGHT] = [220, 19, 0, 200, 400];

const sum = (/** @type {{ energy: number }[]} */ flows) => flows.reduce((sum, { energy }) => sum + energy, 0);

/** @param {number} joules */
function amount(joules) {
  const power = Math.min(Math.max(Math.floor(Math.log10(joules) / 3), 0), 3);
  return `${short(joules / 1000 ** power, 3)} ${["J", "kJ", "MJ", "GJ"][power]}`;
}

/**
 * What gave energy, if `sign` is 1, or took it. A store that has shrunk gives.
 * @param {Balance} balance
 * @param {1 | -1} sign
 * @param {number} least What is smaller is not named.
 * @returns {Flow[]}
 */
function side(balance, sign, least) {
  return /** @type {(keyof typeof INKS)[]} */ (Object.keys(INKS)).flatMap((kind) => {
    const way = kind === "supplied" ? sign : -sign;
    const label = (/** @type {string} */ name) => (way > 0 ? `${name}, ${kind}` : `${name}, given back`);
    const flows = balance[kind]
      .map(([name, energy]) => ({ label: label(name), energy: way * energy, ink: INKS[kind] }))
      .filter(({ energy }) => energy > 0)
      .sort((a, b) => b.energy - a.energy);
    const named = flows.filter(({ energy }) => energy >= least).slice(0, MOST_NAMED);
    const rest = flows.slice(named.length);
    if (rest.length === 1 && sum(rest) >= least / 10) return flows;
    const others = { label: label(`${rest.length} others`), energy: sum(rest), ink: INKS[kind] };
    return others.energy >= least / 10 && rest.length > 0 ? [...named, others] : named;
  });
}

/**
 * @param {HTMLElement} container
 * @param {Balance} balance
 */
function drawBalance(container, balance) {
  const whole = Math.max(sum(side(balance, 1, 0)), sum(side(balance, -1, 0)));
  if (!(whole > 0)) return add(container, "p", "Nowhere: the machine is at rest.");
  add(
    container,
    "p",
    `${amount(whole)} in all. The two sides agree within ${short(100 * Math.abs(balance.error), 2)}%.`,
  );
  const sides = [side(balance, 1, LEAST_SHARE * whole), side(balance, -1, LEAST_SHARE * whole)];
  const thickness = (/** @type {Flow} */ { energy }) => (TRUNK * energy) / whole;
  const room = (/** @type {Flow} */ flow) => Math.max(thickness(flow) + 4, LINE);
  const heights = sides.map((flows) => flows.reduce((sum, flow) => sum + room(flow), 0));
  const height = Math.max(...heights, TRUNK);
  const picture = /** @type {SVGSVGElement} */ (draw(container, "svg", {}));
  sides.forEach((flows, k) => {
    const [end, bend] = [[LEFT, RIGHT][k], ([LEFT, RIGHT][k] + MIDDLE) / 2];
    let [outer, inner] = [(height - heights[k]) / 2, (height - TRUNK) / 2];
    for (const flow of flows) {
      const [from, to] = [outer + room(flow) / 2, inner + thickness(flow) / 2];
      const d = `M ${end} ${from} C ${bend} ${from} ${bend} ${to} ${MIDDLE} ${to}`;
      const width = Math.max(thickness(flow), 0.5);
      draw(picture, "path", { d, fill: "none", stroke: flow.ink, "stroke-opacity": 0.6, "stroke-width": width });
      const text = draw(picture, "text", { x: end + [-6, 6][k], y: from + 4, "text-anchor": ["end", "start"][k] });
      text.textContent = `${flow.label}: ${amount(flow.energy)} (${short((100 * flow.energy) / whole, 2)}%)`;
      [outer, inner] = [outer + room(flow), inner + thickness(flow)];
    }
  });
  // The labels are as long as the model's names make them.
  const { x, width } = picture.getBBox();
  picture.setAttribute("viewBox", `${x - LINE} 0 ${width + 2 * LINE} ${height}`);
  picture.style.maxWidth = `${width + 2 * LINE}px`;
}

/**
 * Draws one run's balance, with a menu if there are several runs.
 * @param {HTMLElement} section
 * @param {{ label: string, balance?: Balance | null }[]} runs
 */
export function showBalances(section, runs) {
  const known = runs.flatMap(({ label, balance }) => (balance ? [{ label, balance }] : []));
  section.replaceChildren();
  if (known.length === 0) return;
  add(section, "h2", "Where the energy went");
  const menu = /** @type {HTMLSelectElement} */ (add(section, "select"));
  for (const { label } of known) add(menu, "option", label);
  Object.assign(menu, { ariaLabel: "The energy of", hidden: runs.length === 1 });
  const figure = add(section, "div");
  const redraw = () => {
    figure.replaceChildren();
    drawBalance(figure, known[menu.selectedIndex].balance);
  };
  menu.addEventListener("change", redraw);
  redraw();
}
