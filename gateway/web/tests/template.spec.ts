import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, expectAccessible } from "./harness";
import { answered, go, say, test } from "./harness/chat";
import { shown, sidebarLink } from "./harness/plugins";

// `task test:release` runs this, with the binary of an archive and an empty home.
test("the page and the agent share the list that `plugin new` writes @archive", async ({ page, open, model }) => {
  const dir = join(process.env.DEERFLOW_SCRATCH as string, "todo");
  for (const command of ["new", "build"])
    execFileSync(process.env.DEERFLOW_BINARY as string, ["plugin", command, dir], { stdio: "pipe" });
  await open({
    config: { title: { enabled: false }, plugins: [{ use: dir, config: { enabled: true, max_items: 2 } }] },
  });
  await sidebarLink(page, "Todo").click();

  const view = shown(page, "isolated");
  await expect(view.getByRole("status")).toHaveText(/^Nothing here yet/);
  for (const text of ["<b>Buy</b> tea", "Brew it"]) {
    await view.getByLabel("New item").fill(text);
    await view.getByRole("button", { name: "Add" }).click();
    await expect(view.getByRole("checkbox", { name: text })).toBeVisible();
  }
  await view.getByRole("checkbox", { name: "Brew it" }).check();
  await expect(view.getByRole("status")).toHaveText("1 of 2 done. The list is full.");
  await expect(view.getByRole("button", { name: "Add" })).toBeDisabled();
  await expectAccessible(page);

  await page.reload();
  await view.getByRole("button", { name: "Remove <b>Buy</b> tea" }).click();
  await expect(view.getByRole("status")).toHaveText("1 of 1 done.");

  model.push({ text: "Hello." });
  await go(page, "/");
  await say(page, "Hello");
  await answered(page, "Hello.");
  const tool = model.requests[0]?.tools?.find(({ function: { name } }) => name.includes("add_item"))?.function.name;
  model.push({ calls: [[String(tool), { text: "Drink it" }]] }, { text: "Added." });
  await say(page, "Remind me to drink it.");
  await answered(page, "Added.");
  expect(model.requests.at(-1)?.messages.at(-1)?.content).toMatch(/Brew it.*Drink it/);
  await sidebarLink(page, "Todo").click();
  await expect(view.getByRole("checkbox", { name: "Drink it" })).toBeVisible();
});

test("a TypeScript plugin's page works under `run --dev`, and follows a save", async ({ page, open }) => {
  const dir = join(process.env.DEERFLOW_SCRATCH as string, "chores");
  execFileSync(process.env.DEERFLOW_BINARY as string, ["plugin", "new", dir, "--lang", "ts"], { stdio: "pipe" });
  await open({ args: ["--dev", dir] });
  await sidebarLink(page, "Chores").click();

  const view = shown(page, "isolated");
  await view.getByLabel("New item").fill("<b>Buy</b> tea");
  await view.getByRole("button", { name: "Add" }).click();
  await view.getByRole("checkbox", { name: "<b>Buy</b> tea" }).check();
  await expect(view.getByRole("status")).toHaveText("1 of 1 done.");
  await expect(view.getByRole("listitem")).toHaveCSS("display", "flex");
  await expectAccessible(page);

  const source = join(dir, "ui/index.ts");
  writeFileSync(source, readFileSync(source, "utf8").replace("} done.", "} finished."));
  await expect(view.getByRole("status")).toHaveText("1 of 1 finished.");
});
