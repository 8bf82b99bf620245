// A run's report.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { BoxGeometry, Float32BufferAttribute, Mesh, MeshStandardMaterial, Scene, SphereGeometry } from "three";
import { GLTFExporter } from "three/addons/exporters/GLTFExporter.js";
import { browser } from "./browser.js";
import { file as model, flatmech, folder, near, screenshotPath, tableOf } from "./command.js";
import { clock, embedded, figure, goTo, numbers, numbersIn, paint, picture, reading, withReport } from "./reports.js";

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

    await page.getByRole("button", { name: "Play" }).click();
    await page.getByLabel("Go to").selectText();
    await page.keyboard.type("4.", { delay: 50 });
    await page.locator(".u-over").first().hover();
    await page.keyboard.type("25\n", { delay: 50 });
    assert.equal(await clock(page), 4.25);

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
    const level = await paint(page);
    await page.locator("#scrub").fill("1");
    const upright = await paint(page);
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

    await page.getByLabel("Filter the plots").fill("p2 flow");
    assert.equal(await page.locator("#unmatched").textContent(), "No plot has every word of “p2 flow”.");
    await page.getByLabel("Filter the plots").fill("BAR p2 pressure");
    assert.equal(await page.locator("#unmatched").textContent(), "");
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

test("a long name leaves the energy's numbers in sight, and a machine at rest has no diagram", async () => {
  const name = "the_damper_between_the_cart_and_the_rail_that_it_runs_along_from_left_to_right";
  const text = `body cart = rigid { mass: 2 kg }; joint rail = prismatic(ground, cart) { speed: 10 [m/s] };
    part ${name} = damper(rail) { damping: 2 [N*s/m] };`;
  await withReport("long_name", `run ${model("long.mech", text)} --duration 1s`, async (page) => {
    const [whole, label] = await Promise.all(
      [page.locator("#energy svg"), page.locator("#energy text", { hasText: name })].map((it) => it.boundingBox()),
    );
    assert.ok(label.x + label.width <= whole.x + whole.width && whole.x + whole.width <= 1280);
  });
  await withReport("at_rest", "run four_bar --duration 0.3s", async (page) => {
    assert.match(await page.locator("#energy p").textContent(), /at rest/);
    assert.equal(await page.locator("#energy svg").count(), 0);
  });
});

test("a temperature is plotted in degrees, and a difference of two in kelvins", () => {
  const text = `state oil = 20 degC; der oil = (80 degC - oil) / 1 s; output heat = oil; output rise = oil - 20 degC;`;
  return withReport("degrees", `run ${model("warm.mech", text)} --duration 1s --out warm.csv`, async (page) => {
    const last = tableOf("warm.csv").at(-1);
    await goTo(page, 1);
    assert.deepEqual((await page.locator(".unit").allTextContents()).slice(0, 2), ["degC", "K"]);
    near(await reading(page, "heat"), last.heat - 273.15, 1e-3);
    near(await reading(page, "rise"), last.rise, 1e-3);
    assert.deepEqual(await numbersIn(figure(page, "heat").getByRole("button", { name: "least" })), [20, 0]);
  });
});

test("a Bode plot marks both crossovers, and gives its operating point", () => {
  // Three lags of 1 Hz with a gain of 4 turn by 180 deg at √3 Hz, and pass a gain of 1 at √(4^(2/3) - 1) Hz.
  const lags = [
    ["a", "4 * u"],
    ["b", "a"],
    ["c", "b"],
  ].map(([x, aim]) => `state ${x} = 0; der ${x} = (${aim} - ${x}) * 2 * pi / 1 s;`);
  const file = model("lags.mech", `input u = 0; ${lags.join(" ")} output y = c;`);
  return withReport("crossovers", `linearize ${file} --bode u:y --input u=0.5 --trim`, async (page) => {
    assert.match(await page.locator("#facts").textContent(), /in a steady state/);
    assert.deepEqual(await page.locator("#operating tr").allTextContents(), ["u0.5", "y2"]);
    const crossovers = [
      ["gain", Math.sqrt(4 ** (2 / 3) - 1), 0],
      ["phase", Math.sqrt(3), -180],
    ];
    for (const [name, frequency, level] of crossovers) {
      const label = figure(page, name).getByRole("button", { name: `${name} crossover` });
      near((await numbersIn(label))[0], frequency, 1e-3);
      await label.click();
      near(await reading(page, name), level, 0.05);
      const places = [label.locator(".."), figure(page, name).locator(".now")].map((line) => line.boundingBox());
      near(...(await Promise.all(places)).map(({ x }) => x), 0.5);
    }
  });
});

test("a filter's warning leads to its moment, which it tells as the plots do", () => {
  const text = "state lag = 0 bar; der lag = -lag / 1 s; sensor gauge = lag { noise: 0.1 bar }; output pressure = lag;";
  const rows = Array.from(
    { length: 400 },
    (_, k) => `14:00:${(10 + k / 100).toFixed(2)},${k < 200 ? 0 : 50 * (-1) ** k}`,
  );
  const files = `${model("still.mech", text)} ${model("jumpy.csv", ["t,gauge [bar]", ...rows].join("\n"))}`;
  return withReport("filter_warning", `estimate ${files}`, async (page) => {
    const warning = page.locator("#warnings li", { hasText: "`gauge`" }).first();
    const [, time, second] = (await warning.textContent()).match(/from t = (\S+) s \(14:00:([\d.]+)\)/).map(Number);
    near(time, second - 10, 1e-9);
    assert.ok(time >= 2);
    await warning.getByRole("button", { name: "Go there" }).click();
    near(await clock(page), time, 1e-3);
  });
});

