// Skills and MCP servers, as administrators manage them from several windows.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "./harness";
import { button, go, test } from "./harness/chat";
import { zip } from "./harness/documents";
import { echoServer } from "./harness/mcp";
import { gate } from "./harness/model";
import { looks, viewer } from "./harness/screens";

const skill = (description: string): string => `---\nname: brief\ndescription: ${description}\n---\n`;

test("skills are uploaded and removed, and each MCP server says how it is", async ({ page, context, open, listen }) => {
  test.slow();
  const refusing = await listen((_, response) => void response.writeHead(500).end());
  const mcpServers = {
    地图: { url: await listen(echoServer), headers: { A: "one" } },
    refusing: { url: refusing },
    missing: { command: "./no-such-program", args: ["-c", "if x:\n  y()", ""] },
    malformed: { command: "./no-such-program", args: "-y" },
  };
  const server = await open({ files: { "extensions_config.json": JSON.stringify({ mcpServers }) } });
  const saved = () => JSON.parse(readFileSync(join(server.dir, "extensions_config.json"), "utf8")).mcpServers;
  const second = await context.newPage();
  await second.goto(`${server.url}/workspace/capabilities`);
  await go(page, "/workspace/capabilities");
  const form = page.getByRole("dialog");
  const row = (name: string, on = page) =>
    on
      .getByRole("main")
      .getByRole("listitem")
      .filter({ has: on.getByRole("heading", { name, exact: true }) });
  const upload = (name: string, content: string | Buffer): Promise<void> =>
    page
      .locator("input[type=file]")
      .setInputFiles({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });

  await test.step("skills", async () => {
    await upload("photos.zip", zip({ "a.txt": "" }));
    await expect(page.getByRole("alert")).toHaveText(
      "photos.zip: This is not a SKILL.md, or a zip file with one in it.",
    );
    await upload(
      "brief.skill",
      zip({ "brief/SKILL.md": skill("First"), "__MACOSX/brief/._SKILL.md": "", "brief/.DS_Store": "" }),
    );
    await expect(row("brief", second)).toContainText("First");
    await upload("SKILL.md", skill("Second"));
    await button(form, "Replace").dblclick();
    await expect(row("brief", second)).toContainText("Second");
    await button(page, "Delete: brief").click();
    await button(form, "Delete").dblclick();
    await expect(row("brief", second)).toHaveCount(0);
    await expect(page.getByRole("switch", { name: "python-data" })).toBeFocused();
  });

  await test.step("MCP servers", async () => {
    for (const each of [page, second]) await go(each, "?tab=mcp");
    await expect(row("refusing")).toContainText(/Not working.*Internal Server Error/);
    await expect(row("missing")).toContainText(/Not working.*no such file/s);
    await expect(row("malformed")).toContainText(/Not working.*"args"; expected a list/);
    await row("地图").getByText("Tools (1)").click();
    await expect(row("地图")).toContainText(/Connected.*mcp_[0-9a-f]{6}_echo\[地图: echo\] Says it back/);

    // A form that was opened earlier undoes nothing.
    await button(page, "Edit: 地图").click();
    await button(second, "Edit: 地图").click();
    await second.getByRole("dialog").getByLabel("Headers").fill("A: ***\nB: two");
    await button(second, "Save").click();
    await second.getByRole("switch", { name: "地图" }).click();
    await expect.poll(() => saved().地图.enabled).toBe(false);
    await form.getByLabel("Description").fill("Maps");
    await button(form, "Save").dblclick();
    await expect(row("地图", second)).toContainText(/Off.*Maps/);
    expect(saved().地图).toMatchObject({ enabled: false, headers: { A: "one", B: "two" } });

    await button(page, "Edit: missing").click();
    await form.getByLabel("Description").fill("A script");
    await button(form, "Save").click();
    await expect(row("missing")).toContainText("A script");
    expect(saved().missing.args).toEqual(mcpServers.missing.args);

    // Nor do switches that are moved while the network is slow.
    const [fast, speedUp] = gate();
    await page.route(/mcp\/servers/, (route) => fast.then(() => route.continue()));
    for (const name of ["地图", "missing", "refusing", "refusing"]) await page.getByRole("switch", { name }).click();
    await expect(page.getByRole("switch", { name: "missing" })).not.toBeChecked();
    speedUp();
    await expect(row("地图", second)).toContainText("Connected");
    await expect
      .poll(saved)
      .toMatchObject({ missing: { enabled: false }, refusing: { enabled: true }, malformed: mcpServers.malformed });
    await page.unrouteAll();
  });

  await second.close();
  await go(page, "?tab=skills");
  await upload("SKILL.md", skill("把长文档整理成一页简报。"));
  await expect(row("brief")).toBeVisible();
  for (const each of looks) {
    const { t, look } = await viewer(page, each);
    await go(page, "?tab=mcp");
    await page.locator("main summary").click();
    await look("mcp-states", "Says it back");
    await go(page, "?tab=skills");
    await upload("notes.md", "# Notes");
    await look("skill-refused", t.refusals.skill_no_head);
    await upload("SKILL.md", skill("Again"));
    await look("skill-replace", t.skills.replaceTitle);
  }
});
