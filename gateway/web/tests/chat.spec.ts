import { expect } from "./harness";
import { answered, button, choose, composer, downloaded, replies, say, test } from "./harness/chat";
import { gate } from "./harness/model";

test("a reply streams as Markdown, with its reasoning folded and its tokens counted", async ({ page, open, model }) => {
  await open();
  const [held, release] = gate();
  const rest =
    "ld** &amp; **注意：**这里\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n```go\nfunc main() {\n\n\treturn\n}\n```";
  model.push({ reasoning: "Let me think.", text: ["# Title\n\nSome **bo", held, rest] });
  await say(page, "Show me");
  const reply = replies(page);
  await expect(reply.getByRole("heading", { name: "Title" })).toBeVisible();
  await expect(reply).not.toContainText("Let me think.");
  await reply.getByText("Reasoning").click();

  release();
  await answered(page, "1,234 tokens · 1,200 in, 34 out");
  await expect(reply).toContainText("Let me think.");
  await expect(reply.locator("p").last()).toHaveText("Some bold & 注意：这里");
  await expect(reply.locator("strong")).toHaveText(["bold", "注意："]);
  await expect(reply.getByRole("cell")).toHaveText(["1", "2"]);
  expect(await reply.locator("pre").textContent()).toBe("func main() {\n\n\treturn\n}");
  await expect(reply.locator(".code-keyword")).toHaveText(["func", "return"]);
});

test("Enter sends, except with Shift or to confirm an input method's candidate", async ({
  page,
  context,
  open,
  model,
}) => {
  await open();
  await expect(composer(page)).toBeFocused();
  const devtools = await context.newCDPSession(page);
  await devtools.send("Input.imeSetComposition", { text: "nihao", selectionStart: 5, selectionEnd: 5 });
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 13 });
  await devtools.send("Input.insertText", { text: "你好" });
  // Safari ends the composition first, and then reports the key.
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("again");
  await expect(composer(page)).toHaveValue("你好\nagain");

  model.push({ text: "Hello." });
  await page.keyboard.press("Enter");
  await answered(page, "Hello.");
  expect(model.requests.map(({ messages }) => messages.at(-1)?.content)).toEqual(["你好\nagain"]);
  await expect(composer(page)).toBeFocused();
});

test("the switches reach the model, and plan mode shows its todo list", async ({ page, open, model }) => {
  const deep = {
    name: "deep",
    display_name: "Deep",
    model: "deep-1",
    supports_thinking: true,
    supports_reasoning_effort: true,
  };
  await open({ config: { models: [model.config, { ...model.config, ...deep }] } });
  await choose(page, /^Model/, "Deep");
  await choose(page, /^Model/, "High");
  await button(page, "Plan").click();
  await page.reload();
  await expect(button(page, "Thinking")).toHaveAttribute("aria-pressed", "true");

  const todos = (status: string) => ({
    todos: [
      { content: "Read", status: "completed" },
      { content: "Write", status },
    ],
  });
  const [held, release] = gate();
  model.push(
    { calls: [["write_todos", todos("in_progress")]] },
    { text: [held], calls: [["write_todos", todos("completed")]] },
    { text: "Done." },
  );
  await say(page, "Plan it");
  await expect(
    page.getByRole("listitem").filter({ hasText: "Write" }).getByRole("img", { name: "In progress" }),
  ).toBeVisible();
  release();
  await answered(page, "Done.");
  await expect(page.locator(".todos summary")).toContainText("2/2");
  expect(model.requests[0]).toMatchObject({ model: "deep-1", reasoning_effort: "high" });

  await button(page, "Plan").click();
  await button(page, "Thinking").click();
  model.push({ text: "Plain." });
  const [request] = await Promise.all([page.waitForRequest(/runs\/stream/), say(page, "Now without")]);
  expect(request.postDataJSON().context).toMatchObject({ thinking_enabled: false, is_plan_mode: false });
  await answered(page, "Plain.");
});

