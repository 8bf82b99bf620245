// Writes reports with the command that FLATMECH names, and uses them in the browser that CHROMIUM names.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { browser, complaintsOf } from "./browser.js";
import { file as model, flatmech, folder, near, screenshotPath, tableOf } from "./command.js";

/** Opens a command's report offline, hands it to `use`, and makes sure that it raised no error and fetched nothing. */
async function withReport(name, command, use, status = 0) {
  const file = join(folder, `${name}.html`);
  flatmech(`${command} --report ${name}.html`, status);
  const page = await browser.newPage({ offline: true, viewport: { width: 1280, height: 760 } });
  const complaints = complaintsOf(page, (url) => /^(file|data):/.test(url));
  await page.goto(pathToFileURL(file).href);
  await use(page, statSync(file).size);
  await page.screenshot({ path: screenshotPath(name) });
  await page.close();
  assert.deepEqual(complaints, []);
}

const figure = (page, name) => page.locator("figure", { has: page.getByText(name, { exact: true }) });
const reading = async (page, name) => parseFloat(await figure(page, name).locator(".readout").textContent());
const picture = async (page) => (await page.locator("#view").screenshot()).toString("base64");
const clock = async (page) => parseFloat(await page.locator("#clock").inputValue());
const embedded = async (page) => JSON.parse(await page.locator("#run").textContent());
const numbers = (text, Type = Float64Array) => [...new Type(Uint8Array.from(Buffer.from(text, "base64")).buffer)];

/** How many of the 3D view's pixels are red, and where their middle is. */
const redPaint = async (page) =>
  page.evaluate(
    async (png) => {
      const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))]));
      const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
      canvas.drawImage(image, 0, 0);
      const { data } = canvas.getImageData(0, 0, image.width, image.height);
      const red = [...Array(data.length / 4).keys()].filter((k) => data[4 * k] > 150 && data[4 * k + 1] < 60);
      const mean = (value) => red.reduce((sum, k) => sum + value(k), 0) / red.length;
      return { count: red.length, x: mean((k) => k % image.width), y: mean((k) => k / image.width) };
    },
    await picture(page),
  );

test("the mechanism plays, scrubs and orbits", () =>
  withReport("four_bar", "run four_bar", async (page) => {
    const start = await picture(page);
    await page.locator("#scrub").fill("3");
    const moved = await picture(page);
    assert.notEqual(moved, start);
    await page.locator("#scrub").fill("0");
    assert.equal(await picture(page), start);

    await page.getByRole("button", { name: "Play" }).click();
    await page.waitForFunction(() => parseFloat(document.getElementById("clock").value) > 0.3);
    await page.getByRole("button", { name: "Pause" }).click();
    const paused = await clock(page);
    await page.waitForTimeout(200);
    assert.equal(await clock(page), paused);

    await page.locator("#scrub").fill("3");
    await page.mouse.move(300, 300);
    await page.mouse.down();
    await page.mouse.move(380, 320);
    await page.mouse.up();
    assert.notEqual(await picture(page), moved);
  }));

test("plots read in people's units, under one cursor and one zoom", () =>
  withReport("plots", "run four_bar --out four_bar.csv", async (page) => {
    const names = await page.locator("figcaption b").allTextContents();
    assert.deepEqual(names.slice(8), ["command", "energy", "energy drift", "loop gap", "iterations"]);
    assert.deepEqual((await page.locator(".unit").allTextContents()).slice(0, 4), ["deg", "deg/s", "m", "bar"]);
    assert.deepEqual([await reading(page, "angle"), await reading(page, "p3")], [60, 35]);

    const { x, y, width } = await figure(page, "angle").locator(".u-over").boundingBox();
    await page.mouse.move(x + width * (2 / 3), y + 20);
    near(await clock(page), 6, 0.03);
    const cursors = () => page.locator(".now").evaluateAll((lines) => lines.map((line) => line.style.left));
    assert.equal(new Set(await cursors()).size, 1);
    await page.locator("#scrub").fill("6.0005");
    const row = readFileSync(join(folder, "four_bar.csv"), "utf8").split("\n")[6001].split(",");
    near(await reading(page, "p2"), row[5] / 1e5, 1e-3);

    await page.mouse.move(x + width / 3, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + width * (7 / 9), y + 20, { steps: 3 });
    await page.mouse.up();
    await page.locator("#scrub").fill("5");
    for (const left of await cursors()) near(parseFloat(left), 50, 1);
    await page.mouse.dblclick(x + width / 2, y + 20);
    await page.locator("#scrub").fill("0.9");
    for (const left of await cursors()) near(parseFloat(left), 10, 0.1);
    assert.match(await page.locator("#licences").textContent(), /three\.js authors[^]*Leon Sorokin/);
  }));

