import { expect } from "./harness";
import { answered, button, choose, composer, replies, say } from "./harness/chat";
import { gate } from "./harness/model";
import { said, secondWindow, slowNetwork, store, test } from "./harness/shared";

test("regenerating and editing make branches, which a reload and a second window keep", async ({ page, model }) => {
  model.push({ text: "Green." }, { text: "Eighty." }, { text: "Oolong." }, { text: "Arabica." });
  await say(page, "Which tea?");
  await answered(page, "Green.");
  await say(page, "How hot?");
  await answered(page, "Eighty.");
  const other = await secondWindow(page);

  await button(page, "Regenerate").first().dblclick();
  for (const each of [page, other]) await expect(said(each)).toHaveText(["Which tea?", "Oolong."]);
  await answered(page, "Oolong.");
  expect(model.requests.at(-1)?.messages.slice(1)).toMatchObject([{ content: "Which tea?" }]);

  await button(page, "Edit").click();
  await page.getByLabel("New wording").fill("Which coffee?");
  await page.reload();
  await expect(page.getByLabel("New wording")).toHaveValue("Which coffee?");
  const restore = await slowNetwork(page);
  await button(page, "Resend").dblclick();
  await answered(page, "Arabica.");
  await restore();
  for (const each of [page, other]) await expect(said(each)).toHaveText(["Which coffee?", "Arabica."]);
  expect(model.requests).toHaveLength(4);

  await page.reload();
  await button(page, "Previous version").click();
  for (const each of [page, other]) await expect(said(each)).toHaveText(["Which tea?", "Oolong."]);
  await expect(button(page, "Previous version").first()).toBeFocused();
  await expect(other.locator(".versions")).toHaveText(["1/2", "2/2"]);
  await button(replies(other), "Previous version").click();
  for (const each of [page, other])
    await expect(said(each)).toHaveText(["Which tea?", "Green.", "How hot?", "Eighty."]);
});

test("a stopped reply outlasts a Continue that fails, and stays as a version when one succeeds", async ({
  page,
  model,
}) => {
  model.push({ text: ["Half of", gate()[0]] }, { status: 401 }, { text: "The whole." });
  await say(page, "Go");
  await expect(said(page)).toHaveText(["Go", "Half of"]);
  await button(page, "Stop").dblclick();
  await button(page, "Continue").dblclick();
  await expect(page.getByText("The model gave no reply.")).toBeVisible();
  await page.reload();
  await expect(replies(page)).toContainText([/Half of.*This reply was not finished/s, "rejected the credentials"]);
  await button(page, "Try again").click();
  await answered(page, "The whole.");
  await expect(said(page)).toHaveText(["Go", "The whole."]);
  await button(page, "Previous version").click();
  await expect(said(page)).toHaveText(["Go", "Half of"]);
});

test("a cut, filtered, empty or failed reply says so for good, in either language", async ({ page, model }) => {
  const cases = [
    [{ text: "Half", ending: "length" }, "cut off", "已被截断"],
    [{ text: "Rude", ending: "content_filter" }, "content filter stopped", "内容过滤"],
    [{ text: "" }, "reply was empty", "回复为空"],
    [{ status: 401 }, "rejected the credentials", "拒绝了凭据"],
  ] as const;
  for (const [i, [reply, words]] of cases.entries()) {
    model.push(reply);
    await say(page, `Question ${i}`);
    await expect(page.getByText(words)).toBeVisible();
    await expect(button(page, "Try again")).toBeVisible();
  }
  await page.evaluate(() => localStorage.setItem("deerflow.locale", '"zh-CN"'));
  await page.reload();
  await expect(page.getByRole("article", { name: "助手" })).toContainText(cases.map(([, , words]) => words));
});

test("a run that fails, and a message that is refused, are explained in Chinese", async ({ page, model }) => {
  await page.evaluate(() => localStorage.setItem("deerflow.locale", '"zh-CN"'));
  await page.reload();
  await page.route(/runs\/stream/, (route) =>
    route.continue({ postData: { ...route.request().postDataJSON(), config: { recursion_limit: 1 } } }),
  );
  model.push({ calls: [["no_such_tool", {}]] });
  await page.getByRole("textbox", { name: "消息内容" }).fill("列出文件");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("步数已用完");

  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "大.txt", mimeType: "", buffer: Buffer.alloc(1_000_001) });
  await button(page, "发送").click();
  await expect(page.getByRole("alert")).toContainText("大.txt");
  await expect(page.getByRole("alert")).not.toContainText("limit");
});

test("the gauge follows the context, and compacting leaves a mark and every message", async ({ page, model }) => {
  await page.goto(await store(page, "full", ["Which tea?", "Green."]));
  model.push({ text: "Eighty." });
  await say(page, "How hot?");
  await answered(page, "Eighty.");
  const other = await secondWindow(page);
  await button(page, "Context: 2% full").click();
  await expect(page.getByRole("menu")).toContainText(/1,2\d\d of 100,000 tokens/);

  const [held, release] = gate();
  model.push({ text: [held, "They settled on green tea."] }, { text: "Two minutes." });
  await page.getByRole("menuitem", { name: "Compact now" }).click();
  await expect(page.getByText("Compacting the conversation")).toBeVisible();
  await composer(page).fill("How long?");
  await expect(button(page, "Send")).toBeDisabled();
  release();
  await other.getByText("Compacted here").click();
  await expect(other.getByText("They settled on green tea.")).toBeVisible();
  await choose(page, /^Context/, "Compact now");
  await expect(page.getByText("nothing new to compact")).toBeVisible();

  await button(page, "Send").click();
  await answered(page, "Two minutes.");
  const sent = JSON.stringify(model.requests.at(-1)?.messages);
  expect([sent.includes("They settled"), sent.includes("Eighty.")]).toEqual([true, false]);
  await page.reload();
  await expect(page.locator(".batch > *")).toContainText([
    "Which tea?",
    "Green.",
    "How hot?",
    "Eighty.",
    "Compacted here",
    "How long?",
  ]);
});
