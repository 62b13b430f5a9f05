// Visits every page, and checks that it is accessible and fits its window.

import type { Page } from "@playwright/test";
import { bundle, expect } from "./harness";
import { answered, button, go, hand, post, say, test } from "./harness/chat";
import type { LocalModel } from "./harness/model";
import { inlinePlugin, record, shown } from "./harness/plugins";
import { looks, viewer } from "./harness/screens";

const sales = "region,q1,q2\nNorth,412,468\nSouth,388,371\nWest,295,402\n";
const report = `**West grew fastest**, by 36%. South is the only region that shrank.

| Region | Q1 | Q2 | Change |
|---|--:|--:|--:|
| West | 295 | 402 | +36% |
| North | 412 | 468 | +14% |
| South | 388 | 371 | −4% |`;
const sampler = `## 下一步 Next steps

1. Check \`sales.csv\` against the [ledger](https://example.com/ledger).
2. **注意：**南区的数据可能不完整。
   - [x] Totals
   - [ ] Returns

> A quarter is a short time.

\`\`\`python
def growth(row: dict[str, int]) -> float:  # the change from one quarter to the next, as a share
    return row["q2"] / row["q1"] - 1
\`\`\`

![Chart](https://example.com/chart.png)`;

const asks = { http: ["api.example.com"], secrets: ["api_key"], files: "read", shared_storage: true };

/** Fills the server with things to show, and returns the addresses of its conversations. */
async function furnish(page: Page, model: LocalModel): Promise<Record<string, string>> {
  const chats: Record<string, string> = {};
  const keep = async (name: string): Promise<void> => {
    await expect(page).toHaveURL(/chats/);
    chats[name] = page.url();
    await go(page, "/workspace");
  };
  await button(page, "Plan").click();
  const todos = [
    { content: "Read last year's results", status: "completed" },
    { content: "Review the poster", status: "in_progress" },
    { content: "Draft the schedule", status: "pending" },
  ];
  model.push(
    { text: "I will begin with a plan.", calls: [["write_todos", { todos }]] },
    { calls: [["view_image", { image_path: "/mnt/user-data/uploads/poster.png" }]] },
  );
  await say(page, "Plan the spring launch");
  await expect(button(page, "Allow")).toBeVisible();
  await keep("approval");

  await button(page, "Plan").click();
  const question = {
    question: "Which region first?",
    clarification_type: "approach_choice",
    options: ["North", "南区"],
  };
  model.push({ text: sampler, calls: [["ask_clarification", question]] });
  await say(page, "下季度该做什么？");
  await answered(page, "Which region first?");
  await keep("question");

  const path = "/mnt/user-data/outputs/report.md";
  const command = `awk -F, 'NR > 1 { print $1, $3 / $2 - 1 }' /mnt/user-data/uploads/sales.csv`;
  const content = `# Sales by region\n\n${report}\n\n${sampler}`;
  model.push(
    {
      reasoning: "Compare the quarters.",
      calls: [
        ["ext_community_bookmarks_search_bookmarks_336489231253", { query: "sales report" }],
        ["bash", { description: "Work out each region's growth", command }],
        ["write_file", { description: "Write the report", path, content }],
      ],
    },
    { calls: [["present_files", { filepaths: [path] }]] },
    { text: report },
  );
  await hand(page, "drop", { "sales.csv": sales });
  await say(page, "Which region grew fastest? Write it up.");
  await expect(page.getByRole("img", { name: "Done" })).toHaveCount(4, { timeout: 120_000 }); // guests compile first
  await answered(page, "West grew fastest");
  await keep("report");

  const facts = [{ content: "Prefers tables to prose", category: "preference", confidence: 0.9 }];
  await post(page, "/api/memory/import", {
    version: "1.0",
    user: { workContext: { summary: "Runs sales for a tea wholesaler. 负责三个大区。" } },
    facts,
  });
  await post(page, "/api/v1/auth/tokens", { name: "nightly report" });
  for (const text of ["Ask South about the missing returns", "周五前把季度报告发给财务。", "Order more jasmine"]) {
    await post(page, "/api/plugins/acme.notes/actions/add", { text });
  }
  for (const [label, text] of Object.entries({
    下季度的计划: "先核对南区的数据，再安排春季上新。",
    "West grew fastest": report,
  })) {
    await post(page, "/api/plugins/community.bookmarks/actions/save", {
      thread_id: "t",
      message_id: label,
      label,
      text,
    });
  }
  return chats;
}

