import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { forFirefoxEsr } from "./firefox";
import { type Server, type ServerOptions, startServer } from "./server";
import { type Listen, withSites } from "./sites";

export { bundle, password, type Server, startServer } from "./server";
export { expect };

export const test = base.extend<{ serve: (options?: ServerOptions) => Promise<Server>; listen: Listen }>({
  browser: [
    ({ browser, browserName }, use) => use(browserName === "firefox" ? forFirefoxEsr(browser) : browser),
    { scope: "worker" },
  ],
  /** Starts servers that end with the test. A failed test shows their logs. */
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  serve: async ({}, use, info) => {
    const started: Server[] = [];
    await use(async (options) => {
      const server = await startServer(options);
      started.push(server);
      return server;
    });
    for (const server of started) {
      await server.stop();
      if (info.status !== info.expectedStatus) console.log(server.log());
    }
  },
  // biome-ignore lint/correctness/noEmptyPattern: as above
  listen: ({}, use) => withSites(use),
});

/** Fails if axe finds a serious or critical violation in the page as it now is. */
export async function expectAccessible(page: Page): Promise<void> {
  // The legacy mode is much quicker, but cannot see into a plugin's frame.
  const framed = await page.locator("iframe").filter({ visible: true }).count();
  const axe = new AxeBuilder({ page })
    .setLegacyMode(!framed)
    .options({ resultTypes: ["violations"], iframes: !!framed });
  const { violations } = await axe.analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(
    serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`)),
  ).toEqual([]);
}
