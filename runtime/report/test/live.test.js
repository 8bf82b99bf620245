// Starts `flatmech live` with the command that FLATMECH names, and drives it in the browser that CHROMIUM names.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browser, complaintsOf } from "./browser.js";
import { file, flatmech, folder, near, screenshotPath, tableOf, withServer } from "./command.js";

/** Opens a server's page, hands it to `use`, and makes sure that it raised no error and went nowhere else. */
const withLive = (name, command, use) =>
  withServer(name, command, async (address, server) => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    try {
      const complaints = complaintsOf(page, (url) => url.startsWith(address));
      page.setDefaultTimeout(90_000);
      await page.goto(address);
      await page.locator("#clock:not(:empty)").waitFor();
      await use(page, server, complaints);
      await page.screenshot({ path: screenshotPath(`live_${name}`) });
      assert.deepEqual(complaints, []);
    } finally {
      await page.close();
    }
  });

const output = (page, name) =>
  page.locator(".output", { has: page.getByText(name, { exact: true }) }).locator(".reading");
const gauge = (page, name) => page.getByRole("group", { name, exact: true });
const number = async (locator) => parseFloat(await locator.textContent());
const reaches = (locator, wanted) => locator.filter({ hasText: wanted }).waitFor();

/** Holds a key until a reading passes a value. A busy machine may starve the page, so the key repeats as a real one does. */
async function holdUntil(page, key, locator, passed) {
  const deadline = Date.now() + 90_000;
  do {
    assert.ok(Date.now() < deadline, `${key} left the reading at ${await locator.textContent()}`);
    await page.keyboard.down(key);
    await page.waitForTimeout(50);
  } while (!(await passed(await number(locator))));
  await page.keyboard.up(key);
}

/** The row of each pixel of the 3D view, or of a part of it, whose red, green and blue lie in these ranges. */
async function rowsOf(page, ranges, clip) {
  const png = (await page.screenshot({ clip: clip ?? (await page.locator("#view").boundingBox()) })).toString("base64");
  return page.evaluate(
    async ([png, ranges]) => {
      const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))]));
      const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
      canvas.drawImage(image, 0, 0);
      const { data } = canvas.getImageData(0, 0, image.width, image.height);
      const passes = (k) => ranges.every(([low, high], c) => low <= data[4 * k + c] && data[4 * k + c] <= high);
      return [...Array(data.length / 4).keys()].filter(passes).map((k) => k / image.width);
    },
    [png, ranges],
  );
}

/** How far down the 3D view the machine's yellow paint begins, in pixels. */
const topOfPaint = async (page) =>
  (
    await rowsOf(page, [
      [141, 255],
      [0, 255],
      [0, 69],
    ])
  )[0];

test("a key raises the boom and its gauge", () =>
  withLive("excavator", "excavator", async (page) => {
    const angle = output(page, "boom_angle");
    await reaches(angle, "20 deg");
    const [low, bar] = [await topOfPaint(page), page.locator(".output", { hasText: "boom_angle" }).locator(".fill")];
    const key = await page.locator(".control", { hasText: "boom_lever" }).locator("kbd").last().textContent();
    await holdUntil(page, key.toLowerCase(), angle, (degrees) => degrees > 35);
    const high = await topOfPaint(page);
    console.log(`the boom went from 20 to ${await number(angle)} deg, and its top from row ${low | 0} to ${high | 0}`);
    assert.ok(high > 0 && high < low - 30);
    assert.ok((await bar.boundingBox()).width > 20);
    assert.match(await page.locator("#margin").textContent(), /^-?\d+%$/);
    assert.match(await page.locator("#overruns").textContent(), /^\d+$/);
  }));

const DESK = `input push = 0 N; input gear = 0; require push < 1 kN, "<i>too hard</i>";
  state sum = 0 s; der sum = push / 1 N; output pushed = push; output geared = gear; output total = sum;`;

