// Reports of several runs: those laid over one another, and sweeps.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { file as model, flatmech, folder, near, tableOf } from "./command.js";
import { clock, embedded, figure, goTo, numbersIn, withReport } from "./reports.js";

const DECAY = `param viscosity = 32 cSt; param lag = 500 ms; param warmth = 40 degC; param arm = [10, 0, 0] mm; param push = 1 kN;
  state x = 1; der x = -x / lag; output force = push * x; output unused = viscosity / 1 cSt + warmth / 1 K + arm.x / 1 m;`;

test("parameters keep their written units, and another report is laid over this one", () => {
  flatmech(`run ${model("decay.mech", DECAY)} --duration 0.8s --step 2ms --set push=5kN --report other.html`);
  return withReport("overlaid", "run decay.mech --duration 1s --set warmth=300K", async (page) => {
    const values = await page.locator("#params td:nth-child(2)").allTextContents();
    assert.deepEqual(values, ["32 cSt", "500 ms", "26.85 degC", "10 mm", "0 mm", "0 mm", "1 kN"]);
    await page.locator("#other").setInputFiles(["other.html", "decay.mech"].map((name) => join(folder, name)));
    await page.getByText("decay.mech is not shown: it is not a flatmech report").waitFor();
    assert.deepEqual(await page.locator("#runs li").allTextContents(), [
      "This run · warmth = 26.85 degC · push = 1 kN",
      "other.html · warmth = 40 degC · push = 5 kN",
    ]);
    // The other run's own plot is in kN.
    const readouts = () => figure(page, "force").locator(".readout span").allTextContents();
    await goTo(page, 0.5);
    (await readouts()).forEach((text, k) => near(Number(text), [1000, 5000][k] / Math.E, 0.1));
    await goTo(page, 0.9);
    assert.equal((await readouts())[1], "–");
    const push = page.locator("#params tr", { hasText: "push" }).locator("td");
    assert.deepEqual(await push.allTextContents(), ["push", "1 kN", "5 kN", ""]);
  });
});

test("a sweep's report has the CSV's statistics, and the curves of its cases", () => {
  const flags = "--duration 1s --vary lag=-1ms,250ms,500ms,1s --stat min:force --out sweep.csv";
  return withReport(
    "sweep",
    `sweep ${model("lags.mech", `${DECAY} require lag > 0, "<b>no</b>";`)} ${flags}`,
    async (page) => {
      const [rows, cells] = [tableOf("sweep.csv"), await page.locator("#sweep td").allTextContents()];
      assert.deepEqual(await page.locator("#sweep th").allTextContents(), ["case", "lag [ms]", "min_force [N]", ""]);
      assert.match(cells[3], /^failed: .*<b>no<\/b>/);
      for (const k of [1, 2, 3]) near(Number(cells[4 * k + 2]), rows[k].min_force, 1e-3);
      assert.match(
        await page.locator("#sweep .hint").textContent(),
        /Least 18.31\d in case 1, greatest 367.88 in case 3/,
      );
      assert.equal(await page.locator("#runs li").last().textContent(), "Case 3 · lag = 1000 ms");
      await goTo(page, 1);
      const ends = await numbersIn(figure(page, "force").locator(".readout span").last());
      near(ends[0], rows[3].min_force, 0.01);
    },
    1,
  );
});

test("each run has its own peaks and its own energy, and the cursor reaches the end of the longest", () => {
  const text = `param launch = 10 [m/s]; body cart = rigid { mass: 2 kg };
    joint rail = prismatic(ground, cart) { speed: launch };
    part dashpot = damper(rail) { damping: 2 [N*s/m] }; output place = rail.position;`;
  flatmech(`run ${model("coast.mech", text)} --duration 2s --set launch=20m/s --out fast.csv --report fast.html`);
  return withReport("own_peaks", "run coast.mech --duration 1s --out slow.csv", async (page) => {
    await page.locator("#other").setInputFiles(join(folder, "fast.html"));
    const [slow, fast] = ["slow.csv", "fast.csv"].map((name) => tableOf(name).at(-1));
    for (const [label, { t, place }, launch] of [
      ["This run", slow, 10],
      ["fast.html", fast, 20],
    ]) {
      const greatest = figure(page, "place").locator(".peaks p", { hasText: label }).getByText("greatest");
      near((await numbersIn(greatest))[0], place, 1e-3);
      await greatest.click();
      assert.equal(await clock(page), t);
      await page.getByLabel("The energy of").selectOption(label);
      const [lost] = await numbersIn(page.locator("#energy text", { hasText: "dashpot" }));
      near(lost, launch ** 2 * (1 - Math.exp(-2 * t)), 0.5);
    }
    const [own, other] = await figure(page, "place").locator(".readout span").allTextContents();
    assert.equal(own, "–");
    near(Number(other), fast.place, 1e-3);
    // A plot that the other run has no curve in keeps the same axis when a zoom is undone there.
    await page.locator("figure", { hasText: "potential gained" }).locator(".u-over").dblclick();
    const cursors = await page.locator(".now").evaluateAll((lines) => lines.map((line) => line.style.left));
    assert.deepEqual(new Set(cursors), new Set(["100%"]));
  });
});

