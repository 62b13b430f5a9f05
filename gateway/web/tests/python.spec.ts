import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "./harness";
import { shown, sidebarLink } from "./harness/plugins";

// `task test:python` runs this, once the pack is installed.
test("an author with only deerflow takes a Python plugin from nothing to its page @python", async ({ page, serve }) => {
  const binary = process.env.DEERFLOW_BINARY as string;
  const dir = join(process.env.DEERFLOW_SCRATCH as string, "python", "todo");
  const only = { PATH: dirname(binary) };
  const plugin = (...args: string[]) =>
    execFileSync(binary, ["plugin", ...args, dir], { env: { ...process.env, ...only }, encoding: "utf8" });
  plugin("new", "--lang", "python");
  expect(plugin("test")).toContain("4 passed"); // which builds it
  plugin("validate", "--strict");

  const server = await serve({ args: ["--dev", dir], env: only });
  await server.signIn(page);
  await page.goto(server.url);
  await sidebarLink(page, "Todo").click();
  const view = shown(page, "isolated");
  const add = async (text: string) => {
    await view.getByLabel("New item").fill(text);
    await view.getByRole("button", { name: "Add" }).click();
  };
  await add("Buy tea");
  await view.getByRole("checkbox", { name: "Buy tea" }).check();
  await expect(view.getByRole("status")).toHaveText("1 of 1 done.");

  const file = join(dir, "main.py");
  const source = readFileSync(file, "utf8");
  writeFileSync(file, `import absent\n${source}`);
  await expect(page.getByText(/main\.py:1: ModuleNotFoundError/)).toBeVisible();
  const reloaded = page.waitForEvent("load", { timeout: 60_000 });
  writeFileSync(file, source.replace('"text": text.strip()', '"text": text.upper()'));
  await reloaded;
  await add("Brew it");
  await expect(view.getByRole("checkbox", { name: "BREW IT", exact: true })).toBeVisible();
  await expect(view.getByRole("checkbox", { name: "Buy tea" })).toBeChecked();
});
