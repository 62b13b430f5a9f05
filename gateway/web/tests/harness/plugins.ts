import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Frame, Locator, Page } from "@playwright/test";
import type { ActionContext, PageContext, Services } from "../../../../pdk/browser";
import { bundle, expect } from ".";
import { post } from "./chat";

/** What tests/plugins/probe.mjs has been handed. */
export interface Probe {
  events: string[];
  mounts: { root: HTMLElement; context: PageContext }[];
  runs: { context: ActionContext; services: Services }[];
  ports: MessagePort[];
  /** Ends the action under way. */
  finish: (error?: Error) => void;
}

declare global {
  var probe: Probe;
}

export const modes = ["isolated", "trusted"] as const;
export type Mode = (typeof modes)[number];

/** An entry for `plugins` in config.yaml. */
export function record(use: string, ui: Mode = "isolated", enabled = true): Record<string, unknown> {
  return { use, ui, config: { enabled } };
}

export const probePage = "/workspace/extensions/community.bookmarks/main";

/** The bookmarks example's backend, with the probe as its module. */
export function probeBundle(): string {
  const bookmarks = bundle("examples/bookmarks");
  const out = `${bookmarks}-probe`;
  if (!existsSync(out)) {
    cpSync(bookmarks, out, { recursive: true });
    cpSync(join(import.meta.dirname, "../plugins/probe.mjs"), join(out, "probe.mjs"));
    cpSync(join(import.meta.dirname, "../plugins/peer.js"), join(out, "peer.js"));
    const manifest = { schema_version: 1, entry: "probe.mjs", files: ["probe.mjs", "peer.js", "static/ribbon.svg"] };
    writeFileSync(join(out, "ui_manifest.json"), JSON.stringify(manifest));
  }
  return out;
}

/** The files of a plugin that is only an inline module, in a folder of its name. */
export function inlinePlugin(name: string, code: string, more?: object): Record<string, string> {
  const declaration = { namespace: name, title: name, enabled: true, frontend: { module: name, code }, ...more };
  return { [`${name}/plugin.json`]: JSON.stringify({ api_version: 1, ...declaration }) };
}

/** The document in which a plugin's module runs, once the page has made it. */
export async function homeOf(page: Page, mode: Mode, namespace = "community.bookmarks"): Promise<Frame> {
  const find = (): Frame | undefined => page.frames().find((frame) => frame.url().includes(`-frames/${namespace}/`));
  if (mode === "trusted") return page.mainFrame();
  await expect.poll(find).toBeDefined();
  return find() as Frame;
}

/** The plugin page that is showing. */
export function shown(page: Page, mode: Mode): Locator {
  const element = page.locator(".plugin-pages > :not([inert])");
  return mode === "trusted" ? element : element.contentFrame().locator("body");
}

export function sidebarLink(page: Page, name: string): Locator {
  return page.getByRole("navigation").first().getByRole("link", { name, exact: true });
}

/** Makes a conversation, whose title is its ID. */
export async function converse(page: Page, id: string, messages: object[]): Promise<void> {
  await post(page, "/api/threads", { thread_id: id });
  await post(page, `/api/threads/${id}/state`, { values: { title: id, messages } });
}