test("a run is drawn over an estimate", () => {
  const text =
    "state level = 5 bar; der level = -level / 1 s; sensor gauge = level { noise: 1 bar }; output pressure = level;";
  flatmech(`run ${model("leak.mech", text)} --duration 1s --out plain.csv --report plain.html`);
  const log = model("leak.csv", "t,gauge [bar]\n0,6\n0.5,4\n1,3\n");
  return withReport("over_estimate", `estimate leak.mech ${log}`, async (page) => {
    await page.locator("#other").setInputFiles(join(folder, "plain.html"));
    await page.locator("#runs li").first().waitFor();
    await goTo(page, 1);
    const readouts = await figure(page, "pressure").locator(".readout span").allTextContents();
    near(Number(readouts[1]), tableOf("plain.csv").at(-1).pressure / 1e5, 1e-3);
  });
});

test("a large sweep keeps every value of its last parameter, its extremes, its failures and its warning", () => {
  const text = `param load = 1; param supply = 50 bar; require load > 0.1, "too light";
    state p = 0 bar; der p = load * supply / 10 ms; output pressure = p;
    watch p < 69 bar + 1000 bar * abs(load - 0.99), "too high";`;
  const flags = "--duration 10ms --vary load=0..1:2101 --vary supply=50bar,70bar --stat max:pressure --out large.csv";
  const use = async (page) => {
    const [rows, { sweep }] = [tableOf("large.csv"), await embedded(page)];
    const sound = rows.filter(({ load }) => load > 0.1);
    assert.match(
      await page.locator("#failure").textContent(),
      new RegExp(`^${4202 - sound.length} of 4202 cases failed`),
    );
    near(sweep.columns[1].values.filter((supply) => supply === 70).length, 2000, 100);
    const [least, leastCase, greatest, greatestCase] = await numbersIn(page.locator("#sweep .hint"));
    const ranked = sound.toSorted((a, b) => a.max_pressure - b.max_pressure);
    assert.deepEqual([leastCase, greatestCase], [ranked[0].case, ranked.at(-1).case]);
    near(least, ranked[0].max_pressure / 1e5, 1e-3);
    near(greatest, ranked.at(-1).max_pressure / 1e5, 1e-3);

    const warning = page.locator("#warnings li", { hasText: "too high" });
    const [, worst, time] = (await warning.textContent()).match(/case (\d+): from t = (\S+) s/).map(Number);
    await warning.getByRole("button", { name: "Go there" }).click();
    near(await clock(page), time, 1e-5);
    assert.equal(await page.locator("#runs li", { hasText: `Case ${worst} ` }).count(), 1);
  };
  return withReport("large_sweep", `sweep ${model("large.mech", text)} ${flags}`, use, 1);
});

test("the dots of a sweep take the colour of its second parameter, and tell their cases", () => {
  const flags = "--duration 0.1s --vary lag=100ms,200ms,300ms --vary push=1kN,2kN --stat min:force --out dots.csv";
  return withReport("dots", `sweep ${model("decay.mech", DECAY)} ${flags}`, async (page) => {
    assert.deepEqual(await page.locator(".key > span").allTextContents(), ["● 1 kN", "● 2 kN"]);
    const [canvas, rows] = [page.locator("#sweep canvas"), tableOf("dots.csv")];
    // The rightmost pixel of each of the legend's colours lies on the last case with that push.
    const ends = await canvas.evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return [...document.querySelectorAll(".key span span")].map(({ style }) => {
        const swatch = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { fillStyle: style.color });
        swatch.fillRect(0, 0, 1, 1);
        const ink = swatch.getImageData(0, 0, 1, 1).data;
        const pixels = [...Array(data.length / 4).keys()].filter((k) =>
          ink.every((part, c) => data[4 * k + c] === part),
        );
        return pixels.map((k) => [k % canvas.width, k / canvas.width]).sort((a, b) => b[0] - a[0])[0];
      });
    });
    const corner = await canvas.boundingBox();
    for (const [k, [x, y]] of ends.entries()) {
      await page.mouse.move(corner.x + x, corner.y + y);
      const [number, lag, push, force] = await numbersIn(page.getByRole("tooltip"));
      assert.deepEqual([number, lag, push], [4 + k, 300, 1 + k]);
      near(force, rows[4 + k].min_force, 0.01);
    }
  });
});
