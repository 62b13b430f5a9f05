import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { bundle, expect } from "./harness";
import { button, go, test } from "./harness/chat";
import { gate } from "./harness/model";
import { converse, inlinePlugin, record, shown, sidebarLink } from "./harness/plugins";
import { looks, viewer } from "./harness/screens";

const extensions = "/workspace/capabilities?tab=extensions";
const pageOf = (name: string, mount: string): string =>
  `export default { apiVersion: 1, module: "${name}", surfaces: [{ id: "main", slot: "page", title: "${name}",
    navigation: { label: "${name}" }, mount(root, context) { ${mount}; return { dispose() {} }; } }] };`;

function styled(colour: string): Record<string, string> {
  const link = `Object.assign(document.createElement("link"), { rel: "stylesheet", href: new URL("page.css", import.meta.url) })`;
  return {
    "styled/plugin.json": JSON.stringify({
      namespace: "styled",
      title: "styled",
      enabled: true,
      frontend: { module: "styled" },
    }),
    "styled/ui_manifest.json": JSON.stringify({
      schema_version: 1,
      entry: "index.mjs",
      files: ["index.mjs", "page.css"],
    }),
    "styled/index.mjs": pageOf(
      "styled",
      `root.append(${link}, Object.assign(document.createElement("p"), { textContent: "Hello" }))`,
    ),
    "styled/page.css": `p { color: ${colour} }`,
  };
}

test("every window shows plugins as they now are, and why one is off or failed", async ({ page, open, browser }) => {
  const asks = { permissions: { http: ["api.example.com"] } };
  const plugins = ["styled", "steady", "doomed", "broken"].map((use): object => ({ use }));
  const server = await open({
    files: {
      ...styled("rgb(1, 0, 0)"),
      ...inlinePlugin("steady", pageOf("steady", `root.innerHTML = "<input aria-label=Draft>"`), asks),
      ...inlinePlugin("doomed", pageOf("doomed", "")),
      "broken/plugin.json": '{"namespace": "No such", "title": "x", "frontend": {"module": "x", "code": "1"}}',
    },
    config: { plugins },
  });
  const card = (name: string, within: Page = page) => within.getByRole("article", { name });
  const [upgraded, typing, member] = [
    await page.context().newPage(),
    await page.context().newPage(),
    await browser.newPage(),
  ];
  await server.signIn(member, "member@example.com");
  await upgraded.goto(`${server.url}/workspace/extensions/styled/main`);
  await typing.goto(`${server.url}/workspace/extensions/steady/main`);
  await member.goto(server.url + extensions);
  await go(page, extensions);
  await expect(shown(upgraded, "isolated").getByText("Hello")).toHaveCSS("color", "rgb(1, 0, 0)");
  await shown(typing, "isolated").getByLabel("Draft").fill("unsaved");
  await expect(card("broken")).toContainText('"No such" must match');
  await expect(card("steady")).toContainText("grant: {http: ['api.example.com']}");
  await expect(card("broken", member)).toHaveText(/Failed to load.*An administrator can see why\. ?$/);
  await expect(button(member, "Reload plugins")).toBeHidden();
  await expect(sidebarLink(member, "doomed")).toBeVisible();

  const write = (files: Record<string, string>): void => {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(server.dir, name), text);
  };
  write({ "config.yaml": "plugins: {" });
  await button(page, "Reload plugins").click();
  await expect(page.getByRole("alert")).toContainText(/The reload changed nothing .*config\.yaml/);

  plugins[1] = { use: "steady", grant: asks.permissions };
  plugins[2] = { use: "doomed", enabled: false };
  write({ ...styled("rgb(2, 0, 0)"), "config.yaml": JSON.stringify({ plugins }) });
  await button(page, "Reload plugins").dblclick();
  await expect(card("doomed").last()).toContainText("has enabled: false");
  await expect(card("steady", member)).toContainText("Send what it sees to api.example.com");
  await expect(sidebarLink(member, "doomed")).toBeHidden();
  await expect(shown(upgraded, "isolated").getByText("Hello")).toHaveCSS("color", "rgb(2, 0, 0)");
  await expect(sidebarLink(typing, "doomed")).toBeHidden();
  await expect(shown(typing, "isolated").getByLabel("Draft")).toHaveValue("unsaved");
  expect(server.log().match(/plugins were reloaded/g)).toHaveLength(1);

  write({ "styled/plugin.json": "{" });
  server.run(["plugin", "disable", "steady"]);
  await button(page, "Reload plugins").click();
  await expect(card("styled")).toContainText("the one before is still running");
  await expect(typing.getByText("Extension page unavailable")).toBeVisible();
  for (const each of looks) {
    const { t, look } = await viewer(page, each);
    await look("plugin-states", t.plugins.recordOff);
  }
  await member.close();
});

test("a module that loops as it loads is blamed alone", async ({ page, open }) => {
  const files = {
    ...inlinePlugin("looping", "for (;;);"),
    ...inlinePlugin(
      "healthy",
      `await new Promise((resolve) => setTimeout(resolve, 500)); ${pageOf("healthy", `root.append("Well")`)}`,
    ),
  };
  await open({ files, config: { plugins: [record("looping"), record("healthy")] } });
  await go(page, extensions);
  await expect(page.getByRole("article", { name: "looping" })).toContainText("It froze", { timeout: 40_000 });
  await sidebarLink(page, "healthy").click();
  await expect(shown(page, "isolated").getByText("Well")).toBeVisible();
});

test("slow calls leave connections for the workspace, and a page shows what its action stored", async ({
  page,
  open,
}) => {
  const server = await open({ config: { plugins: [record(bundle("examples/bookmarks"))] } });
  await converse(page, "tea", [{ type: "ai", id: "a", content: "Steep it for three minutes." }]);
  await converse(page, "rice", [{ type: "ai", id: "a", content: "Rinse it twice." }]);
  const library = `${server.url}/workspace/extensions/community.bookmarks/library`;

  const [slow, finish] = gate();
  let held = 0;
  await page.context().route("**/actions/*", (route) => {
    held++;
    return slow.then(() => route.continue());
  });
  const tabs = [page, await page.context().newPage(), await page.context().newPage(), await page.context().newPage()];
  for (const tab of tabs) {
    await tab.goto(library);
    await expect(shown(tab, "isolated").getByRole("searchbox")).toBeVisible();
  }
  const waiting = async (): Promise<unknown> => (await navigator.locks.query()).pending?.length;
  await expect.poll(() => page.evaluate(waiting)).toBe(4);
  expect(held, "four windows share a plugin's two turns").toBe(2);
  finish();
  for (const tab of tabs.slice(1)) await tab.close();

  async function save(title: string): Promise<void> {
    await page.getByRole("link", { name: title, exact: true }).hover();
    await button(page, `Actions for ${title}`).click();
    await page.getByRole("menuitem", { name: "Bookmark the last answer" }).click();
  }
  const frame = shown(page, "isolated");
  await save("tea");
  await expect(frame.getByText("Steep it for three minutes.").first()).toBeVisible();
  await frame.getByRole("searchbox").fill("Ri");
  const stored = page.waitForResponse("**/actions/save");
  await save("rice");
  await stored;
  await expect(frame.getByRole("searchbox"), "what the user has typed stays").toHaveValue("Ri");
});
