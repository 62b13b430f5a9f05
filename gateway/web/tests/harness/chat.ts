import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { test as base, expect } from ".";
import { type LocalModel, startModel } from "./model";
import type { Server, ServerOptions } from "./server";

interface Fixtures {
  model: LocalModel;
  /** Starts a server on the local model, and opens a new chat as an administrator. */
  open: (options?: ServerOptions) => Promise<Server>;
}

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  model: async ({}, use) => {
    const model = await startModel();
    await use(model);
    model.stop();
  },
  open: async ({ page, serve, model, browserName }, use) => {
    const errors: Error[] = [];
    // Firefox reports all that it refuses as an error of the page, and its tests are of refusals.
    if (browserName !== "firefox") page.on("pageerror", (error) => errors.push(error));
    await use(async (options) => {
      const server = await serve({ ...options, config: { models: [model.config], ...options?.config } });
      await server.signIn(page);
      await page.goto(server.url);
      // Firefox gives up the next navigation if the router changes the address during it.
      if (browserName === "firefox") await expect(composer(page)).toBeVisible();
      return server;
    });
    expect(errors).toEqual([]);
  },
});

export function button(within: Page | Locator, name: string | RegExp): Locator {
  return within.getByRole("button", { name, exact: true });
}

export function composer(page: Page): Locator {
  return page.getByRole("textbox", { name: "Message" });
}

export function replies(page: Page): Locator {
  return page.getByRole("article", { name: "Assistant" });
}

export async function say(page: Page, text: string): Promise<void> {
  await expect(button(page, "Send")).toBeVisible();
  await composer(page).fill(text);
  await composer(page).press("Enter");
}

/** Waits until the run has ended, with the text in its last reply. */
export async function answered(page: Page, text: string): Promise<void> {
  await expect(replies(page).last()).toContainText(text);
  await expect(button(page, "Send")).toBeVisible();
}

export async function choose(page: Page, menu: string | RegExp, item: string): Promise<void> {
  await button(page, menu).click();
  await page.locator("[role^=menuitem]", { hasText: item }).click();
}

/** Goes to an address of the workspace as a link would, without loading it again. */
export function go(page: Page, address: string): Promise<void> {
  return page.evaluate((address) => history.pushState(null, "", new URL(address, location.href)), address);
}

/** The name and text of the file that an action downloads. */
export async function downloaded(page: Page, action: () => Promise<void>): Promise<[string, string]> {
  const [download] = await Promise.all([page.waitForEvent("download"), action()]);
  return [download.suggestedFilename(), await readFile(await download.path(), "utf8")];
}

/** Posts to the API as the page's user. */
export async function post(page: Page, path: string, data: unknown): Promise<void> {
  const site = page.url().replace(/^(\w+:\/\/[^/]+)(?:(.*?)\/workspace)?.*/, "$1$2"); // with its path prefix
  const csrf = (await page.request.get(`${site}/api/v1/auth/me`)).headers()["x-csrf-token"] ?? "";
  await expect(
    await page.request.post(URL.canParse(path) ? path : site + path, { data, headers: { "X-CSRF-Token": csrf } }),
  ).toBeOK();
}

/** Drops or pastes text files, given by name, on the composer. */
export async function hand(page: Page, how: "drop" | "paste", files: Record<string, string>): Promise<void> {
  await composer(page).evaluate(
    (field, { how, files }) => {
      const data = new DataTransfer();
      for (const [name, text] of Object.entries(files)) data.items.add(new File([text], name));
      const init = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
      field.dispatchEvent(how === "drop" ? new DragEvent(how, init) : new ClipboardEvent(how, init));
    },
    { how, files },
  );
}

/** Puts files in the open conversation's outputs folder, as a tool would, and returns the paths that the model knows them by. */
export async function writeOutputs(
  page: Page,
  server: Server,
  files: Record<string, string | Buffer>,
): Promise<string[]> {
  const thread = page.url().split("/").at(-1) ?? "";
  const all = await readdir(server.dir, { recursive: true });
  const folder = join(server.dir, all.find((path) => path.includes(thread) && path.endsWith("outputs")) ?? "");
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  return Object.keys(files).map((name) => `/mnt/user-data/outputs/${name}`);
}
