// Other runs, laid over this one's plots: those that the report holds, and those of reports that the reader picks.
import { OWN_INK, add } from "flatmech/plots";
import { doubles, runOf, withGaps } from "flatmech/run";
import { amountOf } from "flatmech/values";

/**
 * @typedef {import("flatmech/run").Plotted} Plotted
 * @typedef {Plotted & { label: string, ink: string }} Shown
 * @typedef {import("flatmech/run").Chart} Chart
 */

const INKS = ["#c25e0c", "#2f7d43", "#8a4fbf", "#c8437f", "#12919b", "#8a7a12", "#59626e"];

/** A plot is known by its section and its name. What an estimate calls its estimates are a run's outputs. */
const chartsOf = (/** @type {Plotted} */ { sections }) =>
  sections.flatMap(({ title, charts }) =>
    charts.map((chart) => ({ key: `${title.startsWith("Estimates") ? "Outputs" : title}\n${chart.name}`, ...chart })),
  );

/**
 * Each run has the unit that suits its own values.
 * @param {Chart} from
 * @param {Chart} to
 * @returns {(value: number) => number}
 */
function conversion(from, to) {
  if (from.unit === to.unit) return (value) => value;
  return (value) => (value * (from.scale ?? 1) + (from.offset ?? 0) - (to.offset ?? 0)) / (to.scale ?? 1);
}

/**
 * The parameters in which a run differs from any of the others.
 * @param {Plotted} run
 * @param {Plotted[]} all
 */
function differences(run, all) {
  const text = (/** @type {import("flatmech/run").Param} */ param) => `${param.name} = ${amountOf(param)}`;
  const texts = all.map(({ params }) => params.map(text));
  return run.params.map(text).filter((own) => texts.some((others) => !others.includes(own)));
}

/**
 * @param {{ list: HTMLElement, picker: HTMLInputElement, complaint: HTMLElement }} elements
 * @param {import("flatmech/run").Run} run
 * @param {import("flatmech/plots").Plots} plots Its charts must be the run's, in their order.
 * @param {(runs: Shown[]) => void} showRuns Hears of all the runs, at first and whenever there are more.
 */
export function overlayRuns({ list, picker, complaint }, run, plots, showRuns) {
  /** @type {Shown[]} */
  const runs = [{ ...run, label: run.label ?? "This run", ink: OWN_INK }];

  /** @param {Plotted & { label: string }} other */
  function lay(other) {
    if (runs.length > INKS.length) throw new Error(`a report shows at most ${INKS.length} other runs`);
    const [times, theirs, ink] = [doubles(other.times), chartsOf(other), INKS[runs.length - 1]];
    const overlays = chartsOf(run).map((own) => {
      const match = theirs.find(({ key }) => key === own.key);
      if (!match || match.curves.length > 1) return null;
      const [{ values, peaks }, convert] = [match.curves[0], conversion(match, own)];
      return {
        label: other.label,
        times,
        values: withGaps(values).map((value) => (value === null ? null : convert(value))),
        peaks: peaks?.map(([value, time]) => /** @type {import("flatmech/plots").Peak} */ ([convert(value), time])),
        ink,
        isThinned: other.thinned ?? false,
      };
    });
    if (overlays.every((overlay) => !overlay)) throw new Error("it has no plot in common with this run");
    plots.overlay(overlays, runs[0].label);
    runs.push({ ...other, ink });
  }

  function listRuns() {
    list.replaceChildren();
    for (const each of runs.length > 1 ? runs : [])
      add(list, "li", [each.label, ...differences(each, runs)].join(" · ")).style.color = each.ink;
    showRuns(runs);
  }

  run.others?.forEach(lay);
  listRuns();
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
    listRuns();
  });
}