for (const { theme, locale, size } of looks) {
  test(`every page is accessible and fits: ${theme}, ${locale}, ${size}`, async ({ page, open, serve, model }) => {
    test.slow();
    const docs = {
      enabled: false,
      command: "docs-server",
      args: ["--root", "/srv/manuals"],
      description: "Product manuals",
    };
    await open({
      config: {
        models: [{ ...model.config, supports_thinking: true }],
        guardrails: { enabled: true, provider: { use: "allowlist", config: { approval_tools: ["view_image"] } } },
        plugins: [
          record(bundle("examples/bookmarks")),
          record(bundle("examples/notes"), "trusted"),
          { use: "charts", grant: { ...asks, secrets: { api_key: { value: "key", hosts: asks.http } } } },
        ],
      },
      files: {
        ...inlinePlugin("charts", "export default {};", { title: "Charts", permissions: asks }),
        "extensions_config.json": JSON.stringify({ mcpServers: { docs } }),
        "skills/public/research/SKILL.md":
          "---\nname: research\ndescription: Finds sources, compares them, and cites each claim.\n---\n",
        "skills/custom/brief/SKILL.md": "---\nname: brief\ndescription: 把长文档整理成一页简报。\n---\n",
      },
    });
    const chats = await furnish(page, model);

    const { t, look } = await viewer(page, { theme, locale, size });

    await look("new", t.chat.welcome, "/");
    await look("approval", t.tools.approveTitle, chats.approval);
    await look("question", t.tools.question, chats.question);
    await look("report", "West grew fastest", chats.report);
    for (const fold of await page.locator("summary").all()) await fold.click();
    await look("unfolded", t.tools.arguments);
    await button(page, "report.md").click();
    await look("preview", "Sales by region");
    await look("skills", "Finds sources", "/workspace/capabilities");
    await look("memory", "Prefers tables", "?tab=memory");
    await look("mcp", "Product manuals", "?tab=mcp");
    await button(page, t.mcp.add).click();
    await look("mcp-form", t.mcp.commandHint);
    await look("extensions", "search_bookmarks", "?tab=extensions");
    await page.getByRole("article", { name: "Charts" }).scrollIntoViewIfNeeded();
    await look("extensions-end", t.plugins.pageFailed);
    await button(page, /search_bookmarks/).click();
    await page.keyboard.type("west\n");
    await look("try-tool", '"total": 1');
    const [extensions, library] = ["/workspace/extensions", shown(page, "isolated")];
    await look("bookmarks", library.getByRole("listitem"), `${extensions}/community.bookmarks/library`);
    await library.getByRole("searchbox").fill("nothing");
    await look("no-bookmarks", library.locator("img"));
    await look("notes", "jasmine", `${extensions}/acme.notes/notes`);
    await look("unavailable", t.plugins.unavailableHint, `${extensions}/none/none`);
    await look("missing", t.errors.notFoundHint, "/workspace/chats/none");
    await look("account", "nightly report", "/workspace/account");
    if (size === "phone") await button(page, t.common.sidebar).click();
    await button(page, /admin@example.com$/).click();
    await look("menu", t.account.signOut);
    await look("sign-in", t.signIn.password, "/login");

    const bare = await serve();
    await page.goto(/http\S+\/setup#token=\w+/.exec(bare.log())?.[0] ?? "");
    await viewer(page, { theme, locale, size });
    await look("setup", t.signIn.linkHint);
    await bare.signIn(page);
    await page.goto(bare.url);
    await look("no-model", t.chat.noModel);
  });
}
