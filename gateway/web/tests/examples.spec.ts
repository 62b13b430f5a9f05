import type { Page, Route } from "@playwright/test";
import { bundle, expect, password, type Server } from "./harness";
import { answered, button, choose, post, replies, say, test } from "./harness/chat";
import type { LocalModel } from "./harness/model";
import { converse, type Mode, modes, record, shown, sidebarLink } from "./harness/plugins";
import { proxy } from "./harness/sites";

const examples = (mode: Mode): unknown[] =>
  ["notes", "bookmarks"].map((name) => record(bundle(`examples/${name}`), mode));

const saved = "# Green tea\n\nYou have no notes.\n\n| `a` |\n|---|\n| <i>b</i> |\n\n```sh\n**c**\n```";

/** From the first login to a bookmark's whole life, at the address `site`. */
async function mainFlow(page: Page, server: Server, model: LocalModel, mode: Mode, site = server.url): Promise<void> {
  const strays: string[] = [];
  const names = [site, site.replace("127.0.0.1", "localhost")]; // Frames may come from the server's other name.
  page.on(
    "request",
    (request) => names.some((name) => request.url().startsWith(`${name}/`)) || strays.push(request.url()),
  );
  page.on("pageerror", (error) => strays.push(error.message));

  await expect.poll(server.log).toContain("/setup#token=");
  await page.goto(site + /\/setup#token=\S+/.exec(server.log())?.[0]);
  await page.getByLabel("Email").fill("admin@example.com");
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");

  model.push({ calls: [["ext_acme_notes_count_notes_d8aad91f72da", {}]] }, { text: saved });
  await say(page, "How many notes?");
  await answered(page, "You have no notes.");
  await replies(page).first().locator("summary").click();
  await expect(replies(page).first().locator("pre")).toHaveText(["{}", '{"count":0}']);
  await expect(page).toHaveURL(/chats/);
  const conversation = page.url();

  await choose(page, /^Actions for/, "Bookmark the last answer");
  await expect(page.getByText("Added to your bookmarks.")).toBeVisible();
  await choose(page, "Notes", "Keep the last answer as a note");
  await expect(page.getByText("Added to your notes.")).toBeVisible();

  const view = shown(page, mode);
  await sidebarLink(page, "My bookmarks").click();
  await expect(page).toHaveURL(`${site}/workspace/extensions/community.bookmarks/library`);
  await expect(view.getByRole("listitem")).toHaveCSS("border-top-style", "solid"); // its stylesheet came too
  await view.getByRole("searchbox").fill("coffee");
  await expect(view.getByText("No bookmark matches.")).toBeVisible();
  await expect(view.locator("img")).not.toHaveJSProperty("naturalWidth", 0);
  await view.getByRole("searchbox").fill("GREEN");
  await expect(view.getByRole("heading")).toHaveText("Green tea");
  await expect(view.locator("strong, th code, td, pre")).toHaveText(["Green tea", "a", "<i>b</i>", "**c**"]);

  await button(view, "Rename").press("Enter");
  await view.getByLabel("Label").fill("Tea count");
  await page.keyboard.press("Enter");
  await expect(view.getByRole("heading")).toHaveText("Tea count");
  await page.reload();
  await expect(view.getByRole("heading")).toHaveText("Tea count");

  await button(view, "Open conversation").press("Enter");
  await expect(page).toHaveURL(conversation);
  await answered(page, "You have no notes.");
  await page.goBack();
  await button(view, "Delete").press("Enter");
  await button(view, "Delete for good").press("Enter");
  await expect(view.getByText("Nothing here yet.")).toBeVisible();

  await sidebarLink(page, "My notes").click();
  await view.getByLabel("Write a note").fill("Order more");
  await page.keyboard.press("Enter");
  await expect(view.getByRole("listitem")).toHaveText([/^Order more/, /^# Green tea/]);
  expect(strays).toEqual([]);
}

for (const mode of modes) {
  const tag = mode === "isolated" ? "@main" : [];
  test(`from the first login to a bookmark's whole life: ${mode}`, { tag }, async ({ page, serve, model }) => {
    await mainFlow(page, await serve({ config: { models: [model.config], plugins: examples(mode) } }), model, mode);
  });
}

test("the same works behind a proxy, under a path prefix", async ({ page, serve, listen, model }) => {
  const url = `${await listen(proxy("/tools/deerflow", () => server.url))}/tools/deerflow`;
  const config = { server: { url }, models: [model.config], plugins: examples("isolated") };
  const server: Server = await serve({ config });
  await mainFlow(page, server, model, "isolated", url);
});

test("the examples lose nothing in silence, and say what went wrong", async ({ page, open }) => {
  const notes = { use: bundle("examples/notes"), config: { enabled: true, max_notes: 2 } };
  const server = await open({ config: { plugins: [notes, record(bundle("examples/bookmarks"))] } });
  for (let i = 0; i < 11; i++) {
    const bookmark = { thread_id: "t", message_id: `${i}`, label: `Old ${i}`, text: "Brew it for **three** minutes." };
    await post(page, "/api/plugins/community.bookmarks/actions/save", bookmark);
  }
  const long = `${"Green tea. ".repeat(1200)}The end.`;
  await converse(page, "long", [{ type: "ai", id: "a", content: long }]);
  await page.goto(`${server.url}/workspace/chats/long`);
  await page.route("**/actions/save", (route) => route.abort(), { times: 1 });
  await choose(page, "Bookmarks", "Bookmark the last answer");
  await expect(page.getByText("could not be bookmarked. Try again.")).toBeVisible();
  await choose(page, "Bookmarks", "Bookmark the last answer");
  await expect(page.getByText("only its first 12,000 characters")).toBeVisible();
  await choose(page, "Notes", "Keep the last answer as a note");
  await expect(page.getByText("Added to your notes.")).toBeVisible();

  const view = shown(page, "isolated");
  await sidebarLink(page, "My bookmarks").click();
  await expect(view.getByRole("status")).toHaveText("The newest 10 of 12");
  await button(view, "Show older").click();
  await expect(view.getByRole("heading").last()).toHaveText("Old 0");
  await expect(button(view, "Show older")).toBeHidden();

  await sidebarLink(page, "My notes").click();
  await expect(view.getByRole("listitem")).toContainText("The end.");
  const input = view.getByLabel("Write a note");
  const typeDuringSave = async (route: Route): Promise<void> => {
    await input.pressSequentially("Milk");
    await route.continue();
  };
  await page.route("**/actions/add", typeDuringSave, { times: 1 });
  await input.fill("Order more");
  await input.press("Enter");
  await expect(view.getByRole("listitem")).toHaveCount(2);
  await input.press("Enter");
  await expect(view.locator("p.failed")).toHaveText("You have no room for more notes. Delete one first.");
  await expect(input).toHaveValue("Milk");
  await button(view, "Delete").last().click();
  await button(view, "Delete for good").click();
  await expect(view.getByRole("listitem")).toHaveText([/^Order more/]);
});