test("bodies and shapes stand where the model puts them", () => {
  const text = `body arm = cuboid { mass: 1 kg, size: [2, 0.2, 0.1] m };
    joint pin = revolute(ground.at([0, 3] m), arm.at([-1, 0] m));
    drive pin = 90 [deg/s] * time;
    shape arm = box { size: [2, 0.2, 0.1] m, color: "yellow" };
    shape arm.at([1, 0] m) = sphere { diameter: 0.6 m, color: "#ff0000" };
    shape ground.at([0, 2] m) = cylinder { diameter: 0.3 m, length: 2 m, axis: [0, 1, 0] };`;
  return withReport("shapes", `run ${model("shapes.mech", text)} --duration 1s`, async (page) => {
    const last = numbers((await embedded(page)).frames.poses, Float32Array).slice(-7);
    [0, 4, 0, 0, 0, Math.SQRT1_2, Math.SQRT1_2].forEach((expected, k) => near(last[k], expected, 1e-6));
    const level = await redPaint(page);
    await page.locator("#scrub").fill("1");
    const upright = await redPaint(page);
    assert.ok(upright.x < level.x - 80 && upright.y < level.y - 80, JSON.stringify([level, upright]));
  });
});

test("a million steps stay under 10 MB and keep a peak one step wide", () => {
  const text = `for i in 0..20 { body b[i] = rigid { mass: 1 kg }; joint j[i] = fixed(ground.at([i, 0] * 1 m), b[i]); }
    output spike = 1 bar + (if abs(time - 617.283 s) < 0.5 ms { 320 bar } else { 0 });
    output dip = if abs(time - 3.001 s) < 0.5 ms { -60 [L/min] } else { 0 };
    for i in 0..40 { output wave[i] = sin(i * time / 1 s); }`;
  return withReport("million", `run ${model("million.mech", text)} --duration 1000s --clocked`, async (page, size) => {
    const run = await embedded(page);
    const [spike, dip] = run.sections
      .find(({ title }) => title === "Outputs")
      .charts.map(({ curves }) => numbers(curves[0].values));
    console.log(`a million steps of 42 outputs and 20 bodies: ${(size / 1e6).toFixed(1)} MB`);
    assert.match(run.facts, /^1000000 steps/);
    assert.ok(size < 10e6);
    near(Math.max(...spike), 321, 1e-9);
    near(Math.min(...dip), -60, 1e-9);
    near(numbers(run.times)[spike.indexOf(Math.max(...spike))], 617.283, 0.3);
  });
});

test("names and doc comments stay text, and a failed run says why it ended", () => {
  const markup = `</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><!--<script> &amp; $&`;
  const text = `//! ${markup}\n/// ${markup}\nparam p = 1;\nstate x = 1; der x = p * x^2 / 1 s;
    /// ${markup}\noutput y = x; output nothing = sqrt(-x);`;
  const use = async (page) => {
    assert.equal(await page.locator("h1").textContent(), "<b>&lt;");
    for (const place of ["#doc", "figcaption .doc", "#params td:last-child"]) {
      assert.equal(await page.locator(place).first().textContent(), markup);
    }
    assert.equal(await page.evaluate(() => window.ran ?? document.images.length), 0);
    assert.match(await page.getByRole("alert").textContent(), /at t = 0\.99/);
    assert.equal(await figure(page, "nothing").locator(".readout").textContent(), "–");
    assert.ok(await page.locator("#view").isHidden());
  };
  return withReport("text", `run ${model("<b>&lt;.mech", text)} --duration 2s`, use, 1);
});

