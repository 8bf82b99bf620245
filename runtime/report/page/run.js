// What a report's file holds, and how its numbers are read.
import { unpacked } from "flatmech/plots";

/**
 * Arrays of numbers are little-endian bytes in base 64: doubles, but for those of the frames, which are floats.
 * @typedef {Omit<import("flatmech/plots").Curve, "values" | "band">} Remarks
 * @typedef {Remarks & { values: string, band: [string, string] | null }} Curve
 * @typedef {Omit<import("flatmech/plots").Chart, "curves"> & { curves: Curve[] } & Measure} Chart
 * @typedef {{ scale?: number, offset?: number }} Measure The size and the zero of a chart's unit, in SI.
 * @typedef {{ name: string, value: number | null, unit: string, doc: string }} Param
 * @typedef {object} Plotted
 * @property {string} [label]
 * @property {Param[]} params
 * @property {boolean} [thinned]
 * @property {string} times
 * @property {{ title: string, charts: Chart[] }[]} sections
 * @property {import("flatmech/energy").Balance | null} [balance]
 * @typedef {object} Details
 * @property {string} name
 * @property {string} doc
 * @property {string} facts
 * @property {string | null} failure
 * @property {{ text: string, time: number | null }[]} warnings
 * @property {Param[]} [operating] The inputs and the outputs where a model was linearised.
 * @property {string} licences
 * @property {"time" | "frequency"} axis
 * @property {import("flatmech/solids").Scenery | null} scene
 * @property {import("flatmech/circuit").Diagram | null} [circuit]
 * @property {{ times: string, poses: string, readings: string } | null} frames
 * @property {(Plotted & { label: string })[]} [others]
 * @property {import("flatmech/sweep").Sweep} [sweep]
 * @typedef {Plotted & Details} Run
 */

export const doubles = (/** @type {string} */ text) => Array.from(new Float64Array(unpacked(text)));
export const withGaps = (/** @type {string} */ text) =>
  doubles(text).map((value) => (Number.isFinite(value) ? value : null));

/**
 * @param {Document} page
 * @returns {Run}
 */
export const runOf = (page) => JSON.parse(page.getElementById("run")?.textContent ?? "");

/**
 * @param {Chart} chart
 * @returns {import("flatmech/plots").Chart}
 */
export function unpack(chart) {
  return {
    ...chart,
    curves: chart.curves.map((curve) => ({
      ...curve,
      values: withGaps(curve.values),
      band: curve.band && [withGaps(curve.band[0]), withGaps(curve.band[1])],
    })),
  };
}