test("the agent's questions and requests for approval can be answered, also after a reload", async ({
  page,
  open,
  model,
}) => {
  const provider = { use: "allowlist", config: { approval_tools: ["write_todos"] } };
  await open({ config: { guardrails: { enabled: true, provider } } });
  await button(page, "Plan").click();
  const ask = { question: "Which one?", clarification_type: "missing_info" };
  const plan = (content: string) => ({ todos: [{ content, status: "completed" }] });
  model.push(
    { calls: [["ask_clarification", { ...ask, options: ["Tea", "Coffee"] }]] },
    {
      calls: [
        [
          "ask_clarification",
          { ...ask, fields: [{ name: "cups" }, { name: "s", label: "Size", options: ["S", "L"] }] },
        ],
      ],
    },
    { calls: [["write_todos", plan("refused")]] },
    { calls: [["write_todos", plan("allowed")]] },
    { text: "Served." },
  );
  await say(page, "A drink");
  await button(page, "Tea").click();
  await page.getByLabel("cups").fill("2");
  await page.getByLabel("Size").selectOption("L");
  await expect(button(page, "Coffee")).toBeDisabled();
  await button(page, "Send answer").click();
  await expect(page.getByRole("article", { name: "You" })).toHaveText(["A drink", "Tea", "cups: 2\nSize: L"]);

  await button(page, "Deny").click();
  await expect(page.locator("form.question")).toContainText("allowed");
  await page.reload();
  await expect(page.getByRole("img", { name: "Waiting for you" })).toBeVisible();
  await button(page, "Allow").click();
  await answered(page, "Served.");
  const results = model.requests.at(-1)?.messages.filter(({ role }) => role === "tool") ?? [];
  expect(results.map(({ content }) => content.includes("did not approve"))).toEqual([false, false, true, false]);
  await expect(page.getByRole("img", { name: "Failed" })).toHaveCount(1);
});

test("conversations are searched, renamed, exported and deleted from the sidebar", async ({ page, open, model }) => {
  await open();
  model.push({ text: "First answer.", reasoning: "private thoughts" }, { text: "Second answer." });
  await say(page, "About tea");
  await answered(page, "First answer.");
  await page.getByRole("link", { name: "New chat" }).click();
  await say(page, "About coffee");
  await answered(page, "Second answer.");
  const listed = page.getByRole("region", { name: "Conversations" }).getByRole("link");
  await expect(listed).toHaveText(["About coffee", "About tea"]);

  await composer(page).fill("not sent yet");
  await page.getByRole("searchbox").fill("TEA");
  await expect(listed).toHaveText(["About tea", "About tea"]); // the title, and the message
  await page.getByRole("searchbox").fill("");

  // By keyboard alone.
  await listed.last().focus();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("menuitem", { name: "Rename" })).toBeFocused();
  await page.keyboard.press("ArrowUp");
  await expect(page.getByRole("menuitem", { name: "Delete" })).toBeFocused();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.keyboard.type("Green tea\n");
  await expect(listed).toHaveText(["Green tea", "About coffee"]);
  await expect(button(page, "Actions for Green tea")).toBeFocused();

  expect(await downloaded(page, () => choose(page, "Actions for Green tea", "Export as Markdown"))).toEqual([
    "Green tea.md",
    "# Green tea\n\n## You\n\nAbout tea\n\n## Assistant\n\nFirst answer.\n",
  ]);
  const [, json] = await downloaded(page, () => choose(page, "Actions for Green tea", "Export as JSON"));
  expect(JSON.parse(json).messages).toMatchObject([{ content: "About tea" }, { content: "First answer." }]);

  await listed.first().click();
  await answered(page, "First answer.");
  await choose(page, "Actions for Green tea", "Delete");
  await button(page.getByRole("dialog"), "Delete").click();
  await expect(page).toHaveURL(/\/workspace$/);
  await expect(listed).toHaveText(["About coffee"]);
  await listed.click();
  await expect(composer(page)).toHaveValue("not sent yet");
});
