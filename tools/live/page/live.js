// The live page: hands each of the server's messages to the part that shows it.
import { Circuit } from "flatmech/circuit";
import { add, short } from "flatmech/plots";
import { showBoard } from "live/board";
import { Controls } from "live/controls";
import { display } from "live/display";
import { Outputs } from "live/outputs";
import { Stage } from "live/stage";

/**
 * All numbers are in SI. A number that is not finite arrives as null.
 * @typedef {{ param: string, label: string, options: [string, number][] }} Choice
 * @typedef {object} Setup
 * @property {string} title
 * @property {string} brief
 * @property {string} solver
 * @property {number} step
 * @property {string} scenery
 * @property {string | null} circuit
 * @property {import("live/stage").Camera | null} camera
 * @property {import("live/site").Plan | null} site
 * @property {import("live/display").Gauge[]} gauges
 * @property {import("live/outputs").Signal[]} signals
 * @property {import("live/controls").Control[]} controls
 * @property {import("live/board").Term[]} terms
 * @property {Choice[]} choices
 * @property {Record<string, number>} params
 * @property {boolean} scored
 * @property {boolean} replay
 * @typedef {object} Status
 * @property {"waiting" | "running" | "won" | "stopped" | "failed"} phase
 * @property {string} message
 * @property {string[]} warnings
 * @property {number} time
 * @property {(number | null)[]} signals
 * @property {import("live/units").Unit[]} units
 * @property {number[]} levers
 * @property {number[]} poses
 * @property {number[]} readings
 * @property {{ margin: number | null, least_margin: number | null, speed: number | null, overruns: number }} timing
 * @property {boolean} recording
 */

const VERDICTS = { waiting: "Ready", running: "Start again", won: "Done", stopped: "Stopped", failed: "It failed" };
const DRIVERS = {
  nobody: "Nobody is driving.",
  you: "You are driving.",
  another: "Another page is driving.",
  absent: "The driver's page has gone, and may yet come back.",
};
/** In milliseconds. */
const [NOTICE, POLL] = [6000, 20];

const element = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const percent = (/** @type {number | null} */ share) => (share === null ? "–" : `${Math.floor(100 * share)}%`);

// A reload keeps this, and so the drive.
sessionStorage.tab ??= crypto.randomUUID();
const link = new Worker("live/link.js", { type: "module", name: sessionStorage.tab });
/** @type {Setup} */
let setup;
/** @type {(signals: Status["signals"]) => void} */
let showGauges;
/** @type {Circuit | null} */
let circuit = null;
/** Whether the operator has asked for the form while a drive runs. */
let choosing = false;
/** Whether this page has asked for the next drive. */
let starting = false;
/** Whether the inputs were let go when the page was hidden. */
let releasedUnseen = false;
let noticeTimer = 0;
/** The time that the 3D view shows. While it stands still, there is nothing to draw. */
let drawn = NaN;
const stage = new Stage(element("view"));
const controls = new Controls(element("controls"));
const outputs = new Outputs(element("outputs"), element("plots"));

/** @param {import("live/link").Request} request */
function send(request, isHeld = false) {
  link.postMessage({ request, isHeld });
}

function sendInputs() {
  controls.poll((inputs, isHeld) => send({ inputs }, isHeld));
}

