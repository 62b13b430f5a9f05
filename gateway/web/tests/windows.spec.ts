import { expect } from "./harness";
import { answered, button, choose, composer, post, replies, say } from "./harness/chat";
import { gate } from "./harness/model";
import { said, secondWindow, slowNetwork, store, test } from "./harness/shared";

const present = (name: string): [string, object] => ["present_files", { filepaths: [name] }];

test("a subagent's call is approved from a browser whose switches are off, and its steps stay", async ({
  page,
  model,
}) => {
  await button(page, "Subagents").click();
  await button(page, "Plan").click();
  const task = { description: "Survey", prompt: "List the files.", subagent_type: "general-purpose" };
  model.push(
    { calls: [["task", task]] },
    { text: "Looking around.", calls: [["web_fetch", { url: "no address" }]] },
    { text: "It is empty." },
    { calls: [["write_todos", { todos: [{ content: "Survey", status: "completed" }] }]] },
    { text: "Nothing is there." },
  );
  await say(page, "Delegate it");
  await expect(button(page, "Allow")).toBeVisible();
  await page.evaluate(() => localStorage.clear());
  await page.reload();
  await expect(button(page, "Subagents")).toHaveAttribute("aria-pressed", "false");
  await button(page, "Allow").click();
  await expect(page.locator("form.question")).toContainText("write_todos");
  await button(page, "Allow").click();
  await answered(page, "Nothing is there.");

  await page.reload();
  await expect(replies(page).getByRole("img", { name: "Done" })).toHaveCount(2);
  await page.locator(".tool-call summary").first().click();
  await expect(page.locator(".tool-call pre").nth(1)).toHaveText("1. Looking around. → web_fetch\n2. It is empty.");
});

test("a double click, or a window that is behind, answers only the call that it showed", async ({ page, model }) => {
  model.push({ calls: [present("first"), present("second")] }, { text: "Done." });
  await say(page, "Look twice");
  await expect(page.locator("form.question")).toHaveCount(2);
  const behind = await secondWindow(page);
  await expect(behind.locator("form.question")).toHaveCount(2);
  const [caughtUp, catchUp] = gate();
  await behind.route(/messages\/page/, (route) => caughtUp.then(() => route.continue()));

  await button(page, "Allow").first().dblclick({ delay: 100 });
  await expect(page.locator("form.question")).toHaveText([/second/]);
  await button(behind, "Allow").first().click();
  await expect(behind.getByRole("alert")).toBeVisible();
  catchUp();
  await expect(behind.locator("form.question")).toHaveText([/second/]);
  await button(behind, "Deny").click();
  await answered(page, "Done.");
  const results = model.requests.at(-1)?.messages.filter(({ role }) => role === "tool") ?? [];
  expect(results.map(({ content }) => content.includes("Their answer: false"))).toEqual([false, true]);
});

test("a long number in a call is shown as the tool gets it: streamed, polled and asked about", async ({
  page,
  model,
}) => {
  const args = '{"id":9007199254740993,"filepaths":["first"]}';
  const [[first, releaseFirst], [second, releaseSecond]] = [gate(), gate()];
  model.push(
    { text: ["Looking.", first], calls: [["look_up", args]] },
    { text: [second], calls: [["present_files", args]] },
  );
  await say(page, "Look it up");
  await expect(page).toHaveURL(/chats/);
  // The window that joins last takes the stream, and the other polls.
  const other = await secondWindow(page);
  await expect(replies(other)).toHaveText("Looking.");
  releaseFirst();
  for (const each of [page, other]) {
    await expect(each.getByRole("img", { name: "Failed" })).toBeVisible();
    await each.locator(".tool-call summary").click();
    await expect(each.locator(".tool-call pre").first()).toContainText('"id": 9007199254740993');
  }
  releaseSecond();
  await expect(page.locator("form.question")).toContainText('"id": 9007199254740993');
});

