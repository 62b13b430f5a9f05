import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, expectAccessible, test } from "./harness";
import { shown, sidebarLink } from "./harness/plugins";

test("the page that `plugin new` writes keeps a list", async ({ page, serve }) => {
  const dir = join(process.env.DEERFLOW_SCRATCH as string, "todo");
  for (const command of ["new", "build"])
    execFileSync(process.env.DEERFLOW_BINARY as string, ["plugin", command, dir], { stdio: "pipe" });
  const server = await serve({ config: { plugins: [{ use: dir, config: { enabled: true, max_items: 2 } }] } });
  await server.signIn(page);
  await page.goto(server.url);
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
});