test("an estimate has its band", () => {
  const text = `param offset = 0 bar; estimate offset { spread: 10 bar, drift: 0 };
    state lag = 0 bar; der lag = -lag / 1 s;
    sensor gauge = offset { noise: 2 bar }; output pressure = offset;`;
  const rows = Array.from({ length: 101 }, (_, k) => `${k / 1000},${5e5 + (k % 2 ? 2e5 : -2e5)}`);
  const command = `estimate ${model("gauge.mech", text)} ${model("log.csv", ["t,gauge", ...rows].join("\n"))}`;
  return withReport("estimate", command, async (page) => {
    await page.locator("#scrub").fill("0.1");
    const [mean, low, high] = (await figure(page, "pressure").locator(".readout").textContent())
      .match(/[\d.]+/g)
      .map(Number);
    // 101 readings of a constant, and the prior.
    const variance = 1 / (101 / 2 ** 2 + 1 / 10 ** 2);
    near(mean, (variance * (101 * 5 - 2)) / 2 ** 2, 1e-3);
    for (const half of [mean - low, high - mean]) near(half, 1.96 * Math.sqrt(variance), 1e-3);
    assert.equal(await figure(page, "offset").locator(".readout").textContent(), `${mean} (${low} to ${high})`);
    const tinted = await figure(page, "pressure")
      .locator("canvas")
      .evaluate((canvas) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return data.filter((value, k) => k % 4 === 3 && value === 0x38).length;
      });
    assert.ok(tinted > 2000, `${tinted} pixels of band`);
  });
});

test("a log's measurements lie over the model, at the log's own times", () => {
  const text = "input rate = 0 [m/s]; state x = 0 m; der x = rate; output place = x;";
  const log = model("walk.csv", "t,rate,place\n100,1,0\n101,1,1.25\n102,1,2.5\n");
  return withReport("compared", `run ${model("walk.mech", text)} --inputs ${log}`, async (page) => {
    await page.locator("#scrub").fill("101.5");
    const readings = await page.locator(".readout").first().locator("span").allTextContents();
    assert.deepEqual(readings, ["model 1.5", "measured 1.25"]);
  });
});

test("a Bode plot reads the gain and the phase under the pointer", () => {
  const text = "input u = 0; state x = 0; der x = (u - x) * 2 * pi / 1 s; output y = x;";
  return withReport("bode", `linearize ${model("lag.mech", text)} --bode u:y --frequencies 0.01..100`, async (page) => {
    await page.locator(".u-over").first().hover();
    near(await clock(page), 1, 0.02);
    near(await reading(page, "gain"), -3.01, 0.35);
    near(await reading(page, "phase"), -45, 2.2);
  });
});

const rowsOf = (name) => tableOf(name).map(Object.values);
const numbersIn = async (locator) => (await locator.textContent()).match(/-?[\d.]+(e[-+]?\d+)?/g).map(Number);

async function goTo(page, time) {
  await page.getByLabel("Go to").fill(`${time}`);
  await page.keyboard.press("Enter");
}

test("a typed time is the CSV's, a plot's peak is the summary's, and a pinned cursor stays", () =>
  withReport("peaks", "run four_bar --out peaks.csv", async (page) => {
    const rows = rowsOf("peaks.csv");
    await goTo(page, 2.3);
    await page.locator(".u-over").first().hover();
    assert.equal(await clock(page), 2.3);
    near(await reading(page, "p2"), rows.find(([t]) => t === 2.3)[5] / 1e5, 1e-3);
    const top = rows.reduce((best, row) => (row[5] > best[5] ? row : best));
    const greatest = figure(page, "p2").getByRole("button", { name: "greatest" });
    const [value, time] = await numbersIn(greatest);
    // It lies between two rows.
    near(value, Number(flatmech("run four_bar").match(/p2 .* to (\S+) bar/)[1]), 1e-3);
    assert.ok(value >= top[5] / 1e5);
    near(time, top[0], 1e-3);
    await greatest.click();
    // The clock shows whole steps.
    near(await clock(page), time, 1e-3);
    assert.equal(await reading(page, "p2"), value);

    await page.getByLabel("Filter the plots").fill("BAR p2");
    assert.deepEqual(await page.locator("figure:visible b").allTextContents(), ["p2"]);
    assert.deepEqual(await page.locator("#index button:visible").allTextContents(), ["p2"]);
  }));

