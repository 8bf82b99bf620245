// The browser that CHROMIUM names, which lasts as long as the test file that imports it.
import { after } from "node:test";
import { chromium } from "playwright-core";

export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--enable-unsafe-swiftshader", "--disable-background-networking"],
});
after(() => browser.close());

/** A list that gathers the page's errors, and each address that it asks for and `isOwn` does not accept. */
export function complaintsOf(page, isOwn) {
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("request", (request) => isOwn(request.url()) || complaints.push(request.url()));
  return complaints;
}
