// The report's page: reads the run that is embedded in it, and keeps the view and the plots at one time.
import { plotAgainst } from "flatmech/against";
import { steerCamera } from "flatmech/camera";
import { drawBalance } from "flatmech/energy";
import { Plots, add, indexAt, short } from "flatmech/plots";
import { POSE_LENGTH, View } from "flatmech/view";

/**
 * Arrays of numbers are little-endian bytes in base 64: doubles, but for the poses, which are floats.
 * @typedef {Omit<import("flatmech/plots").Curve, "values" | "band">} Remarks
 * @typedef {Remarks & { values: string, band: [string, string] | null }} Curve
 * @typedef {{ name: string, doc: string, unit: string, curves: Curve[] }} Chart
 * @typedef {object} Run
 * @property {string} name
 * @property {string} doc
 * @property {string} facts
 * @property {string | null} failure
 * @property {{ text: string, time: number | null }[]} warnings
 * @property {boolean} [thinned]
 * @property {import("flatmech/energy").Balance | null} [balance]
 * @property {string} licences
 * @property {{ name: string, value: number | null, unit: string, doc: string }[]} params
 * @property {"time" | "frequency"} axis
 * @property {string} times
 * @property {{ title: string, charts: Chart[] }[]} sections
 * @property {import("flatmech/solids").Scenery | null} scene
 * @property {{ times: string, poses: string } | null} frames
 */

/** How many frames the camera is fitted to. */
const SAMPLES = 24;

const element = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const bytes = (/** @type {string} */ text) => Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)).buffer;
const doubles = (/** @type {string} */ text) => Array.from(new Float64Array(bytes(text)));
const withGaps = (/** @type {string} */ text) => doubles(text).map((value) => (Number.isFinite(value) ? value : null));

/** @param {Run} run */
function describe(run) {
  document.title = `${run.name} · flatmech report`;
  for (const id of /** @type {const} */ (["name", "doc", "facts", "failure", "licences"]))
    element(id).textContent = run[id];
  for (const { text, time } of run.warnings) {
    const item = add(element("warnings"), "li", `Warning: ${text} `);
    if (time !== null) add(item, "button", "Go there").addEventListener("click", () => pinAt(time));
  }
  for (const { name, value, unit, doc } of run.params) {
    const row = add(element("params"), "tr");
    for (const text of [name, `${short(value, 6)} ${unit}`, doc]) add(row, "td", text);
  }
}

/**
 * Gives a function that shows the mechanism at a time.
 * @param {Run} run
 * @returns {(time: number) => void}
 */
function animate({ scene, frames }) {
  if (!scene || !frames || scene.bodies.length === 0) {
    document.body.classList.add("still");
    return () => {};
  }
  const [times, poses] = [doubles(frames.times), new Float32Array(bytes(frames.poses))];
  const [length, last] = [scene.bodies.length * POSE_LENGTH, times.length - 1];
  const frame = (/** @type {number} */ index) => poses.subarray(index * length, (index + 1) * length);
  try {
    const samples = Array.from({ length: SAMPLES + 1 }, (_, k) => frame(Math.round((k * last) / SAMPLES)));
    const view = new View(element("view"), scene, samples);
    const names = scene.bodies.map(({ name }) => name);
    const follow = steerCamera(view, names, element("follow"), element("reset"), () => show(now));
    return (time) => {
      const [index, next] = [0, 1].map((ahead) => Math.min(indexAt(times, time) + ahead, last));
      const share = next > index ? (time - times[index]) / (times[next] - times[index]) : 0;
      follow(frame(index), frame(next), share);
      view.show(frame(index), frame(next), share);
    };
  } catch (error) {
    add(element("view"), "p", `The 3D view needs WebGL. ${error}`);
    return () => {};
  }
}

/** @type {Run} */
const run = JSON.parse(element("run").textContent);
const times = doubles(run.times);
const [start, end, scrub, play] = [times[0], times[times.length - 1], element("scrub"), element("play")];
let [now, playing] = [start, 0];

describe(run);
document.body.classList.add(`by-${run.axis}`);
const pose = animate(run);
const plots = new Plots(element("plots"), times, point, run.axis);
plots.isThinned = run.thinned ?? false;
const sections = run.sections
  .filter(({ charts }) => charts.length > 0)
  .map(({ title, charts }) => {
    const heading = add(element("plots"), "h2", title);
    return { heading, entries: charts.map(unpack).map((chart) => ({ chart, figure: plots.add(chart) })) };
  });
const entries = sections.flatMap(({ entries }) => entries);
const links = entries.map(({ chart, figure }) => {
  const link = add(element("index"), "button", chart.name);
  link.addEventListener("click", () => figure.scrollIntoView({ block: "center" }));
  return link;
});
const markAgainst = plotAgainst(
  element("against"),
  entries.map(({ chart }) => chart),
  plots.isThinned,
);
if (run.balance) drawBalance(element("energy"), run.balance);

/**
 * @param {Chart} chart
 * @returns {import("flatmech/plots").Chart}
 */
function unpack(chart) {
  return {
    ...chart,
    curves: chart.curves.map((curve) => ({
      ...curve,
      values: withGaps(curve.values),
      band: curve.band && [withGaps(curve.band[0]), withGaps(curve.band[1])],
    })),
  };
}

/** Leaves the plots whose name, unit or description holds every word of the filter. */
function filter() {
  const words = element("filter").value.toLowerCase().split(/\s+/);
  entries.forEach(({ chart: { name, unit, doc }, figure }, k) => {
    const text = `${name} ${unit} ${doc}`.toLowerCase();
    figure.hidden = links[k].hidden = !words.every((word) => text.includes(word));
  });
  for (const { heading, entries } of sections) heading.hidden = entries.every(({ figure }) => figure.hidden);
}

/** @param {number} time */
function show(time) {
  now = Math.min(Math.max(time, start), end);
  scrub.value = `${now}`;
  element("clock").value = run.axis === "time" ? now.toFixed(end - start < 1 ? 5 : 3) : short(now, 4);
  // A time that was typed stands for the row that rounding has put just after it.
  plots.show(now + 1e-12 * Math.abs(now));
  markAgainst(indexAt(times, now));
  pose(now);
}

/** @param {number} time */
function pinAt(time) {
  pause();
  element("pinned").checked = true;
  show(time);
}

/**
 * @param {number} time
 * @param {boolean} isPicked
 */
function point(time, isPicked) {
  if (isPicked) pinAt(time);
  else if (!playing && !element("pinned").checked) show(time);
}

function pause() {
  cancelAnimationFrame(playing);
  [playing, play.textContent] = [0, "Play"];
}

/** @param {number} before The page's clock at the last frame, in milliseconds. */
function playFrom(before) {
  playing = requestAnimationFrame((clock) => {
    show(now + (Math.max(clock - before, 0) / 1000) * Number(element("speed").value));
    if (now < end) playFrom(clock);
    else pause();
  });
}

play.addEventListener("click", () => {
  if (playing) return pause();
  if (now >= end) show(start);
  play.textContent = "Pause";
  playFrom(performance.now());
});
Object.assign(scrub, { min: start, max: end }).addEventListener("input", () => show(scrub.valueAsNumber));
element("clock").addEventListener("change", () => pinAt(element("clock").value ? element("clock").valueAsNumber : now));
element("filter").addEventListener("input", filter);
element("clock-unit").textContent = run.axis === "time" ? "s" : "Hz";
show(start);
