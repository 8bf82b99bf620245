// Tables of named values: the parameters, and the operating point of a linear model.
import { add, short } from "flatmech/plots";

/** @typedef {import("flatmech/run").Param} Param */

/** @param {Param} param */
export const amountOf = ({ value, unit }) => `${short(value, 6)} ${unit}`.trim();

/**
 * Gives each run a column. Several have their labels on top.
 * @param {HTMLElement} table
 * @param {{ label: string, ink: string, params: Param[] }[]} runs
 */
export function showValues(table, runs) {
  table.replaceChildren();
  if (runs.length > 1) {
    const head = add(table, "tr");
    add(head, "th");
    for (const { label, ink } of runs) add(head, "th", label).style.color = ink;
  }
  const columns = runs.map(({ params }) => new Map(params.map((param) => [param.name, param])));
  for (const name of new Set(columns.flatMap((column) => [...column.keys()]))) {
    const params = columns.map((column) => column.get(name));
    const amounts = params.map((param) => (param ? amountOf(param) : "–"));
    const row = add(table, "tr", "", new Set(amounts).size > 1 ? "differs" : "");
    for (const text of [name, ...amounts, params.find(Boolean)?.doc]) add(row, "td", text);
  }
}
