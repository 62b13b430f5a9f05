// One server for all of a worker's tests of conversations. Each test starts in a new browser profile, with none.

import { type APIResponse, type BrowserContext, test as base, expect, type Locator, type Page } from "@playwright/test";
import { type LocalModel, startModel } from "./model";
import { type Server, startServer } from "./server";

interface Shared {
  server: Server;
  model: LocalModel;
  cookies?: Awaited<ReturnType<BrowserContext["cookies"]>>;
}

/** The calls that wait for approval. None of them has a guest to compile. */
const approval_tools = ["write_todos", "present_files", "web_fetch"];

export const test = base.extend<{ server: Server; model: LocalModel }, { shared: Shared }>({
  shared: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const model = await startModel();
      const server = await startServer({
        config: {
          models: [{ ...model.config, context_window: 100_000 }],
          guardrails: { enabled: true, provider: { use: "allowlist", config: { approval_tools } } },
          uploads: { max_file_size: 1_000_000 },
        },
      });
      await use({ server, model });
      await server.stop();
      model.stop();
    },
    { scope: "worker" },
  ],
  model: async ({ shared: { model } }, use) => {
    model.reset();
    await use(model);
  },
  server: [
    async ({ page, context, shared }, use) => {
      const errors: Error[] = [];
      context.on("weberror", (error) => errors.push(error.error()));
      if (shared.cookies) await context.addCookies(shared.cookies);
      else await shared.server.signIn(page);
      shared.cookies = await context.cookies();
      const threads = `${shared.server.url}/api/threads`;
      for (const { thread_id } of await (await call(page, "POST", `${threads}/search`, { limit: 1000 })).json()) {
        await call(page, "DELETE", `${threads}/${thread_id}`);
      }
      await page.goto(shared.server.url);
      await use(shared.server);
      expect(errors).toEqual([]);
    },
    { auto: true },
  ],
});

async function call(page: Page, method: string, url: string, data?: unknown): Promise<APIResponse> {
  const csrf = (await page.request.get(new URL("/api/v1/auth/me", url).href)).headers()["x-csrf-token"] ?? "";
  const response = await page.request.fetch(url, { method, data, headers: { "X-CSRF-Token": csrf } });
  await expect(response).toBeOK();
  return response;
}

/** Stores a conversation, in which a person and the agent take turns, and returns its address. */
export async function store(page: Page, id: string, said: string[], title = id): Promise<string> {
  const threads = new URL("/api/threads", page.url()).href;
  const messages = said.map((content, i) => ({ type: i % 2 ? "ai" : "human", content }));
  await call(page, "POST", threads, { thread_id: id });
  await call(page, "POST", `${threads}/${id}/state`, { values: { messages, title } });
  return new URL(`/workspace/chats/${id}`, page.url()).href;
}

export async function secondWindow(page: Page, address = page.url()): Promise<Page> {
  const other = await page.context().newPage();
  await other.goto(address);
  return other;
}

/** Gives the page's requests a delay, and its uploads a limit in bytes a second. */
export async function slowNetwork(page: Page, latency = 300, uploadThroughput = -1): Promise<() => Promise<void>> {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Network.enable");
  await devtools.send("Network.emulateNetworkConditions", {
    offline: false,
    latency,
    downloadThroughput: -1,
    uploadThroughput,
  });
  return () => devtools.detach();
}

/** The text of each message, without its controls. */
export function said(page: Page): Locator {
  return page.locator("article > :is(.bubble, .markdown)");
}
