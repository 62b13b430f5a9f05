import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "./harness";
import { button, choose, downloaded, test } from "./harness/chat";

const skill = {
  "skills/custom/brief/SKILL.md": "---\nname: brief\ndescription: Writes a short brief.\n---\nBe short.\n",
};

test("an administrator switches skills and edits MCP servers, and a member only looks", async ({ page, open }) => {
  const server = await open({ files: skill });
  const saved = () => JSON.parse(readFileSync(join(server.dir, "extensions_config.json"), "utf8"));
  await page.getByRole("link", { name: "Capabilities" }).click();
  await page.getByRole("switch", { name: "brief" }).click();
  await expect(page.getByRole("switch", { name: "brief" })).not.toBeChecked();
  expect(saved().skills.brief.enabled).toBe(false);

  await page.getByRole("link", { name: "MCP servers" }).click();
  await button(page, "Add server").click();
  const form = page.getByRole("dialog");
  await form.getByLabel("Name", { exact: true }).fill("docs");
  await form.getByLabel("Connection").selectOption("http");
  await form.getByLabel("URL").fill(`${server.url}/no-mcp-here`);
  await form.getByLabel("Headers").fill("Authorization Bearer");
  await button(form, "Save").click();
  await expect(form.getByRole("alert")).toContainText("Line 1");
  await form.getByLabel("Headers").fill("Authorization: Bearer a:secret\r\n\r\n");
  await button(form, "Save").click();

  await button(page, "Edit: docs").click();
  await expect(form.getByLabel("Headers")).toHaveValue("Authorization: ***");
  await form.getByLabel("Description").fill("The manuals");
  await button(form, "Save").click();
  await page.getByRole("switch", { name: "docs" }).click();
  await expect(page.getByRole("switch", { name: "docs" })).not.toBeChecked();
  expect(saved().mcpServers.docs).toMatchObject({
    enabled: false,
    description: "The manuals",
    headers: { Authorization: "Bearer a:secret" },
  });
  await button(page, "Delete: docs").click();
  await button(form, "Delete").click();
  await expect(page.getByText("No MCP servers yet")).toBeVisible();

  await server.signIn(page, "member@example.com");
  await page.reload();
  await expect(page.getByText("Only an administrator can manage MCP servers")).toBeVisible();
  await page.getByRole("link", { name: "Skills" }).click();
  await expect(page.getByRole("switch", { name: "brief" })).toBeDisabled();
});

test("memory is edited, exported, cleared and imported again", async ({ page, open }) => {
  const server = await open();
  await page.goto(`${server.url}/workspace/capabilities?tab=memory`);
  const [form, main] = [page.getByRole("dialog"), page.getByRole("main")];
  for (const content of ["Likes tea", "Wrong"]) {
    await button(page, "Add a fact").click();
    await form.getByRole("textbox", { name: "Fact" }).fill(content);
    await button(form, "Save").click();
  }
  await button(main.getByRole("listitem").filter({ hasText: "Wrong" }), "Delete").click();
  await button(form, "Delete").click();
  await expect(main.getByRole("listitem")).toHaveCount(1);
  await button(main, "Edit").click();
  await form.getByRole("textbox", { name: "Fact" }).fill("喜欢绿茶");
  await button(form, "Save").click();
  await button(page, "Edit: Work").click();
  await form.getByLabel("Summary").fill("Runs a tea shop");
  await button(form, "Save").click();
  await expect(main).toContainText(/喜欢绿茶.*Runs a tea shop/);

  const [, exported] = await downloaded(page, () => choose(page, "More", "Export"));
  const pick = (text: string): Promise<void> =>
    page
      .locator("input[type=file]")
      .setInputFiles({ name: "m.json", mimeType: "application/json", buffer: Buffer.from(text) });
  await pick('{"name": "some other JSON"}');
  await expect(page.getByText("m.json is not a memory export")).toBeVisible();
  await choose(page, "More", "Forget everything");
  await button(form, "Delete").click();
  await expect(main).toContainText("Nothing is remembered yet");

  await pick(`\ufeff${exported.replaceAll("\n", "\r\n")}`);
  await button(form, "Import").click();
  await expect(main).toContainText(/喜欢绿茶.*Runs a tea shop/);
});