test("sliders, keys and a gamepad set the inputs, and a key is let go when the window loses the focus", () =>
  withLive("desk", file("desk.mech", DESK), async (page) => {
    const pushed = output(page, "pushed");
    await page.getByRole("slider", { name: "push" }).fill("0.5");
    await reaches(pushed, /^0.5 N/);
    await page.keyboard.press("Escape");
    await reaches(pushed, /^0 N/);

    await page.keyboard.down("a");
    await reaches(pushed, /^-1 N/);
    await page.evaluate(() => dispatchEvent(new Event("blur")));
    await reaches(pushed, /^0 N/);
    await page.keyboard.up("a");

    await page.evaluate(() => (navigator.getGamepads = () => [null, { axes: [0.56, 0.05, 0, 0], buttons: [] }]));
    await reaches(pushed, /^0.5 N/);
    assert.equal(await number(output(page, "geared")), 0);
    await page.evaluate(() => (navigator.getGamepads = () => []));

    await page.locator(".output", { hasText: "total" }).click();
    assert.deepEqual((await page.locator("figcaption b").allTextContents()).sort(), ["geared", "pushed", "total"]);

    await page.getByLabel("push, as a number").fill("5000");
    await page.keyboard.press("Enter");
    await reaches(page.getByRole("alert"), "<i>too hard</i>");
    await page.locator("#lobby").getByRole("button", { name: "Restart" }).click();
    await page.locator("#lobby").waitFor({ state: "hidden" });
    await reaches(output(page, "total"), /^0 s/);
  }));

test("what a second page was refused never comes true, and both say who drives", () =>
  withLive("two_pages", file("desk.mech", DESK), async (page) => {
    const other = await browser.newPage();
    await other.goto(page.url());
    await page.getByRole("slider", { name: "push" }).fill("0.5");
    await reaches(page.locator("#driver"), "You are driving");
    await reaches(other.locator("#driver"), "Another page is driving");
    await other.getByRole("slider", { name: "gear" }).fill("1");
    await reaches(other.locator("#notice"), "Another page is driving");
    await page.keyboard.press("Escape");
    await reaches(other.locator("#driver"), "Nobody is driving");
    await page.waitForTimeout(500);
    assert.equal(await number(output(page, "geared")), 0);
    await other.getByRole("button", { name: "Restart" }).click();
    await reaches(page.locator("#notice"), "Another page has started a new drive");
    await other.close();
  }));

test("Esc cancels a typed number, and a server that stalls or ends is not shown as running", () =>
  withLive("stall", file("desk.mech", DESK), async (page, server, complaints) => {
    await page.getByLabel("push, as a number").pressSequentially("7");
    await page.keyboard.press("Escape");
    await page.locator("h1").click();
    await page.getByRole("slider", { name: "gear" }).fill("1");
    await reaches(output(page, "geared"), /^1/);
    assert.equal(await number(output(page, "total")), 0);

    server.kill("SIGSTOP");
    await reaches(page.locator("#notice"), "The server does not answer, so the inputs are back at their defaults");
    assert.equal(await page.locator("#speed").textContent(), "–");
    await page.keyboard.down("q");
    await page.waitForTimeout(100);
    server.kill("SIGCONT");
    await reaches(page.locator("#driver"), "Nobody is driving");
    await page.waitForTimeout(300);
    assert.equal(await number(output(page, "total")), 0);
    await page.keyboard.up("q");
    server.kill("SIGKILL");
    await reaches(page.locator("#driver"), "not connected");
    assert.ok(await page.locator("#controls").evaluate((controls) => controls.inert));
    // The browser logs each attempt to connect again.
    await page.goto("about:blank");
    assert.ok(complaints.splice(0).every((complaint) => /WebSocket|ERR_CONNECTION/.test(complaint)));
  }));

test("slewing first leaves the boom's plot alive", () =>
  withLive("slew", "excavator", async (page) => {
    const key = await page.locator(".control", { hasText: "slew_lever" }).locator("kbd").last().textContent();
    await holdUntil(page, key.toLowerCase(), output(page, "slew_angle"), (degrees) => Math.abs(degrees) > 20);
    assert.equal(await page.locator("figure canvas").count(), 2);
  }));

test("the circuit follows a lever", () =>
  withLive("circuit", "excavator", async (page) => {
    await page.getByRole("button", { name: "Circuit" }).click();
    const supply = page.locator("text.volume", { hasText: /^supply/ }).locator("tspan");
    await reaches(supply, "bar");
    near(await number(supply), await number(output(page, "pump_pressure")), 1);
    await page.getByRole("slider", { name: "boom_lever" }).fill("0.5");
    await page
      .locator('g:has(> title:text-matches("^boom_valve.valve ")) > [transform^="translate(20,"]')
      .waitFor({ state: "attached" });
    await reaches(supply, /\d{3} bar/);
  }));

