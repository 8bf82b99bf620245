// The index of the plots, and the filter that leaves only some of them.
import { add } from "flatmech/plots";

/** @typedef {{ heading: HTMLElement, entries: { chart: import("flatmech/plots").Chart, figure: HTMLElement }[] }} Section */

/**
 * A plot stays if its name, unit, quantity or description holds every word of the filter.
 * @param {{ box: HTMLInputElement, index: HTMLElement, verdict: HTMLElement }} elements
 * @param {Section[]} sections
 */
export function filterPlots({ box, index, verdict }, sections) {
  const entries = sections
    .flatMap(({ entries }) => entries)
    .map(({ chart: { name, unit, quantity, doc }, figure }) => {
      const link = add(index, "button", name);
      link.addEventListener("click", () => figure.scrollIntoView({ block: "center" }));
      return { figure, link, text: [name, unit, quantity, doc].join(" ").toLowerCase() };
    });
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const { figure, link, text } of entries) figure.hidden = link.hidden = !words.every((it) => text.includes(it));
    for (const { heading, entries } of sections) heading.hidden = entries.every(({ figure }) => figure.hidden);
    const isEmpty = entries.every(({ figure }) => figure.hidden);
    verdict.textContent = isEmpty ? `No plot has every word of “${box.value.trim()}”.` : "";
  });
}
