import type { Locator, Page } from "@playwright/test";
import { bundle, expect } from "./harness";
import { answered, button, go, post, say, test } from "./harness/chat";
import { shown, sidebarLink } from "./harness/plugins";
import { looks, viewer } from "./harness/screens";

const namespace = "example.scheduled-prompts";
const address = `/workspace/extensions/${namespace}/tasks`;
const taskIn = (page: Page, name: string): Locator => shown(page, "isolated").getByRole("article", { name });

test.use({ timezoneId: "Asia/Tokyo" });

test("two users each schedule their own prompts @python", async ({ page: ann, open, model, browser }) => {
  const record = { use: bundle("examples/scheduled-prompts"), required: true, config: { enabled: true } };
  const server = await open({ config: { plugins: [{ ...record, grant: { jobs: true, threads: "run" } }] } });
  const [{ tools }] = await (await ann.request.get(`${server.url}/api/plugins`)).json();
  const tool = (name: string): string => Object.keys(tools).find((key) => tools[key] === name) as string;
  const view = shown(ann, "isolated");
  const news = taskIn(ann, "Tea news");

  await sidebarLink(ann, "Scheduled prompts").click();
  await expect(view.getByText("No tasks yet.")).toBeVisible();
  await button(view, "New task").click();
  await view.getByLabel("Title").fill("Tea news");
  await view.getByLabel("Prompt").fill("Sum up the <b>news</b> about tea.");
  await view.getByLabel("Repeat").selectOption("once");
  await view.getByLabel("Date and time").fill("2020-01-01T09:00");
  await button(view, "Save").click();
  await expect(view.getByRole("alert")).toContainText("That time has passed.");
  await view.getByLabel("Repeat").selectOption("cron");
  await view.getByRole("textbox", { name: "Cron line" }).fill("at noon");
  await button(view, "Save").click();
  await expect(view.getByRole("alert")).toContainText("a cron line has five fields");
  await view.getByLabel("Repeat").selectOption("weekly");
  await view.getByRole("combobox", { name: "Day" }).selectOption("Friday");
  await view.getByLabel("Time").fill("07:30");
  await button(view, "Save").click();
  await expect(news).toContainText(/Active.*Every week · Friday · 7:30\sAM · Next: .*7:30\sAM.*<b>news<\/b>/);

  await button(news, "Pause").click();
  await expect(button(news, "Resume")).toBeFocused();
  await button(news, "Edit").click();
  await view.getByLabel("Prompt").fill("Sum up this week's news about tea, with links.");
  await button(view, "Save").click();
  await expect(news).toContainText(/Paused.*Friday.*with links/);
  await button(news, "Resume").click();
  model.push({ text: "Tea is dearer." });
  await button(news, "Run now").click();
  await expect(news.getByRole("listitem")).toContainText("Finished");
  await news.getByRole("link").click();
  await answered(ann, "Tea is dearer.");
  await expect(ann.getByText("Sum up this week's news about tea, with links.").first()).toBeVisible();
  const conversation = ann.url().split("/").at(-1);

  // The agent needs no zone, since the page has given the browser's.
  const standUp = { title: "Stand-up", prompt: "Draft my stand-up notes.", cron: "0 9 * * MON-FRI" };
  model.push({ calls: [[tool("create_task"), standUp]] }, { text: "It is set." });
  await say(ann, "Every weekday at 9, draft my stand-up notes.");
  await answered(ann, "It is set.");
  expect(model.requests.at(-1)?.messages.at(-1)?.content).toContain("T09:00:00+09:00");

  // The form counts in minutes, so the task that runs by itself is made directly.
  model.push({ text: "The kettle is on." });
  await expect(async () => {
    const soon = { title: "Kettle", prompt: "Put the kettle on.", at: new Date(Date.now() + 2000).toISOString() };
    await post(ann, `/api/plugins/${namespace}/actions/create_task`, soon);
  }).toPass();
  await go(ann, address);
  await expect(taskIn(ann, "Stand-up")).toContainText(/Every weekday · 9:00\sAM/);
  await expect(taskIn(ann, "Kettle")).toContainText(/Done.*Finished/);

  const bob = await browser.newPage();
  await server.signIn(bob, "bob@example.com");
  await bob.goto(server.url);
  model.push({ calls: [[tool("delete_task"), { id: "1" }]] }, { text: "You have none." });
  await say(bob, "Delete task 1.");
  await answered(bob, "You have none.");
  expect(model.requests.at(-1)?.messages.at(-1)?.content).toContain("There is no task 1.");
  await go(bob, address);
  await expect(shown(bob, "isolated").getByText("No tasks yet.")).toBeVisible();
  expect((await bob.request.get(`${server.url}/api/threads/${conversation}`)).status()).toBe(404);
  await bob.close();

  for (const each of looks) {
    const { look } = await viewer(ann, each);
    await look("scheduled-prompts", news);
    await button(news, each.locale === "zh-CN" ? "编辑" : "Edit").click();
    await look("scheduled-prompts-form", view.locator("form"));
  }
  await button(news, /^(Delete|删除)$/).click();
  await button(news, /^(Delete for good|确认删除)$/).click();
  await expect(view.getByRole("article")).toHaveCount(2);
});
