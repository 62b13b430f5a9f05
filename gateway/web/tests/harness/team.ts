import type { BrowserContext, Page } from "@playwright/test";
import { bundle, expect, password, type Server, startServer } from ".";
import { test as base } from "./chat";

/** Someone who is signed in, in a browser of their own. */
export type Join = (email: string, address?: string) => Promise<Page>;

/** Tests that share one server, which has the notes plugin and no model. Each keeps to accounts of its own. */
export const test = base.extend<{ join: Join }, { team: Server }>({
  team: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const server = await startServer({ args: [bundle("examples/notes")] });
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],
  join: async ({ browser, team }, use) => {
    const contexts: BrowserContext[] = [];
    await use(async (email, address = "/workspace/account") => {
      const context = await browser.newContext();
      contexts.push(context);
      const page = await context.newPage();
      await team.signIn(page, email);
      await page.goto(team.url + address);
      await expect(page.getByRole("button", { name: email }).first()).toBeVisible();
      return page;
    });
    for (const context of contexts) await context.close();
  },
});

/** Fills in the sign-in form, and sends it. */
export async function enter(page: Page, email: string, secret = password): Promise<void> {
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill(secret);
  await page.keyboard.press("Enter");
}

/** Holds back the answers to a method's requests until `release`, and counts them. */
export async function slow(page: Page, method: string, url: RegExp): Promise<{ count: number; release: () => void }> {
  const held = { count: 0, release: () => {} };
  const released = new Promise<void>((resolve) => {
    held.release = resolve;
  });
  await page.route(url, async (route) => {
    if (route.request().method() !== method) return route.fallback();
    const response = await route.fetch();
    held.count++;
    await released;
    await route.fulfill({ response });
  });
  return held;
}
