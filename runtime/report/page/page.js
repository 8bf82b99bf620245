// The report's page: reads the run that is embedded in it, and keeps the view and the plots at one time.
import { plotAgainst } from "flatmech/against";
import { steerCamera } from "flatmech/camera";
import { Circuit } from "flatmech/circuit";
import { showBalances } from "flatmech/energy";
import { filterPlots } from "flatmech/filter";
import { overlayRuns } from "flatmech/overlays";
import { Plots, add, indexAt, short, unpacked } from "flatmech/plots";
import { doubles, runOf, unpack } from "flatmech/run";
import { showSweep } from "flatmech/sweep";
import { showValues } from "flatmech/values";
import { POSE_LENGTH, View } from "flatmech/view";

/** @typedef {import("flatmech/run").Run} Run */

/** How many frames the camera is fitted to. */
const SAMPLES = 24;

const element = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {Run} run */
function describe(run) {
  document.title = `${run.name} · flatmech report`;
  for (const id of /** @type {const} */ (["name", "doc", "facts", "failure", "licences"]))
    element(id).textContent = run[id];
  for (const { text, time } of run.warnings) {
    const item = add(element("warnings"), "li", `Warning: ${text} `);
    if (time !== null) add(item, "button", "Go there").addEventListener("click", () => pinAt(time));
  }
  element("operating-point").hidden = !run.operating;
  showValues(element("operating"), [{ label: "", ink: "", params: run.operating ?? [] }]);
}

/** @param {import("flatmech/overlays").Shown[]} runs */
function showRuns(runs) {
  [start, end] = plots.span;
  Object.assign(scrub, { min: start, max: end });
  element("animated").textContent = runs.length > 1 ? `Shown here: ${runs[0].label}` : "";
  showValues(element("params"), runs);
  showBalances(element("energy"), runs);
}

/**
 * Gives a function that shows the mechanism at a time.
 * @param {Run} run
 * @returns {(time: number) => void}
 */
function animate({ scene, frames }) {
  if (!scene || !frames || scene.bodies.length === 0) {
    document.body.classList.add("no-mechanism");
    return () => {};
  }
  const [times, poses] = [doubles(frames.times), new Float32Array(unpacked(frames.poses))];
  const [length, last] = [scene.bodies.length * POSE_LENGTH, times.length - 1];
  const frame = (/** @type {number} */ index) => poses.subarray(index * length, (index + 1) * length);
  try {
    const samples = Array.from({ length: SAMPLES + 1 }, (_, k) => frame(Math.round((k * last) / SAMPLES)));
    const view = new View(element("view"), scene, samples);
    const names = scene.bodies.map(({ name }) => name);
    const follow = steerCamera(view, names, element("follow"), element("reset"), () => show(now));
    return (time) => {
      const [index, next] = [0, 1].map((ahead) => Math.min(indexAt(times, time) + ahead, last));
      const share = next > index ? Math.max(time - times[index], 0) / (times[next] - times[index]) : 0;
      follow(frame(index), frame(next), share);
      view.show(frame(index), frame(next), share);
    };
  } catch (error) {
    add(element("view"), "p", `The 3D view needs WebGL. ${error}`);
    return () => {};
  }
}

/**
 * Gives a function that shows the circuit at a time.
 * @param {Run} run
 * @returns {(time: number) => void}
 */
function operate({ circuit: diagram, frames }) {
  if (!diagram || !frames) {
    document.body.classList.add("no-circuit");
    return () => {};
  }
  const [times, readings] = [doubles(frames.times), new Float32Array(unpacked(frames.readings))];
  const [circuit, length] = [new Circuit(element("circuit"), diagram), readings.length / times.length];
  const frame = (/** @type {number} */ index) => readings.subarray(index * length, (index + 1) * length);
  times.forEach((_, index) => circuit.allow(frame(index)));
  return (time) => {
    // A long run keeps only some moments, so the diagram names the one that it shows.
    const index = indexAt(times, time);
    circuit.show(frame(index), `at ${short(times[index], 9)} s`);
  };
}

/** @param {boolean} wanted */
function showCircuit(wanted) {
  document.body.classList.toggle("on-circuit", wanted);
  [element("show-circuit").ariaPressed, element("show-mechanism").ariaPressed] = [`${wanted}`, `${!wanted}`];
}

const run = runOf(document);
const times = doubles(run.times);
const [scrub, play] = [element("scrub"), element("play")];
/** The cursor goes from the start of the earliest run to the end of the latest. */
let [start, end] = [times[0], times[times.length - 1]];
let [now, playing] = [start, 0];

describe(run);
document.body.classList.add(`by-${run.axis}`);
const [pose, pressurise] = [animate(run), operate(run)];
showCircuit(Boolean(run.circuit) && !run.scene?.bodies.length);
if (run.sweep) showSweep(element("sweep"), run.sweep);
const plots = new Plots(element("plots"), times, point, run.axis);
plots.isThinned = run.thinned ?? false;
const sections = run.sections
  .filter(({ charts }) => charts.length > 0)
  .map(({ title, charts }) => {
    const heading = add(element("plots"), "h2", title);
    return { heading, entries: charts.map(unpack).map((chart) => ({ chart, figure: plots.add(chart) })) };
  });
filterPlots({ box: element("filter"), index: element("index"), verdict: element("unmatched") }, sections);
const charts = sections.flatMap(({ entries }) => entries.map(({ chart }) => chart));
const markAgainst = plotAgainst(element("against"), charts, plots.isThinned);
overlayRuns({ list: element("runs"), picker: element("other"), complaint: element("complaint") }, run, plots, showRuns);

/** @param {number} time */
function show(time) {
  now = Math.min(Math.max(time, start), end);
  scrub.value = `${now}`;
  element("clock").value = run.axis === "time" ? now.toFixed(end - start < 1 ? 5 : 3) : short(now, 4);
  // A time that was typed stands for the row that rounding has put just after it.
  const rounded = now + 1e-12 * Math.abs(now);
  plots.show(rounded);
  pressurise(rounded);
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
scrub.addEventListener("input", () => show(scrub.valueAsNumber));
// Neither the animation nor the pointer may write over a time that is being typed.
element("clock").addEventListener("focus", pause);
element("clock").addEventListener("input", () => (element("pinned").checked = true));
element("clock").addEventListener("change", () => pinAt(element("clock").value ? element("clock").valueAsNumber : now));
element("show-mechanism").addEventListener("click", () => showCircuit(false));
element("show-circuit").addEventListener("click", () => showCircuit(true));
element("clock-unit").textContent = run.axis === "time" ? "s" : "Hz";
show(start);