test("a source that is set high is no tank, and a pilot line leads to the model's own valve", () => {
  const text = `fluid { density: 850 [kg/m^3], bulk_modulus: 1 GPa };
    component piloted(inlet: volume, outlet: volume, pilot: volume) {
      state spool = 0; der spool = (pilot.pressure / 100 bar - spool) / 0.1 s;
      part edge = orifice(inlet, outlet) { rated_flow: 10 [L/min], rated_drop: 10 bar, opening: spool };
    }
    param back = 1 bar; source supply = 200 bar; source drain = back;
    volume signal { size: 1 L, start: 50 bar };
    part feed = orifice(supply, signal) { rated_flow: 0.1 [L/min], rated_drop: 100 bar };
    part valve = piloted(supply, drain, signal);
    output piloting = signal.pressure;`;
  const command = `run ${model("pilot.mech", text)} --duration 0.2s --set back=120bar --out pilot.csv`;
  return withReport("pilot", command, async (page) => {
    await goTo(page, 0.2);
    const titles = await page.locator("#circuit title").allTextContents();
    assert.ok(titles.includes("drain (source)"), `${titles}`);
    assert.equal(await page.locator('g.line:has(> title:text-is("signal")) path.pilot').count(), 1);
    const [shown] = await numbersIn(page.locator("text.volume", { hasText: /^signal/ }));
    near(shown, tableOf("pilot.csv").at(-1).piloting / 1e5, 0.5);
  });
});

test("the circuit shows the CSV's pressures, moves its spool, and opens an assembly", () =>
  withReport("circuit", "run excavator --duration 3s --output boom_valve.valve.spool --out c.csv", async (page) => {
    await page.getByRole("button", { name: "Circuit" }).click();
    const cutRows = await page.locator("#index").evaluate((index) => {
      const edge = index.getBoundingClientRect().bottom;
      const boxes = [...index.children].map((link) => link.getBoundingClientRect());
      return [
        index.scrollHeight > index.clientHeight,
        boxes.some(({ top, bottom }) => top < edge - 1 && bottom > edge + 1),
      ];
    });
    assert.deepEqual(cutRows, [true, false]);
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
    const before = await paint(page);
    await goTo(page, 1);
    assert.ok(before.count > 2000 && (await paint(page)).x > before.x + 200, JSON.stringify(before));
  });
});

test("a body that is fixed to the ground and has shapes gets no block under it", () => {
  const scene = (name, joint) => {
    const text = `body base = rigid { mass: 1 kg }; joint mount = ${joint};
      shape base.at([0, 1] m) = box { size: [1, 0.2, 1] m, color: "red" }; cycle { duration: 1 ms };`;
    return `run ${model(`${name}.mech`, text)}`;
  };
  // A free joint is not drawn at all.
  return withReport("floating", scene("floating", "free(ground, base)"), async (floating) =>
    withReport("fixed", scene("fixed", "fixed(ground, base)"), async (fixed) => {
      assert.ok((await picture(fixed)) === (await picture(floating)));
    }),
  );
});

test("a real exporter's glTF keeps its vertex colours, and its copies are stored once", async () => {
  // Of all that the exporter needs, Node lacks only this.
  globalThis.FileReader = class {
    readAsArrayBuffer = async (blob) => {
      this.result = await blob.arrayBuffer();
      this.onloadend();
    };
  };
  const ball = new SphereGeometry(0.4, 16, 12);
  const heights = Array.from({ length: ball.attributes.position.count }, (_, k) => ball.attributes.position.getY(k));
  ball.setAttribute(
    "color",
    new Float32BufferAttribute(
      heights.flatMap((y) => (y > 0 ? [1, 0, 0] : [0, 0, 1])),
      3,
    ),
  );
  const [scene, painted] = [new Scene(), new MeshStandardMaterial({ vertexColors: true })];
  for (let k = 0; k < 30; k++) scene.add(new Mesh(ball, painted).translateX(k % 6).translateY(Math.floor(k / 6)));
  scene.add(new Mesh(new BoxGeometry(), new MeshStandardMaterial({ color: 0x00ff00 })).translateX(7));
  model("balls.glb", Buffer.from(await new GLTFExporter().parseAsync(scene, { binary: true })));
  const text = `body rack = rigid { mass: 1 kg }; joint mount = fixed(ground, rack); shape rack = mesh { file: "balls.glb" };`;
  await withReport("gltf", `run ${model("balls.mech", text)} --duration 2ms`, async (page) => {
    const pieces = (await embedded(page)).scene.meshes[0];
    const counts = pieces.map(({ corners, placements }) => [
      numbers(corners, Uint32Array).length,
      numbers(placements, Float32Array).length / 12,
    ]);
    assert.deepEqual(
      counts.sort(),
      [
        [ball.index.count, 30],
        [36, 1],
      ].sort(),
    );
    const [red, green, blue] = [await paint(page), await paint(page, "green"), await paint(page, "blue")];
    assert.ok(red.y < blue.y && green.x > red.x + 100, JSON.stringify([red, green, blue]));
    assert.ok(red.count > 3 * green.count && blue.count > 1000, JSON.stringify([red, green, blue]));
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
