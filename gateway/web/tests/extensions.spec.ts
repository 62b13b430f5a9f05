import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundle, expect } from "./harness";
import { button, test } from "./harness/chat";
import { inlinePlugin, record, shown } from "./harness/plugins";

test("a card says what its plugin may do, and its tools run with no model", async ({ page, open }) => {
  const asks = { http: ["api.example.com", "refused.example.com"], secrets: ["token"], files: "write" };
  const secrets = { token: { value: "a secret value", hosts: ["api.example.com"] } };
  const approval_tools = ["acme.notes/count_notes"];
  const server = await open({
    files: inlinePlugin("asker", `export default { apiVersion: 1, module: "asker" };`, { permissions: asks }),
    config: {
      models: [],
      guardrails: { enabled: true, provider: { use: "allowlist", config: { approval_tools } } },
      plugins: [
        record(bundle("examples/bookmarks")),
        record(bundle("examples/notes"), "trusted"),
        { use: "asker", grant: { http: ["api.example.com"], secrets, files: "read", shared_storage: true } },
      ],
    },
  });
  await page.goto(`${server.url}/workspace/capabilities?tab=extensions`);
  const powers = (name: string) => page.getByRole("article", { name }).locator(".powers li");
  await expect(powers("Notes")).toHaveText([/^Run unsealed/, /^Keep data for you/]);
  await expect(powers("asker")).toHaveText([
    /^Keep data for you/,
    "Send what it sees to api.example.com",
    "Use these credentials, without seeing them: token",
    /^Read the files/,
    /^Show pages in a sealed frame/,
  ]);

  const dialog = page.getByRole("dialog");
  await button(page, "Try search_bookmarks").click();
  await dialog.getByLabel("query").fill("x".repeat(201));
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText(/does not fit the tool's schema: .*query/);
  await dialog.getByLabel("query").fill('"tea"');
  await button(dialog, "Edit as JSON").click();
  expect(JSON.parse(await dialog.getByLabel("Arguments").inputValue())).toEqual({ query: '"tea"' });
  await button(dialog, "Run").click();
  await expect(dialog.locator("pre")).toHaveText('{ "items": [], "total": 0 }');
  await page.keyboard.press("Escape");

  await button(page, "Try count_notes").click();
  await button(dialog, "Run").click();
  await expect(dialog.getByRole("alert")).toContainText("needs your approval");
  await button(dialog, "Allow and run").click();
  await expect(dialog.locator("pre")).toHaveText('{ "count": 0 }');
});

test("a tool's form has a control for each kind of property", async ({ page, open }) => {
  const server = await open({ config: { plugins: [record(bundle("examples/notes"))] } });
  const properties = {
    note: { type: "string" },
    id: { type: "integer" },
    share: { type: ["number", "null"] },
    level: { enum: [1, "1", null] },
    dry: { type: "boolean" },
    tags: { type: "array" },
    unset: true,
  };
  const tool = { name: "count_notes", description: "", input_schema: { type: "object", properties, required: ["id"] } };
  await page.route("**/tools", (route) => route.fulfill({ json: { tools: [tool] } }));
  await page.goto(`${server.url}/workspace/capabilities?tab=extensions`);
  await button(page, "Try count_notes").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("id", { exact: true }).fill("9007199254740993");
  await dialog.getByLabel("share").fill(".5");
  await dialog.getByLabel("level").selectOption({ index: 2 });
  await dialog.getByLabel("dry").selectOption("false");
  await dialog.getByLabel("tags").fill("[a]");
  await button(dialog, "Run").click();
  await expect(dialog.getByRole("alert")).toHaveText("“tags” is not valid JSON.");
  await dialog.getByLabel("tags").fill('["a"]');
  const sent = page.waitForRequest(/tools\/count_notes/);
  await button(dialog, "Run").click();
  const input = (await sent).postData()?.replace(/\s/g, "");
  expect(input).toBe('{"id":9007199254740993,"share":0.5,"level":"1","dry":false,"tags":["a"]}');

  await button(dialog, "Edit as JSON").click();
  await dialog.getByLabel("Arguments").fill('{"id": 9007199254740995, "note": "two\\nlines"}');
  await button(dialog, "Back to the form").click();
  await expect(dialog.getByText("The form cannot hold all of this JSON")).toBeVisible();
  await dialog.getByLabel("Arguments").fill('{"tags": [9007199254740997], "id": 9007199254740995, "note": "edited"}');
  await button(dialog, "Back to the form").click();
  await expect(dialog.getByLabel("note")).toHaveValue("edited");
  await expect(dialog.getByLabel("dry")).toHaveValue("");
  await page.route("**/tools/count_notes?*", (route) => route.fulfill({ body: route.request().postData() ?? "" }));
  await button(dialog, "Run").click();
  await expect(dialog.locator("pre")).toHaveText(
    '{ "id": 9007199254740995, "note": "edited", "tags": [ 9007199254740997 ] }',
  );
});

test("under --dev an open page reloads after a rebuild, and shows why one failed", async ({ page, open }) => {
  const saying = (text: string): string =>
    `export default { apiVersion: 1, module: "draft", surfaces: [{ id: "page", slot: "page", title: "Draft",
      mount(root) { root.textContent = "${text}"; return { dispose() {} }; } }] };`;
  const declaration = (text: string): string => inlinePlugin("draft", saying(text))["draft/plugin.json"] ?? "";
  const server = await open({
    files: {
      "draft/plugin.json": declaration("First"),
      "unloadable/plugin.json": '{"namespace": "Not a namespace"}',
      "unbuildable/go.mod": "module unbuildable\n",
      "unbuildable/main.go": "package main\n\nfunc main() { <b> }\n",
    },
    args: ["--dev", "draft", "unloadable", "unbuildable"],
  });
  const builds = page.getByRole("complementary", { name: "Plugin builds" });
  await page.goto(`${server.url}/workspace/extensions/draft/page`);
  await expect(shown(page, "isolated").getByText("First")).toBeVisible();
  await expect(builds.getByRole("alert")).toHaveText([/^unbuildable failed/, /^unloadable failed/]);
  await expect(builds.locator("pre").first()).toContainText("main.go:3");

  writeFileSync(join(server.dir, "draft/plugin.json"), "{");
  await expect(builds).toContainText("draft failed to build or load");
  await expect(shown(page, "isolated").getByText("First")).toBeVisible();
  writeFileSync(join(server.dir, "draft/plugin.json"), declaration("Second"));
  await expect(shown(page, "isolated").getByText("Second")).toBeVisible();
  await expect(builds.getByRole("alert")).toHaveText([/^unbuildable failed/, /^unloadable failed/]);
});
