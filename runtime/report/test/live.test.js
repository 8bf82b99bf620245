// Starts `flatmech live` with the command that FLATMECH names, and drives it in the browser that CHROMIUM names.
import assert from "node:assert/strict";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browser, complaintsOf } from "./browser.js";
import { file, folder, near, screenshotPath, withServer } from "./command.js";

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
  } while (!passed(await number(locator)));
  await page.keyboard.up(key);
}

/** How far down the 3D view the machine's yellow paint begins, in pixels. */
async function topOfPaint(page) {
  const png = (await page.locator("#view").screenshot()).toString("base64");
  return page.evaluate(async (png) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))]));
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const { data } = canvas.getImageData(0, 0, image.width, image.height);
    return data.findIndex((red, k) => k % 4 === 0 && red > 140 && data[k + 2] < 70) / 4 / image.width;
  }, png);
}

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
    server.kill("SIGCONT");
    await reaches(page.locator("#driver"), "Nobody is driving");
    server.kill("SIGKILL");
    await reaches(page.locator("#driver"), "not connected");
    assert.ok(await page.locator("#controls").evaluate((controls) => controls.inert));
    // The browser logs each attempt to connect again.
    await page.goto("about:blank");
    assert.ok(complaints.splice(0).every((complaint) => complaint.includes("WebSocket")));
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
