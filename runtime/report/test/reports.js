// Writes reports with the command that FLATMECH names, and reads them in the browser that CHROMIUM names.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { browser, complaintsOf } from "./browser.js";
import { flatmech, folder, screenshotPath } from "./command.js";

/** Opens a command's report offline, hands it to `use`, and makes sure that it raised no error and fetched nothing. */
export async function withReport(name, command, use, status = 0) {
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

export const figure = (page, name) => page.locator("figure", { has: page.getByText(name, { exact: true }) });
export const reading = async (page, name) => parseFloat(await figure(page, name).locator(".readout").textContent());
export const picture = async (page) => (await page.locator("#view").screenshot()).toString("base64");
export const clock = async (page) => parseFloat(await page.locator("#clock").inputValue());
export const embedded = async (page) => JSON.parse(await page.locator("#run").textContent());
export const numbers = (text, Type = Float64Array) => [
  ...new Type(Uint8Array.from(Buffer.from(text, "base64")).buffer),
];

/** How many of the 3D view's pixels are of one primary colour, and where their middle is. */
export const paint = async (page, primary = "red") =>
  page.evaluate(
    async ([png, channel]) => {
      const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))]));
      const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
      canvas.drawImage(image, 0, 0);
      const { data } = canvas.getImageData(0, 0, image.width, image.height);
      const isPure = (k) => [0, 1, 2].every((c) => (c === channel ? data[4 * k + c] > 150 : data[4 * k + c] < 60));
      const pure = [...Array(data.length / 4).keys()].filter(isPure);
      const mean = (value) => pure.reduce((sum, k) => sum + value(k), 0) / pure.length;
      return { count: pure.length, x: mean((k) => k % image.width), y: mean((k) => k / image.width) };
    },
    [await picture(page), ["red", "green", "blue"].indexOf(primary)],
  );

export const numbersIn = async (locator) => (await locator.textContent()).match(/-?[\d.]+(e[-+]?\d+)?/g).map(Number);

export async function goTo(page, time) {
  await page.getByLabel("Go to").fill(`${time}`);
  await page.keyboard.press("Enter");
}