test("a scored drive is its player's alone, and a result that cannot be saved says so for good", () => {
  const scene = `format = 1\nmodel = "${file("desk.mech", DESK)}"
    control = [{ input = "push", range = [0, "10 N"] }]
    stop = [{ signal = "total", at_least = "1 s", message = "Done.", goal = true }]
    score = [{ signal = "time", points = 1 }]`;
  return withLive("owned", file("owned.toml", scene), async (page) => {
    const other = await browser.newPage();
    await other.goto(page.url());
    await page.getByRole("button", { name: "Start", exact: true }).click();
    await other.locator("#lobby").waitFor({ state: "hidden" });
    await other.locator("#restart").click();
    await other.locator("#start").click();
    await reaches(other.locator("#notice"), /another page/i);
    await other.getByRole("button", { name: "Cancel" }).click();
    await other.locator("#lobby").waitFor({ state: "hidden" });
    await other.close();

    rmSync(join(folder, "owned.jsonl"), { force: true });
    mkdirSync(join(folder, "owned.jsonl"));
    await page.getByRole("slider", { name: "push" }).fill("10");
    await reaches(page.getByRole("alert"), "the result was not saved");
    await page.locator("#start").click();
    await page.locator("#lobby").waitFor({ state: "hidden" });
    await page.reload();
    await reaches(page.locator("#driver"), "You are driving");
    assert.doesNotMatch(await page.locator("body").innerText(), /cannot write/);
  });
});

test("a player's name stays text on the leaderboard", () => {
  const markup = `<img src=x onerror="window.ran=1">`;
  const scene = `format = 1\nmodel = "${file("desk.mech", DESK)}"\ntitle = '${markup}'
    control = [{ input = "push", range = [0, "10 N"], more = ["space"] }]
    stop = [{ signal = "total", at_least = "1 s", message = '${markup}', goal = true }]
    score = [{ signal = "time", points = 1 }]`;
  return withLive("names", file("names.toml", scene), async (page) => {
    await page.getByLabel("Name").pressSequentially(markup);
    await page.keyboard.press("Enter");
    await page.locator("#lobby").waitFor({ state: "hidden" });
    await holdUntil(page, "Space", output(page, "total"), (total) => total >= 1);
    assert.equal(await page.locator("#board .latest td").nth(1).textContent(), markup);
    assert.equal(await page.locator("h1").textContent(), markup);
    assert.equal(await page.evaluate(() => window.ran ?? document.images.length), 0);
  });
});

test("the tractor answers its keys on the heads-up display", () =>
  withLive("sand", "tractor --scene sand", async (page) => {
    const names = ["Gear", "Fuel", "Engine speed", "Road speed", "Roll", "Bucket height", "Bucket tilt", "Bucket load"];
    for (const name of names) assert.ok(await gauge(page, name).isVisible(), name);
    const needle = () => gauge(page, "Bucket height").locator(".needle").getAttribute("transform");
    const lowered = await needle();
    await holdUntil(page, "ArrowUp", gauge(page, "Bucket height").locator("b"), (height) => height > 0.8);
    assert.notEqual(await needle(), lowered);
    await page.keyboard.press("q");
    await reaches(gauge(page, "Gear").locator("b"), "R");
    await page.keyboard.press("e");
    await reaches(gauge(page, "Gear").locator("b"), "N");
    const watcher = await browser.newPage({ viewport: { width: 820, height: 400 } });
    await watcher.goto(page.url());
    await reaches(watcher.locator("#driver"), "Another page is driving");
    await watcher.locator("#restart").click();
    await reaches(watcher.locator("#notice"), "Another page is driving");
    await watcher.close();
    await page.setViewportSize({ width: 1000, height: 720 });
    const tops = await page.locator(".dial").evaluateAll((dials) => dials.map((dial) => dial.offsetTop));
    assert.equal(new Set(tops).size, 1);
  }));

