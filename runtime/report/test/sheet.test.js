// The data sheet that `flatmech study` writes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { file, screenshotPath } from "./command.js";
import { paint, picture, withReport } from "./reports.js";

// A red load on an arm of 2 m, which slides out by up to 2 m more. The pivot holds 19.62 kN·m, and the slide bears 800 kg.
const ARM = `
  param load = 0 kg;
  gravity [0, -9.81] [m/s^2];
  body outer = beam { mass: 0.001 kg, length: 2 m };
  body tip = rigid { mass: 0.001 kg + load, inertia: 1 [kg*m^2] };
  joint luff = revolute(ground, outer) { start: 0 deg };
  joint slide = prismatic(outer.tip, tip) { start: 0 m };
  part stops = joint_limit(slide) { lower: 0 m, upper: 2 m, stiffness: 1 [MN/m] };
  shape tip = sphere { diameter: 0.4 m, color: "#ff0000" };
  /// <img src=x onerror=alert(1)> stays text.
  study chart {
    over luff = [60, 0] deg;
    over slide = [0, 2, 3] m;
    largest load;
    limit pivot = luff.reaction.torque.z < 19.62 kNm;
    limit slide = slide.reaction.local_force.x < 800 kg * 9.81 [m/s^2] * sin(60 deg);
  }
  study envelope {
    over luff = 0 deg..90 deg { points: 31 };
    over slide = 0 m..2 m;
    output tip = tip.position;
  }`;

/** The share of the view that the envelope's colour covers, and the sides of the box around that. */
const envelopeOf = async (page) =>
  page.evaluate(
    async (png) => {
      const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))]));
      const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
      canvas.drawImage(image, 0, 0);
      const { data } = canvas.getImageData(0, 0, image.width, image.height);
      const blue = [...Array(data.length / 4).keys()].filter((k) => data[4 * k + 2] - data[4 * k] > 45);
      const span = (values) => values.reduce((a, b) => Math.max(a, b)) - values.reduce((a, b) => Math.min(a, b));
      return blue.length / (span(blue.map((k) => k % image.width)) * span(blue.map((k) => k / image.width)));
    },
    await picture(page),
  );

test("a chart marks each cell's limit, and shows the pose of the one that is pointed at", () =>
  withReport("sheet", `study ${file("arm.mech", ARM)}`, async (page) => {
    const cells = page.locator(".chart td");
    assert.deepEqual(await cells.allTextContents(), ["800s", "800s", "", "1000p", "500p", ""]);
    assert.match(await page.locator(".legend").textContent(), /slides.*pivotp.*out of reach/);
    assert.match(await page.getByLabel("chart").textContent(), /<img src=x onerror=alert\(1\)> stays text/);
    await cells.nth(4).hover();
    const level = await paint(page);
    assert.match(await page.locator("#pose").textContent(), /luff 0 deg, slide 2 m, load 500 kg.*limit: pivot/);
    await cells.nth(0).focus();
    const raised = await paint(page);
    assert.ok(raised.x < level.x - 50 && raised.y < level.y - 50, JSON.stringify([level, raised]));
    // A quarter of a ring from 2 m to 4 m fills 3π/16 of the square around it.
    const filled = await envelopeOf(page);
    assert.ok(Math.abs(filled - (3 * Math.PI) / 16) < 0.05, `${filled}`);
  }));

test("the crawler's sheet has its chart beside its envelope", () =>
  withReport("crawler_sheet", "study crawler_sheet", async (page) => {
    const cells = page.getByLabel("lifting.chart").locator(".chart td[tabindex]");
    assert.equal(await cells.count(), 36);
    await cells.nth(8).hover();
    assert.match(await page.locator("#pose").textContent(), /^lifting.chart: height/);
    await page.screenshot({ path: screenshotPath("crawler_chart"), fullPage: true });
  }));