/** @param {string} text */
function notify(text) {
  element("notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => (element("notice").textContent = ""), NOTICE);
}

/** @param {string} cause */
const tellOfRelease = (cause) => notify(`${cause}, so the inputs are back at their defaults.`);

/** @param {boolean} wanted Whether the page greys out its readings, and takes no input. */
function grey(wanted) {
  document.body.classList.toggle("silent", wanted);
  controls.isGreyed = element("restart").inert = element("entry").inert = wanted;
}

/**
 * What the page shows is no longer true, until the next frame.
 * @param {string} cause
 */
function fallSilent(cause) {
  if (controls.release()) tellOfRelease(cause);
  grey(true);
  element("driver").textContent = `${cause}.`;
  for (const id of ["margin", "speed"]) element(id).textContent = "–";
}

/** @param {boolean} wanted */
function showCircuit(wanted) {
  [element("circuit").hidden, element("show-circuit").ariaPressed, drawn] = [!wanted, `${wanted}`, NaN];
}

/** @param {keyof typeof DRIVERS} driver */
function showDriver(driver) {
  grey(false);
  const text = setup.replay ? "A recording is driving." : DRIVERS[driver];
  if (element("driver").textContent !== text)
    Object.assign(element("driver"), { textContent: text, className: driver });
}

/** @param {Setup} next */
function begin(next) {
  if (setup && !starting && !document.body.classList.contains("silent"))
    notify("Another page has started a new drive.");
  [setup, choosing, starting, drawn] = [next, false, false, NaN];
  document.title = `${setup.title} · flatmech live`;
  for (const id of /** @type {const} */ (["title", "brief"])) element(id).textContent = setup[id];
  element("player").hidden = !setup.scored;
  element("choices").replaceChildren();
  for (const { param, label, options } of setup.choices) {
    const select = /** @type {HTMLSelectElement} */ (add(add(element("choices"), "label", `${label} `), "select"));
    for (const [text] of options) add(select, "option", text);
    select.selectedIndex = options.findIndex(([, value]) => value === setup.params[param]);
  }
  stage.begin(setup);
  circuit = setup.circuit ? new Circuit(element("circuit"), JSON.parse(setup.circuit)) : null;
  if (!circuit) showCircuit(false);
  element("show-circuit").hidden = !circuit;
  controls.begin(setup.controls, setup.replay);
  outputs.begin(setup.signals, setup.gauges.length > 0 ? [] : [0, 1]);
  showGauges = display(element("banner"), element("dashboard"), setup.gauges);
}

/** @param {Status} status */
function show({ phase, message, warnings, time, signals, units, levers, poses, readings, timing, recording }) {
  circuit?.allow(readings);
  const onCircuit = !element("circuit").hidden;
  stage.takePoses(poses, time !== drawn && !onCircuit);
  if (time !== drawn && onCircuit) circuit?.show(readings);
  drawn = time;
  showGauges(signals);
  outputs.show(time, signals, units);
  controls.show(levers);
  const doing = setup.replay ? " · replaying" : recording ? " · recording" : "";
  const detail = stage.isLowered ? " · drawn coarsely, to keep up" : "";
  const texts = {
    clock: `${time.toFixed(1)} s`,
    margin: percent(timing.margin),
    overruns: `${timing.overruns}`,
    speed: timing.speed === null ? "–" : `${timing.speed.toFixed(2)}×`,
    facts: `Steps of ${short(setup.step * 1e3)} ms on ${setup.solver} · least margin ${percent(timing.least_margin)}${doing}${detail}`,
    warnings: warnings.map((warning) => `Warning: ${warning}`).join("\n"),
    verdict: VERDICTS[phase],
    reason: phase === "waiting" ? setup.brief : message,
    start: phase === "waiting" ? "Start" : "Restart",
  };
  for (const [id, text] of Object.entries(texts)) if (element(id).textContent !== text) element(id).textContent = text;
  element("margin").classList.toggle("alarm", (timing.margin ?? 1) < 0);
  element("lobby").hidden = phase === "running" && !choosing;
  element("lobby").className = phase;
  element("cancel").hidden = phase !== "running";
}

function start() {
  const choices = [...element("choices").querySelectorAll("select")].map((select) => select.selectedIndex);
  starting = true;
  send({ start: { name: element("name").value, choices } });
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

/** @param {string | ArrayBuffer} data */
function receive(data) {
  if (data instanceof ArrayBuffer) return stage.takeSoil(data);
  const message = JSON.parse(data);
  if (message.setup) begin(message.setup);
  if (message.board) showBoard(element("board"), element("remark"), message.board, setup);
  if (message.notice) {
    notify(message.notice);
    starting = false;
  }
  if (message.released && controls.release() && message.released === "silence")
    tellOfRelease("The server heard nothing from this page for too long");
  if (message.status) {
    showDriver(message.driver);
    show(message.status);
  }
  // Asking only once a frame is shown keeps a queue from building. A notice may mean that the asking was dropped.
  if (message.status || message.notice) requestAnimationFrame(() => send("next"));
}

// A hidden page's timers are slowed, so it could not hold an input.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && releasedUnseen) tellOfRelease("The page was hidden");
  releasedUnseen = controls.release() && document.hidden;
  sendInputs();
});
element("cancel").addEventListener("click", () => (choosing = false));
addEventListener("keydown", ({ code }) => (choosing &&= code !== "Escape"));
element("lobby").addEventListener("submit", (event) => {
  event.preventDefault();
  start();
});
element("show-circuit").addEventListener("click", () => {
  showCircuit(Boolean(element("circuit").hidden));
  // The space bar may be a brake, and must not press this again.
  element("show-circuit").blur();
});
element("restart").addEventListener("click", () => {
  if (setup.scored || setup.choices.length > 0) choosing = !choosing;
  else start();
});
link.addEventListener("message", (/** @type {MessageEvent<import("live/link").News>} */ { data }) => {
  // It may be another server, which sends no leaderboard.
  if (data.isNew) for (const id of ["board", "remark"]) element(id).replaceChildren();
  if (data.silence) fallSilent(data.silence);
  if (data.received) receive(data.received);
});
setInterval(sendInputs, POLL);
