import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function chromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = process.env.CHROMIUM ?? folders.map((folder) => join(folder, "chromium")).find(existsSync);
  if (!found) throw new Error("Install chromium, or set CHROMIUM to the path of a Chromium browser.");
  return found;
}

export default defineConfig({
  testDir: "tests",
  globalSetup: "./tests/harness/build.ts",
  workers: process.env.DEERFLOW_SERVE ? 1 : 2,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  forbidOnly: true,
  // These need the Python pack, so `task test:python` runs them.
  grepInvert: process.env.DEERFLOW_PYTHON ? [] : /@python/,
  reporter: "list",
  use: {
    locale: "en-US",
    actionTimeout: 20_000,
    launchOptions: {
      executablePath: chromium(),
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
});