test("one signal against another draws a circle as a circle", () => {
  const text = "output x = cos(2 * pi * time / 1 s); output y = sin(2 * pi * time / 1 s);";
  return withReport("against", `run ${model("circle.mech", text)} --duration 1s`, async (page) => {
    await page.getByText("One signal against another").click();
    const places = [];
    for (const time of [0, 0.25, 0.5, 0.75, 0.125]) {
      await goTo(page, time);
      places.push(await page.locator(".spot").boundingBox());
    }
    const [right, top, left, bottom, between] = places;
    near((between.x - top.x) / (right.x - top.x), Math.SQRT1_2, 0.01);
    near((left.y - between.y) / (bottom.y - left.y), Math.SQRT1_2, 0.01);
  });
});

test("a thinned run shows a range that holds the CSV's value, and bands that hold their estimate", async () => {
  const text = "output wave = 50 bar + 20 bar * sin(time / 3 ms);";
  await withReport("thinned", `run ${model("wave.mech", text)} --duration 100s --out wave.csv`, async (page) => {
    const rows = rowsOf("wave.csv");
    for (const row of [1234, 50_001, 77_777]) {
      await goTo(page, rows[row][0]);
      const [low, high] = await numbersIn(figure(page, "wave").locator(".readout"));
      assert.ok(low - 1e-3 <= rows[row][1] / 1e5 && rows[row][1] / 1e5 <= high + 1e-3, `${low} to ${high}`);
    }
  });
  const gauge = "param offset = 0 bar; estimate offset { spread: 1 bar, drift: 1 bar }; state lag = 0; der lag = 0;";
  const log = Array.from({ length: 601 }, (_, k) => `${k / 10},${5e5 * Math.sin(k)}`);
  const files = `${model("drift.mech", `${gauge} sensor gauge = offset { noise: 0.1 bar }; output pressure = offset;`)} ${model("drift.csv", ["t,gauge", ...log].join("\n"))}`;
  await withReport("thinned_estimate", `estimate ${files}`, async (page) => {
    const run = await embedded(page);
    const { values, band } = run.sections[1].charts[0].curves[0];
    const [low, high] = band.map((edge) => numbers(edge));
    assert.ok(run.thinned && numbers(values).every((value, k) => low[k] <= value && value <= high[k]));
  });
});

test("a signal that varies only by rounding is drawn", () => {
  const text = `output level = 0.35 m * (sin(time / 1 s)^2 + cos(time / 1 s)^2);
    for i in 0..40 { output nearly[i] = 20 + 10^(-6 - i / 8) * time / 1 s; }`;
  return withReport("rounding", `run ${model("level.mech", text)} --duration 1s`, async (page) => {
    assert.ok(new Set(numbers((await embedded(page)).sections[1].charts[0].curves[0].values)).size > 1);
    assert.equal(await reading(page, "level"), 0.35);
  });
});

test("the energy is traced to the part that took it, and a warning leads to its moment", () => {
  const text = `body cart = cuboid { mass: 2 kg, size: [1, 1, 1] m };
    joint rail = prismatic(ground, cart) { speed: 10 [m/s] };
    part dashpot = damper(rail) { damping: 2 [N*s/m] };
    watch rail.position < 5 m, "the cart is off its rail"; output place = rail.position;`;
  return withReport("energy", `run ${model("coast.mech", text)} --duration 2s`, async (page) => {
    for (const name of ["motion", "dashpot"])
      near((await numbersIn(page.locator("#energy text", { hasText: name })))[0], 100 * (1 - Math.exp(-4)), 0.1);
    await page.getByRole("button", { name: "Go there" }).click();
    near(await clock(page), Math.LN2, 0.002);

    const still = await picture(page);
    await page.getByLabel("Follow").selectOption("cart");
    await goTo(page, 0);
    assert.notEqual(await picture(page), still);
    await page.getByRole("button", { name: "Reset the view" }).click();
    await page.getByRole("button", { name: "Go there" }).click();
    assert.equal(await picture(page), still);
  });
});