test("without shared workers, a tab follows changes on its own stream while it is shown", async ({ page }) => {
  await page.addInitScript(() => Reflect.deleteProperty(window, "SharedWorker"));
  const show = (shown: boolean): Promise<void> =>
    page.evaluate((shown) => {
      Object.defineProperty(document, "hidden", { value: !shown, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, shown);
  const listed = page.getByRole("region", { name: "Conversations" }).getByRole("link");
  const [stream] = await Promise.all([page.waitForResponse(/api\/changes$/), page.reload()]);
  await store(page, "first", ["Hello", "Hello."]);
  await expect(listed).toHaveText(["first"]);

  await Promise.all([page.waitForEvent("requestfailed", (request) => request === stream.request()), show(false)]);
  await store(page, "missed", ["Hello", "Hello."]);
  await show(true);
  await expect(listed).toHaveText(["missed", "first"]);
  await store(page, "last", ["Hello", "Hello."]);
  await expect(listed).toHaveText(["last", "missed", "first"]);
});

test("the sidebar and an open conversation follow what happens elsewhere", async ({ page, model }) => {
  const listed = page.getByRole("region", { name: "Conversations" }).getByRole("link");
  for (const id of ["last", "middle"]) await store(page, id, ["Hello", "Hello."]);
  await page.goto(await store(page, "open", ["Hello", "Hello."]));
  await expect(listed).toHaveText(["open", "middle", "last"]);

  // No window starts this run, as with one of a plugin's.
  const [held, release] = gate();
  model.push({ text: ["From ", held, "afar."] });
  await post(page, "/api/threads/open/runs", {
    input: { messages: ["Report"] },
    stream_mode: ["messages-tuple", "updates"],
  });
  await expect(said(page)).toHaveText(["Hello", "Hello.", "Report", "From"]);
  await expect(page.getByRole("img", { name: "Working" })).toBeVisible();
  release();
  await answered(page, "From afar.");
  await expect(page.getByRole("img", { name: "Working" })).toHaveCount(0);

  await choose(page, "Actions for middle", "Delete");
  await button(page.getByRole("dialog"), "Delete").dblclick();
  await expect(listed).toHaveText(["open", "last"]);
  await expect(listed.last()).toBeFocused();

  const other = await secondWindow(page);
  await choose(other, "Actions for open", "Delete");
  await button(other.getByRole("dialog"), "Delete").click();
  await expect(composer(other)).toBeFocused();
  await expect(page.getByRole("heading", { name: "There is no such page" })).toBeVisible();
  await expect(listed).toHaveText(["last"]);
});

test("seven tabs follow their runs, and leave connections for everything else", async ({ page, model }) => {
  test.slow();
  const [[first, releaseFirst], [second, releaseSecond]] = [gate(), gate()];
  model.push({ text: ["One, ", first, "two, ", second, "three."] });
  await say(page, "Count");
  await expect(page).toHaveURL(/chats/);
  const tabs = [page];
  while (tabs.length < 7) {
    const tab = await secondWindow(page);
    await expect(replies(tab)).toHaveText("One,");
    tabs.push(tab);
  }
  releaseFirst();
  for (const tab of tabs) await expect(replies(tab)).toHaveText("One, two,");
  await page.getByRole("searchbox").fill("count");
  await expect(page.locator(".excerpt")).toHaveText("Count");
  releaseSecond();
  for (const tab of tabs) await answered(tab, "One, two, three.");
});

test("search finds what was said, leads to it, and forgets what is deleted", async ({ page }) => {
  const turns = Array.from({ length: 400 }, (_, n) => `Message ${n}`);
  turns[31] = `${"Nothing here.\n\n".repeat(60)}上个月我们在杭州喝了西湖龙井，味道很好。`;
  await store(page, "travel", turns);
  await store(page, "other", ["What is Sencha (green)?", "A tea."]);
  await slowNetwork(page, 100);

  await page.getByRole("searchbox").fill("(GREEN sencha");
  await expect(page.locator(".excerpt mark")).toHaveText(["Sencha", "(green"]);
  await page.getByRole("searchbox").fill("龙井");
  await page.getByRole("link", { name: "西湖龙井，味道很好" }).click();
  await expect(replies(page).getByText("西湖龙井")).toBeInViewport();
  await expect(replies(page).filter({ hasText: "西湖龙井" })).toBeFocused();

  const other = await secondWindow(page);
  await choose(other, "Actions for travel", "Delete");
  await button(other.getByRole("dialog"), "Delete").click();
  await expect(page.getByText("Nothing matches.")).toBeVisible();
});

test("the newest messages load first, and older ones arrive without moving the page", async ({ page }) => {
  const address = await store(
    page,
    "paged",
    Array.from({ length: 120 }, (_, n) => `Message ${n}`),
  );
  const asked: string[] = [];
  page.on("request", (request) => asked.push(request.url()));
  const [held, release] = gate();
  await page.route(/before_seq/, (route) => route.abort(), { times: 1 });
  await page.goto(address);
  await expect(said(page)).toHaveCount(50);
  await expect(said(page).last()).toBeInViewport();
  expect(asked.filter((url) => /threads\/paged(\/state)?$/.test(url))).toEqual([]);

  const toTop = (): Promise<void> => page.locator(".scroller").evaluate((box) => box.scrollTo(0, 0));
  await toTop();
  await expect(button(page, "Try again")).toBeVisible();
  await page.route(/before_seq/, (route) => held.then(() => route.continue()));
  await button(page, "Try again").click();
  const top = async (): Promise<number> => (await page.getByText("Message 70").boundingBox())?.y ?? Number.NaN;
  const before = await top();
  release();
  await expect(page.getByText("Message 69")).toBeAttached();
  expect(Math.abs((await top()) - before)).toBeLessThan(2);
  await toTop();
  await expect(said(page)).toHaveText(Array.from({ length: 120 }, (_, n) => `Message ${n}`));
});
