// A data sheet: each study's chart and extremes, and the machine in the pose of the figure that is pointed at.
import { region } from "flatmech/envelope";
import { add, short, unpacked } from "flatmech/plots";
import { Box3, Vector3 } from "flatmech/three";
import { View } from "flatmech/view";

/**
 * @typedef {{ cells: string[], limit: string | null, poses: string | null }} Row
 * @typedef {object} Study
 * @property {string} name
 * @property {string} doc
 * @property {string[]} titles Those of the grid come first, and then a chart's load.
 * @property {string[]} units
 * @property {number[]} shape How many values each `over` has.
 * @property {number} reached
 * @property {boolean} isChart
 * @property {[string, string][]} marks Each limit, with its letter.
 * @property {[number, number, number][]} extremes A column, and the rows of its least and its greatest value.
 * @property {Record<number, Row>} rows Only those that are shown.
 * @property {import("flatmech/envelope").Envelope[]} envelopes
 * @typedef {object} Sheet
 * @property {string} name
 * @property {string} doc
 * @property {string[]} warnings
 * @property {{ name: string, value: number, unit: string, doc: string }[]} params
 * @property {import("flatmech/solids").Scenery} scenery
 * @property {string} start
 * @property {Study[]} studies
 * @property {string} licences
 */

const TINTS = ["#dcebfa", "#fdeccb", "#dff2dc", "#f3e0f3", "#fbdedb", "#e6e8eb"];

const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const floats = (/** @type {string} */ text) => new Float32Array(unpacked(text));
const product = (/** @type {number[]} */ counts) => counts.reduce((all, count) => all * count, 1);
/** @type {Sheet} */
const sheet = JSON.parse(element("run").textContent ?? "");

/** The machine with its envelopes. There is none in a browser without WebGL, where the figures still serve. */
function stage() {
  const rows = sheet.studies.flatMap(({ extremes, rows }) =>
    extremes.flatMap(([, ...ends]) => ends.map((k) => rows[k])),
  );
  const samples = [sheet.start, ...rows.flatMap(({ poses }) => poses ?? [])].map(floats);
  try {
    const view = new View(element("view"), sheet.scenery, samples);
    const regions = sheet.studies.flatMap(({ envelopes }) => envelopes.map(region));
    for (const mesh of regions) view.stage.scene.add(mesh);
    // A flat envelope is seen square on, as makers draw it.
    const size = regions.reduce((box, mesh) => box.expandByObject(mesh), new Box3()).getSize(new Vector3());
    const { camera, target } = view.stage;
    if (size.z < 0.01 * size.length() && camera.up.z === 0) {
      const distance = camera.position.distanceTo(target);
      camera.position.set(0, 0.05, 1).setLength(distance).add(target);
      camera.lookAt(target);
    }
    return view;
  } catch (error) {
    add(element("view"), "p", `The machine cannot be drawn in this browser: ${error}`);
    return null;
  }
}

/**
 * @param {Study} study
 * @param {number} column
 */
const heading = ({ titles, units }, column) => titles[column] + (units[column] && ` [${units[column]}]`);

/**
 * Lets a cell show its row's pose while it is pointed at or has the focus.
 * @param {HTMLElement} cell
 * @param {Study} study
 * @param {Row} row
 */
function link(cell, { name, titles, units }, { cells, limit, poses }) {
  if (poses === null) return;
  const show = () => {
    document.querySelector("[aria-current]")?.removeAttribute("aria-current");
    cell.setAttribute("aria-current", "true");
    const values = cells.map((text, column) => `${titles[column]} ${text} ${units[column]}`.trim());
    element("pose").textContent = `${name}: ${values.join(", ")}${limit === null ? "" : `; limit: ${limit}`}`;
    view?.show(floats(poses));
  };
  cell.tabIndex = 0;
  for (const event of ["pointerenter", "focus"]) cell.addEventListener(event, show);
}

/**
 * The first `over` runs down, and all the others across.
 * @param {HTMLElement} section
 * @param {Study} study
 */
function chart(section, study) {
  const { shape, rows, marks } = study;
  const [table, width, load] = [add(section, "table", "", "chart"), product(shape.slice(1)), shape.length];
  for (let column = 1; column < load; column++) {
    const [line, span] = [add(table, "tr"), product(shape.slice(column + 1))];
    add(line, "th", heading(study, column));
    for (let row = 0; row < width; row += span)
      add(line, "th", rows[row].cells[column]).setAttribute("colspan", `${span}`);
  }
  const titles = add(table, "tr");
  add(titles, "th", heading(study, 0));
  add(titles, "th", heading(study, load)).setAttribute("colspan", `${width}`);
  for (let first = 0; first < product(shape); first += width) {
    const line = add(table, "tr");
    add(line, "th", rows[first].cells[0]);
    for (let row = first; row < first + width; row++) {
      const [cell, mark] = [add(line, "td", rows[row].cells[load]), marks.findIndex(([it]) => it === rows[row].limit)];
      cell.title = rows[row].limit ?? "";
      if (mark < 0) continue;
      add(cell, "sup", marks[mark][1]);
      cell.style.background = TINTS[mark % TINTS.length];
      link(cell, study, rows[row]);
    }
  }
  const legend = add(section, "p", "Limited by ", "legend");
  marks.forEach(([limit, letter], k) => {
    const entry = add(legend, "span", limit);
    add(entry, "sup", letter);
    entry.style.background = TINTS[k % TINTS.length];
  });
  if (study.reached < product(shape)) legend.append("An empty cell is out of reach.");
}

/**
 * @param {HTMLElement} section
 * @param {Study} study
 */
function extremes(section, study) {
  const table = add(section, "table", "", "extremes");
  const titles = add(table, "tr");
  for (const title of ["", "least", "greatest"]) add(titles, "th", title);
  for (const [column, ...ends] of study.extremes) {
    const line = add(table, "tr");
    add(line, "th", heading(study, column));
    for (const row of ends.map((end) => study.rows[end])) link(add(line, "td", row.cells[column]), study, row);
  }
}

document.title = `${sheet.name} · flatmech data sheet`;
for (const id of /** @type {const} */ (["name", "doc", "licences"])) element(id).textContent = sheet[id];
for (const warning of sheet.warnings) add(element("warnings"), "li", warning);
for (const { name, value, unit, doc } of sheet.params) {
  const line = add(element("params"), "tr");
  for (const text of [name, `${short(value)} ${unit}`, doc]) add(line, "td", text);
}
const view = stage();
for (const study of sheet.studies) {
  const section = add(element("studies"), "section");
  section.setAttribute("aria-label", study.name);
  add(section, "h2", study.name);
  add(section, "p", `${study.doc} ${study.reached} of ${product(study.shape)} poses are in reach.`, "doc");
  const isCurve = study.shape.length === 1;
  if (study.isChart && !isCurve) chart(section, study);
  extremes(section, study);
  if (study.isChart && isCurve) {
    const details = add(section, "details");
    add(details, "summary", "Each pose");
    chart(details, study);
  }
}
