// The leaderboard.
import { add, short } from "flatmech/plots";

/**
 * @typedef {{ name: string, label: string, unit: import("live/units").Unit, points: number }} Term
 * @typedef {{ name: string, score: number, results: Record<string, number>, params: Record<string, number> }} Entry
 * @typedef {{ rows: { rank: number | null, latest: boolean, entry: Entry, caveat: string }[], remark: string | null }} Board
 */

/**
 * @param {HTMLElement} table
 * @param {HTMLElement} footnote
 * @param {Board} board
 * @param {import("live/live").Setup} setup
 */
export function showBoard(table, footnote, { rows, remark }, { terms, choices }) {
  const prices = terms.map(
    ({ label, unit, points }) => `${label} ${points}${unit.name ? ` per ${unit.name}` : " each"}`,
  );
  footnote.textContent = `The fewest points win: ${prices.join(", ")}. ${remark ?? ""}`;
  table.replaceChildren();
  if (rows.length === 0) return;
  const head = add(table, "tr");
  for (const text of ["", "Name", "Points", ...[...terms, ...choices].map(({ label }) => label)]) add(head, "th", text);
  for (const { rank, latest, entry, caveat } of rows) {
    const results = terms.map(({ name, unit }) =>
      name in entry.results ? `${short(entry.results[name] / unit.scale, 3)} ${unit.name}` : "",
    );
    const picks = choices.map(({ param, options }) => options.find(([, value]) => value === entry.params[param])?.[0]);
    const row = add(table, "tr", "", latest ? "latest" : "");
    const texts = [`${rank ?? "–"}`, entry.name || "–", entry.score.toFixed(1), ...results, ...picks];
    for (const text of texts) add(row, "td", text);
    if (!caveat) continue;
    const note = add(table, "tr", "", `caveat ${row.className}`);
    add(note, "td");
    Object.assign(add(note, "td", `Not ranked: driven with ${caveat}.`), { colSpan: texts.length - 1 });
  }
}
