// The command that FLATMECH names, in a scratch folder that lasts as long as the test file that imports this.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";

export const folder = mkdtempSync(join(tmpdir(), "flatmech-"));
after(() => rmSync(folder, { recursive: true }));

export function flatmech(command, status = 0) {
  const done = spawnSync(process.env.FLATMECH, command.split(" "), { cwd: folder, encoding: "utf8" });
  assert.equal(done.status, status, done.stderr);
  return done.stdout;
}

/** Starts `flatmech live`, and hands `use` the page's address and the server. */
export async function withServer(name, command, use, variables = {}) {
  const words = ["live", ...command.split(" "), "--leaderboard", `${name}.jsonl`];
  const server = spawn(process.env.FLATMECH, words, {
    cwd: folder,
    env: { ...process.env, ...variables },
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const [line] = await Promise.race([once(createInterface(server.stdout), "line"), once(server, "exit")]);
    await use(`${line}`.match(/http:\S+/)[0], server);
  } finally {
    // Its port is free only once it has ended.
    if (server.kill("SIGKILL")) await once(server, "exit");
  }
}

export function file(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

/** A CSV file's rows, each with its numbers under their titles. */
export function tableOf(name) {
  const [titles, ...rows] = readFileSync(join(folder, name), "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  return rows.map((row) => Object.fromEntries(row.map((cell, k) => [titles[k], Number(cell)])));
}

export const screenshotPath = (name) => join(process.env.SCREENSHOTS ?? folder, `${name}.png`);

export const near = (found, expected, tolerance) =>
  assert.ok(Math.abs(found - expected) <= tolerance, `${found} is not within ${tolerance} of ${expected}`);