test("the excavator starts in the size that was picked", () =>
  withLive("hopper", "--scene hopper", async (page) => {
    await page.locator("#choices select").first().selectOption({ index: 2 });
    await page.getByRole("button", { name: "Start", exact: true }).click();
    await reaches(output(page, "bucket_breadth"), "1.5 m");
    await holdUntil(page, "ArrowUp", gauge(page, "Boom").locator("b"), (degrees) => degrees > 40);
    assert.notEqual(await gauge(page, "Time").locator("b").textContent(), "0:00.0");
    await page.locator("#restart").click();
    await page.getByRole("button", { name: "Cancel" }).click();
    await page.locator("#lobby").waitFor({ state: "hidden" });
  }));

test("the page is served only at the address with the secret", () =>
  withLive("secret", file("desk.mech", DESK), async (page) => {
    const stranger = await browser.newPage();
    const answer = await stranger.goto(new URL("/", page.url()).href);
    assert.equal(answer.status(), 403);
    assert.match(await answer.text(), /the whole address/);
    await stranger.close();
  }));

const RACE = `format = 1\nmodel = "race.mech"
  stop = [{ signal = "total", at_least = "1 s", message = "Done.", goal = true }]
  score = [{ signal = "time", points = 1 }]`;
const RACER = `param boost = 1; input push = 0 { min: -10, max: 10 };
  state sum = 0 s; der sum = boost * push; output total = sum; output warmth = 40 degC;`;

async function start(page, name) {
  await page.getByLabel("Name").fill(name);
  await page.keyboard.press("Enter");
  await page.locator("#lobby").waitFor({ state: "hidden" });
}

async function finish(page) {
  await page.getByRole("slider", { name: "push" }).fill("10");
  await reaches(page.getByRole("alert"), "Done.");
}

test("a reload keeps a scored drive from a watcher, and the board marks what is not comparable", async () => {
  file("race.mech", RACER);
  await withLive("race", `${file("race.toml", RACE)} --record race_drive.jsonl`, async (page) => {
    const [watcher, address] = [await browser.newPage(), page.url()];
    await watcher.goto(address);
    await start(page, "first");
    await page.goto("about:blank");
    await reaches(watcher.locator("#driver"), "has gone");
    await watcher.getByRole("slider", { name: "push" }).fill("10");
    await reaches(watcher.locator("#notice"), "Another page is driving");
    await page.goto(address);
    await reaches(page.locator("#driver"), "You are driving");
    assert.equal(await number(output(page, "total")), 0);
    await watcher.close();
    await finish(page);

    await reaches(output(page, "total"), /^1/);
    flatmech("live race.toml --replay race_drive.jsonl --out race.csv");
    const last = tableOf("race.csv").at(-1);
    near(await number(page.locator("#board .latest td").nth(2)), last.time, 0.051);
    near(await number(output(page, "total")), last.total, 1e-3);
    assert.equal(await output(page, "warmth").textContent(), "40 degC");
  });
  file("race.mech", RACER.replace("40 degC", "41 degC"));
  await withLive("race", "race.toml --set boost=5", async (page) => {
    await start(page, "a name that is as long as a name may be");
    await finish(page);
    const ranks = await page.locator("#board tr:not(.caveat) td:first-child").allTextContents();
    assert.deepEqual(ranks, ["–", "–"]);
    const notes = page.locator("#board .caveat td:last-child");
    assert.deepEqual((await notes.allTextContents()).sort(), [
      "Not ranked: driven with another boost.",
      "Not ranked: driven with another model.",
    ]);
    assert.ok(await notes.evaluateAll((cells) => cells.every((cell) => cell.scrollWidth <= cell.clientWidth)));
  });
});

test("a page that finds another model on its port shows nothing of the old one", async () => {
  const [page, secret] = [await browser.newPage(), { FLATMECH_LIVE_SECRET: "the-same-in-both-servers" }];
  const scene = `format = 1\nmodel = "four_bar"
    stop = [{ signal = "time", at_least = "0.1 s", message = "Done.", goal = true }]
    score = [{ signal = "time", points = 1 }]`;
  let port;
  const first = async (address) => {
    port = new URL(address).port;
    await page.goto(address);
    await page.getByRole("button", { name: "Circuit" }).click();
    await page.locator("#start").click();
    await page.locator("#board .latest").waitFor();
  };
  await withServer("before", file("before.toml", scene), first, secret);
  const second = async () => {
    await output(page, "geared").waitFor();
    assert.ok(await page.locator("#circuit").isHidden());
    assert.deepEqual(await page.locator("#board, #remark").allTextContents(), ["", ""]);
  };
  await withServer("after", `${file("desk.mech", DESK)} --port ${port}`, second, secret);
  await withServer("anew", `desk.mech --port ${port}`, () => reaches(page.locator("#driver"), "started anew"));
  await page.close();
});

