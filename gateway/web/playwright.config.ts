import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig, type PlaywrightTestConfig } from "@playwright/test";

function find(program: string, variable: string): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = process.env[variable] ?? folders.map((folder) => join(folder, program)).find(existsSync);
  if (!found) throw new Error(`Install ${program}, or set ${variable} to the browser's path.`);
  return found;
}

type Use = PlaywrightTestConfig["use"];

/** Chromium with no window around it, which costs far less, and with the processes that it has for users. */
function chromium(): Use {
  const args = ["--site-per-process", "--enable-features=IsolateSandboxedIframes", "--disable-gpu", "--disable-quic"];
  return { launchOptions: { executablePath: find("chromium-headless-shell", "CHROMIUM"), args } };
}

/** An ordinary Firefox, driven through WebDriver BiDi. */
function firefox(): Use {
  const firefoxUserPrefs = {
    "media.peerconnection.ice.loopback": true, // or WebRTC would not try the tests' server
    "remote.events.async.mouse.enabled": true, // or the pointer would not reach a frame in another process
  };
  return {
    browserName: "firefox",
    channel: "moz-firefox",
    launchOptions: { executablePath: find("firefox-esr", "FIREFOX"), firefoxUserPrefs },
  };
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
    contextOptions: { reducedMotion: "reduce" }, // With no GPU, a spinner keeps a core busy.
    actionTimeout: 20_000,
    ...(process.env.DEERFLOW_BROWSER === "firefox" ? firefox() : chromium()),
  },
});
