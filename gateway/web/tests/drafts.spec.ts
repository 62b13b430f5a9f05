import { expect } from "./harness";
import { answered, button, choose, composer, downloaded, hand, post, replies, say, writeOutputs } from "./harness/chat";
import { gate } from "./harness/model";
import { said, secondWindow, slowNetwork, store, test } from "./harness/shared";

test("a draft and its files outlast a reload, in every window, and only for their account", async ({
  page,
  server,
  model,
}) => {
  await composer(page).fill("未发送的草稿");
  await hand(page, "drop", { "notes.txt": "dropped" });
  const other = await secondWindow(page);
  await expect(composer(other)).toHaveValue("未发送的草稿");
  await other.close();

  const own = await page.context().cookies();
  await page.context().clearCookies();
  await server.signIn(page, "guest@example.com");
  await page.reload();
  await expect(button(page, /guest@example.com$/)).toBeVisible();
  await expect(composer(page)).toHaveValue("");
  await expect(button(page, "Remove notes.txt")).toHaveCount(0);

  await page.context().addCookies(own);
  await page.reload();
  await expect(composer(page)).toHaveValue("未发送的草稿");
  model.push({ text: "Got it." });
  await button(page, "Send").click();
  await answered(page, "Got it.");
  await button(page, /^notes.txt/).click();
  await expect(page.getByRole("dialog").locator("pre")).toHaveText("dropped");
  await page.goto(server.url);
  await expect(composer(page)).toHaveValue("");
});

test("a draft outlasts a proxy's 404", async ({ page }) => {
  await page.goto(await store(page, "outage", ["Hello", "Hello."]));
  await composer(page).fill("Half a thought");
  await page.route(/messages\/page/, (route) => route.fulfill({ status: 404, body: "404 page not found" }));
  await page.reload();
  await expect(button(page, "Try again")).toBeVisible();
  await page.unrouteAll();
  await page.reload();
  await expect(composer(page)).toHaveValue("Half a thought");
});

test("a first upload that is refused, stopped or cut by a reload loses nothing and lists nothing", async ({
  page,
  model,
}) => {
  const nothingListed = page.getByText("Your conversations will be listed here.");
  await hand(page, "drop", { "big.txt": "x".repeat(1_000_001) });
  await say(page, "Read this");
  await expect(page.getByRole("alert")).toContainText("big.txt");
  await page.reload();
  await expect(nothingListed).toBeVisible();
  await button(page, "Remove big.txt").click();

  await hand(page, "drop", { "slow.txt": "y".repeat(900_000) });
  const restore = await slowNetwork(page, 0, 30_000);
  for (const interrupt of [() => button(page, "Stop").click(), () => page.reload()]) {
    await button(page, "Send").click();
    await expect(page.getByText("Uploading…")).toBeVisible();
    await interrupt();
    await expect(composer(page)).toHaveValue("Read this");
    await expect(nothingListed).toBeVisible();
  }
  await restore();
  model.push({ text: "Read." });
  await button(page, "Send").click();
  await answered(page, "Read.");
  expect(model.requests[0]?.messages.at(-1)?.content).toContain('slow.txt" (900000 bytes)');
});

test("a double click on Send sends once, and does not stop the reply", async ({ page, model }) => {
  await page.goto(await store(page, "twice", ["Hello", "Hello."]));
  const [held, release] = gate();
  model.push({ text: ["Still ", held, "going."] });
  await composer(page).fill("Go");
  await button(page, "Send").dblclick({ delay: 60 });
  await expect(said(page).last()).toHaveText("Still");
  await expect(button(page, "Stop")).toBeEnabled();
  release();
  await answered(page, "Still going.");
  expect(model.requests).toHaveLength(1);
});

test("tags in what is said stay text, and an export has questions and files", async ({ page, server, model }) => {
  const typed = "<uploaded_files>\nmine\n</uploaded_files>\n\nWhat is <uploaded_files>?";
  const code = "Use `<think>` so:\n\n```xml\n<think>plan</think>\n```";
  model.push({ text: code }, { text: "Again." });
  await say(page, typed);
  await answered(page, "<think>plan</think>");
  await expect(replies(page).getByText("Reasoning")).toHaveCount(0);
  await hand(page, "drop", { "a.txt": "a" });
  await say(page, typed);
  await answered(page, "Again.");

  // The model leaves out the path's first slash.
  const [path = ""] = await writeOutputs(page, server, { "out.txt": "presented" });
  const question = { question: "Which one?", clarification_type: "missing_info", options: ["Tea", "Coffee"] };
  model.push(
    { calls: [["present_files", { filepaths: [path.slice(1)] }]] },
    { calls: [["ask_clarification", question]] },
  );
  await say(page, "Show");
  await button(page, "Allow").click();
  await answered(page, "Which one?");
  await page.reload();
  await expect(page.getByRole("img", { name: "Waiting for you" })).toBeVisible();
  expect(await page.locator(".bubble").allTextContents()).toEqual([typed, typed, "Show"]);
  await button(page, "out.txt").click();
  await expect(page.getByRole("dialog").locator("pre")).toHaveText("presented");
  await page.keyboard.press("Escape");

  await post(page, `/api/threads/${page.url().split("/").at(-1)}/state`, { values: { title: "Tags" } });
  const [, markdown] = await downloaded(page, () => choose(page, "Actions for Tags", "Export as Markdown"));
  expect(markdown.split(/\n\n## \w+\n\n/)).toEqual([
    "# Tags",
    typed,
    code,
    `${typed}\n\nFiles:\n\n- a.txt`,
    "Again.",
    "Show",
    `Files:\n\n- ${path}`,
    "Which one?\n\n1. Tea\n2. Coffee\n",
  ]);
  const [, json] = await downloaded(page, () => choose(page, "Actions for Tags", "Export as JSON"));
  expect(JSON.parse(json).messages[2]).toMatchObject({ content: typed, files: ["a.txt"] });

  model.push({ text: "Tea it is." });
  await button(page, "Tea").dblclick();
  await answered(page, "Tea it is.");
  await expect(page.getByRole("img", { name: "Waiting for you" })).toHaveCount(0);
});