test("a page that is busy for two seconds keeps its inputs, and a slow view lowers its detail", () => {
  const text = `${DESK} body cart = cuboid { mass: 1 t, size: [1, 1, 1] m }; joint rail = prismatic(ground, cart);`;
  return withLive("busy", file("busy.mech", text), async (page) => {
    await page.getByRole("slider", { name: "push" }).fill("1");
    await reaches(output(page, "pushed"), /^1 N/);
    await page.evaluate(() => {
      const { clear } = WebGL2RenderingContext.prototype;
      const stalls = [2200, ...Array(9).fill(60)];
      WebGL2RenderingContext.prototype.clear = function (mask) {
        for (const end = performance.now() + (stalls.shift() ?? 0); performance.now() < end;);
        clear.call(this, mask);
      };
    });
    await page.waitForFunction(() => {
      const canvas = document.querySelector("#view canvas");
      return canvas.width < 0.7 * canvas.clientWidth;
    });
    await reaches(page.locator("#facts"), "drawn coarsely");
    assert.equal(await page.locator("#driver").textContent(), "You are driving.");
    assert.equal(await number(output(page, "pushed")), 1);
  });
});

test("without a scene, the tractor's loader goes down as well as up", () =>
  withLive("levers", "tractor", async (page) => {
    const keys = await page.locator(".control", { hasText: "lift_lever" }).locator("kbd").allTextContents();
    const [[down, up], height] = [keys.map((key) => key.toLowerCase()), output(page, "bucket_height")];
    const metres = async () => (await number(height)) / ((await height.textContent()).endsWith("mm") ? 1000 : 1);
    await holdUntil(page, up, { textContent: metres }, (metres) => metres > 0.8);
    await holdUntil(page, down, { textContent: metres }, (metres) => metres < 0.6);
  }));

test("soil that came while the circuit was open is drawn, and a dig ends with the replay's numbers", () => {
  const hopper = readFileSync(new URL("../../../models/scenes/hopper.toml", import.meta.url), "utf8");
  const dug = `stop = [{ signal = "teeth_position.y", at_most = "-0.2 m", message = "Dug." },`;
  const camera = `camera = { eye = ["6.2 m", "0.5 m", "8 m"], target = ["6.2 m", "0.5 m", 0] }`;
  const scene = file("dig.toml", hopper.replace("stop = [", dug).replace(/^camera = .*/m, camera));
  return withLive("dig", `${scene} --record dig_drive.jsonl`, async (page) => {
    await page.getByRole("button", { name: "Circuit" }).click();
    await page.locator("#start").click();
    await reaches(page.locator("#clock"), /^0\.[3-9]|^[1-9]/);
    const [dial, sheet] = await Promise.all(
      [gauge(page, "Boom"), page.locator("#circuit")].map((it) => it.boundingBox()),
    );
    assert.ok(dial.y >= sheet.y + sheet.height && dial.y + dial.height <= 720);
    await page.getByRole("button", { name: "Circuit" }).click();
    await reaches(page.locator("#clock"), /^[2-9]|^\d\d/);
    // The camera looks level at the pile, so any sand above the middle of the view is the pile's.
    const sand = await rowsOf(
      page,
      [
        [130, 240],
        [105, 210],
        [60, 165],
      ],
      { x: 430, y: 320, width: 60, height: 30 },
    );
    assert.ok(sand.length > 0.9 * 60 * 30, `${sand.length} pixels of the pile`);

    await holdUntil(page, "ArrowDown", output(page, "time"), () => page.getByText("Dug.").isVisible());
    flatmech(`live ${scene} --replay dig_drive.jsonl --out dig.csv`);
    const last = tableOf("dig.csv").at(-1);
    near(await number(gauge(page, "Boom").locator("b")), (last.boom_angle * 180) / Math.PI, 0.5);
    near(await number(gauge(page, "Pump pressure").locator("b")), last.pump_pressure / 1e5, 0.5);
    near(await number(gauge(page, "Bucket load").locator("b")), last.bucket_load, 0.5);
  });
});
