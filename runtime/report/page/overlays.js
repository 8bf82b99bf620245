// Other runs, laid over this one's plots: those that the report holds, and those of reports that the reader picks.
import { add, short } from "flatmech/plots";
import { doubles, runOf, withGaps } from "flatmech/run";

/** @typedef {import("flatmech/run").Plotted} Plotted */

const INKS = ["#c25e0c", "#2f7d43", "#8a4fbf", "#c8437f", "#12919b", "#8a7a12", "#59626e"];

const chartsOf = (/** @type {Plotted} */ { sections }) =>
  sections.flatMap(({ title, charts }) => charts.map((chart) => ({ key: `${title}\n${chart.name}`, ...chart })));

/**
 * The parameters in which a run differs from any of the others.
 * @param {Plotted} run
 * @param {Plotted[]} all
 */
function differences(run, all) {
  const text = (/** @type {import("flatmech/run").Param} */ { name, value, unit }) =>
    `${name} = ${short(value, 6)} ${unit}`.trim();
  const texts = all.map(({ params }) => params.map(text));
  return run.params.map(text).filter((own) => texts.some((others) => !others.includes(own)));
}

/**
 * @param {{ list: HTMLElement, picker: HTMLInputElement, complaint: HTMLElement }} elements
 * @param {import("flatmech/run").Run} run
 * @param {import("flatmech/plots").Plots} plots Its charts must be the run's, in their order.
 */
export function overlayRuns({ list, picker, complaint }, run, plots) {
  /** @type {Plotted[]} */
  const runs = [run];

  /** @param {Plotted} other */
  function lay(other) {
    if (runs.length > INKS.length) throw new Error(`a report shows at most ${INKS.length} other runs`);
    const [times, theirs, ink] = [doubles(other.times), chartsOf(other), INKS[runs.length - 1]];
    const overlays = chartsOf(run).map(({ key, unit, scale }) => {
      const match = theirs.find((chart) => chart.key === key);
      // Each run has the unit that suits its own values.
      const ratio = match?.unit === unit ? 1 : (match?.scale ?? NaN) / (scale ?? NaN);
      if (!match || match.curves.length > 1 || !ratio) return null;
      const values = withGaps(match.curves[0].values).map((value) => value && value * ratio);
      return { times, values, ink, isThinned: other.thinned ?? false };
    });
    if (overlays.every((overlay) => !overlay)) throw new Error("it has no plot in common with this run");
    plots.overlay(overlays);
    runs.push(other);
    list.replaceChildren();
    runs.forEach((each, k) => {
      const item = add(list, "li", [each.label ?? "This run", ...differences(each, runs)].join(" · "));
      item.style.color = k === 0 ? "#2563b0" : INKS[k - 1];
    });
  }

  run.others?.forEach(lay);
  picker.addEventListener("change", async () => {
    complaint.textContent = "";
    for (const file of picker.files ?? []) {
      try {
        // A parsed document runs no script and fetches nothing.
        const page = new DOMParser().parseFromString(await file.text(), "text/html");
        const other = page.getElementById("run") && runOf(page);
        if (!other) throw new Error("it is not a flatmech report");
        if (other.axis !== run.axis) throw new Error(`its plots are not over ${run.axis}`);
        lay({ ...other, label: file.name });
      } catch (error) {
        complaint.textContent += `${file.name} is not shown: ${error instanceof Error ? error.message : error}. `;
      }
    }
    picker.value = "";
  });
}
