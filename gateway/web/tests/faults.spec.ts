// A plugin that throws, never loads or returns nonsense affects only itself, in both UI modes.

import { expect } from "./harness";
import { answered, button, choose, go, say, test } from "./harness/chat";
import { inlinePlugin, modes, record, shown, sidebarLink } from "./harness/plugins";

const markup = "<img src=x class=planted onerror=alert(1)>";
const draw = `(root) => { root.textContent = "Drawn"; return { dispose() {} }; }`;
const surface = (more = ""): string => `{ id: "page", slot: "page", title: "Page", mount: ${draw}, ${more} }`;
const action = (more = ""): string =>
  `{ id: "go", label: "Go", icon: "bell", available: () => true, execute: (_, s) => s.showMessage("Went"), ${more} }`;
const group = (actions: string): string =>
  `conversationActions: () => ({ label: "Faulty", icon: "bell", actions: ${actions} })`;

/** The members of each module's default export, with the reason that its card gives if it is refused. */
const modules: Record<string, [members: string, reason?: string]> = {
  throws: [`icon: (() => { throw new Error("${markup}"); })()`, markup],
  syntax: ["}}", "Unexpected"],
  hangs: ["icon: await new Promise(() => {})", "within 30 seconds"],
  version: ["apiVersion: 2", "apiVersion must be 1"],
  misnamed: [`module: "other"`, `must be "misnamed"`],
  twins: [`surfaces: [${surface()}, ${surface()}]`, "the same id"],
  many: [`surfaces: Array.from({ length: 17 }, (_, i) => (${surface("id: 'p' + i")}))`, "at most 16"],
  wordy: [`surfaces: [${surface(`navigation: { label: "x".repeat(121) }`)}]`, "at most 120"],
  mounts: [
    `surfaces: [
      ${surface(`id: "throws", mount() { throw new Error("no ink"); }`)},
      ${surface(`id: "async", mount: async () => ({ dispose() {} })`)},
      ${surface(`id: "clings", mount: () => ({ dispose() { throw new Error("stay"); } })`)},
    ], conversationActions() { throw new Error("no actions"); }`,
  ],
  truthy: [group(`[${action()}, ${action(`id: "other", available: () => 1`)}]`)],
  nonsense: [group(`[${action("label: { toString: 1 }")}]`)],
  sound: [
    `surfaces: [${surface(`title: "${markup}", navigation: { label: "${markup}", icon: "constructor" }`)}],
    conversationActions: () => ({ label: "${markup}", icon: "bell", actions: [${action(`label: "${markup}"`)}] })`,
  ],
  disabled: [`surfaces: [${surface(`navigation: { label: "Disabled" }`)}]`],
};

const files = Object.assign(
  {},
  ...Object.entries(modules).map(([name, [members]]) =>
    inlinePlugin(name, `export default { apiVersion: 1, module: "${name}", ${members} };`, {
      ...(name === "sound" && { title: markup, description: markup }),
    }),
  ),
);

for (const mode of modes) {
  test(`faulty plugins leave the rest working, and labels stay text: ${mode}`, async ({ page, open, model }) => {
    await page.clock.install();
    const loaded: string[] = [];
    page.on("request", (request) => loaded.push(request.url()));
    const plugins = Object.keys(modules).map((name) => record(name, mode, name !== "disabled"));
    await open({ files, config: { plugins } });

    model.push({ text: "Still here." });
    await say(page, "Hello");
    await answered(page, "Still here.");
    await expect(page).toHaveURL(/chats/);
    await choose(page, markup, markup);
    await expect(page.locator(".toast")).toHaveText(`${markup}Went`);
    await expect(button(page, "Faulty")).toHaveCount(0);

    await go(page, "/workspace/extensions/mounts/throws");
    await expect(page.getByRole("alert")).toHaveText("module.mjs:2: no ink");
    await go(page, "/workspace/extensions/mounts/async");
    await expect(page.getByRole("alert")).toContainText("must return { dispose }");
    await go(page, "/workspace/extensions/mounts/clings");
    await expect(page.getByRole("alert")).toHaveCount(0);
    await sidebarLink(page, markup).click();
    await expect(shown(page, mode).getByText("Drawn")).toBeVisible();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(markup);
    await expect(page.locator(".nav-links a")).toHaveText(["New chat", "Capabilities", markup]);

    await page.clock.fastForward(30_000);
    for (const path of ["hangs/page", "disabled/page", "removed/page", "sound/other"]) {
      await go(page, `/workspace/extensions/${path}`);
      await expect(page.getByRole("heading", { name: "Extension page unavailable" })).toBeVisible();
    }
    expect(loaded.filter((url) => /\/api\/.*disabled/.test(url))).toEqual([]);

    await page.getByRole("link", { name: "See all extensions" }).click();
    for (const [name, [, reason]] of Object.entries(modules)) {
      const card = page.getByRole("article", { name: name === "sound" ? markup : name, exact: true });
      await expect(card.locator(".badge")).toContainText(name === "disabled" ? "Disabled" : "Enabled");
      await expect(card.locator(".problem"), name).toContainText(reason ? [reason] : []);
    }
    await expect(page.locator(".problem")).toHaveCount(Object.values(modules).filter(([, reason]) => reason).length);
    await expect(page.locator(".planted")).toHaveCount(0);
  });
}