test("the circuit shows the CSV's pressures, moves its spool, and opens an assembly", () =>
  withReport("circuit", "run excavator --duration 3s --output boom_valve.valve.spool --out c.csv", async (page) => {
    await page.getByRole("button", { name: "Circuit" }).click();
    const [circuit, rows] = [page.locator("#circuit"), tableOf("c.csv")];
    const titled = (name) => circuit.locator(`g:has(> title:text-matches("^${name}( |$)"))`);
    const shift = async (name) =>
      parseFloat((await titled(name).locator("[data-reading]").getAttribute("transform")).slice(10));
    const inks = [];
    for (const row of [rows[0], rows.find((row) => Math.abs(row["boom_valve.valve.spool"]) > 0.4)]) {
      const time = row.t;
      await goTo(page, time);
      assert.equal(await circuit.locator(".remark").textContent(), `at ${time} s`);
      near((await numbersIn(circuit.locator("text.volume", { hasText: /^supply/ })))[0], row.pump_pressure / 1e5, 0.5);
      near(await shift("boom_valve.valve"), 40 * row["boom_valve.valve.spool"], 1e-4);
      inks.push(await titled("supply").evaluate((line) => line.style.color));
    }
    assert.ok(Math.abs(await shift("boom_valve.valve")) > 5 && inks[0] !== inks[1]);

    await circuit.locator("a text", { hasText: /^boom_valve$/ }).click();
    await circuit.getByText("boom_valve (valve_section)", { exact: true }).waitFor();
    assert.deepEqual([await titled("boom_valve.valve").count(), await titled("power.pump").count()], [1, 0]);
    await circuit.getByText("Back").click();
    assert.equal(await titled("power.pump").count(), 1);
  }));

test("the diagram's own file opens an assembly with no script", async () => {
  flatmech("check excavator --diagram --out excavator.svg");
  const page = await browser.newPage({ javaScriptEnabled: false, viewport: { width: 1600, height: 1200 } });
  await page.goto(pathToFileURL(join(folder, "excavator.svg")).href);
  const names = () => page.locator("text.name:visible").allTextContents();
  const whole = await names();
  await page.locator("a text:visible", { hasText: /^power$/ }).click();
  assert.deepEqual((await names()).sort(), ["bleed", "ls", "p", "pump", "relief"]);
  await page.locator("text:visible", { hasText: "Back" }).click();
  assert.deepEqual(await names(), whole);
  await page.close();
});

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

test("the terrain is the model's, and a mesh is drawn", () => {
  const corners = ["-500 -500 0", "500 -500 0", "0 500 0"].map((corner) => `vertex ${corner}\n`).join("");
  model("sail.stl", `solid s\nfacet normal 0 0 1\nouter loop\n${corners}endloop\nendfacet\nendsolid s\n`);
  const text = `gravity [0, -9.81] [m/s^2]; terrain { point: [0, 1] m, height: |at| 0.5 m * sin(at.x / 2 m) + at.z / 10 };
    body boat = rigid { mass: 1 kg }; joint rail = prismatic(ground.at([0, 3] m), boat); drive rail = 4 [m/s] * time;
    shape boat = mesh { file: "sail.stl", scale: 1 mm, color: "#ff0000" };`;
  return withReport("terrain", `run ${model("hills.mech", text)} --duration 1s`, async (page) => {
    const { origin, axes, relief } = (await embedded(page)).scene.terrain;
    const places = numbers(relief.heights, Float32Array).map((height, k) => {
      const along = [k % relief.columns, Math.floor(k / relief.columns)].map(
        (n, i) => relief.corner[i] + n * relief.spacing,
      );
      return origin.map((part, i) =>
        [...along, height].reduce((sum, share, axis) => sum + share * axes[axis][i], part),
      );
    });
    for (const [x, y, z] of places) near(y, 1 + 0.5 * Math.sin(x / 2) + z / 10, 1e-6);
    assert.ok(places.some(([x]) => x < -5) && places.some(([x]) => x > 9));
    const before = await redPaint(page);
    await goTo(page, 1);
    assert.ok(before.count > 2000 && (await redPaint(page)).x > before.x + 200, JSON.stringify(before));
  });
});

test("every shipped model is drawn, with its circuit", async () => {
  for (const name of flatmech("list").match(/^\w+/gm)) {
    await withReport(`shipped_${name}`, `run ${name} --duration 0.5s`, async (page) => {
      assert.equal(await page.locator("#view canvas").count(), 1, name);
      if (!(await embedded(page)).circuit) return;
      await page.getByRole("button", { name: "Circuit" }).click();
      await page.locator("#circuit tspan", { hasText: "bar" }).first().waitFor();
      await page.screenshot({ path: screenshotPath(`circuit_${name}`) });
      await page.getByRole("button", { name: "Machine" }).click();
    });
  }
});
