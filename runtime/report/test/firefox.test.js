// The main uses of both pages, in the browser that FIREFOX names. Playwright drives only a Firefox of its own making.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { flatmech, folder, near, screenshotPath, tableOf, withServer } from "./command.js";

const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: process.env.FIREFOX,
  defaultViewport: { width: 1280, height: 760 },
  extraPrefsFirefox: { "webgl.force-enabled": true },
  timeout: 120_000,
});
after(() => browser.close());

async function withPage(name, address, use) {
  const [page, errors] = [await browser.newPage(), []];
  page.on("pageerror", (error) => errors.push(error.message)).setDefaultTimeout(90_000);
  await page.goto(address);
  await use(page);
  await page.screenshot({ path: screenshotPath(`firefox_${name}`) });
  await page.close();
  assert.deepEqual(errors, []);
}

const textOf = (page, selector) => page.$eval(selector, (element) => element.textContent);

/** The first number that follows a name, in the first element of a kind that begins with that name. */
const numberOf = (page, selector, name) =>
  page.$$eval(
    selector,
    (elements, name) => {
      const text = elements.map((element) => element.textContent).find((text) => text.startsWith(name));
      return parseFloat(text.match(/-?[\d.]+[^a-z]*( [a-z]+)?$/)[0]);
    },
    name,
  );

test("a report moves the machine, and its plots and its circuit show the CSV's numbers", () => {
  flatmech("run excavator --duration 3s --out run.csv --report run.html");
  return withPage("report", pathToFileURL(join(folder, "run.html")).href, async (page) => {
    const picture = async () => (await page.waitForSelector("#view canvas")).screenshot({ encoding: "base64" });
    const [start, row] = [await picture(), tableOf("run.csv").find(({ t }) => t === 2.5)];
    await page.$eval("#clock", (clock) => Object.assign(clock, { value: 2.5 }).dispatchEvent(new Event("change")));
    assert.notEqual(await picture(), start);
    near(await numberOf(page, "figcaption", "pump_pressure"), row.pump_pressure / 1e5, 0.01);
    assert.ok((await page.$$("#energy path")).length > 3);
    await page.click("#show-circuit");
    near(await numberOf(page, "text.volume", "supply"), row.pump_pressure / 1e5, 0.5);
    await page.click("#circuit a text");
    assert.match(await textOf(page, "#circuit a text"), /Back/);
  });
});

test("the live page slews the machine at a key, and lets go of it", () =>
  withServer("firefox", "excavator", (address) =>
    withPage("live", address, async (page) => {
      await page.waitForSelector("#view canvas");
      const key = await page.$eval(".control kbd:last-of-type", (key) => key.textContent.toLowerCase());
      const deadline = Date.now() + 90_000;
      while (!(Math.abs(await numberOf(page, ".output", "slew_angle")) > 10)) {
        assert.ok(Date.now() < deadline, "the key does not slew the machine");
        await page.keyboard.down(key);
      }
      await page.keyboard.up(key);
      while (!(await textOf(page, "#driver")).startsWith("Nobody")) assert.ok(Date.now() < deadline, "the key is held");
      assert.equal((await page.$$("figure canvas")).length, 2);
    }),
  ));
