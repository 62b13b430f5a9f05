import { bundle, expect, password } from "./harness";
import { answered, button, choose, composer, replies, say, test } from "./harness/chat";
import { enter } from "./harness/team";

test("the printed link leads from the first administrator to a plugin's tool call", async ({ page, serve }) => {
  const script = {
    replies: [{ tool_calls: [{ name: "acme.notes/count_notes", args: {} }] }, { text: "It said {{result}}" }],
  };
  const server = await serve({
    config: { models: [{ name: "demo", use: "scripted", script: "script.yaml" }] },
    files: { "script.yaml": JSON.stringify(script) },
    args: [bundle("examples/notes")],
  });
  const hosts = new Set<string>();
  page.on("request", (request) => hosts.add(new URL(request.url()).origin));

  await page.goto(server.url);
  await expect(page.getByText("no administrator yet")).toBeVisible();
  const link = /http\S+\/setup#token=\w+/.exec(server.log())?.[0] ?? "";
  await page.goto(link.slice(0, -1));
  await expect(page.getByRole("alert")).toContainText("was not copied whole");
  await page.goto(link);
  await expect(page.getByRole("heading", { name: "Make the first administrator" })).toBeVisible();
  await enter(page, "admin@example.com", "short");
  await expect(page.getByRole("alert")).toContainText("8 to");
  await enter(page, "admin@example.com");
  await expect(page).toHaveURL(`${server.url}/workspace`);

  await say(page, "How many notes?");
  await answered(page, 'It said {"count":0}');
  await expect(page).toHaveURL(/\/workspace\/chats\/\w+$/);
  const call = replies(page).first();
  await expect(call.locator("summary")).toHaveText(/Notes · count_notes(< )?[\d.]+ (ms|sec)/);
  await call.locator("summary").click();
  await expect(call.locator("pre")).toHaveText(["{}", '{"count":0}']);
  await page.goto(link);
  await expect(page.getByRole("alert")).toContainText("already has an administrator");
  hosts.delete(server.url.replace("127.0.0.1", "localhost")); // which is the same server, and serves frames
  expect([...hosts]).toEqual([server.url]);
});

test("another account sees nothing of the last one's, in any tab", async ({ page, context, open, model }) => {
  const server = await open();
  model.push({ text: "Noted." });
  await say(page, "A private matter");
  await answered(page, "Noted.");
  await composer(page).fill("half a thought");
  const address = page.url();
  const tab = await context.newPage();
  await tab.goto(address);
  await answered(tab, "Noted.");

  server.run(["user", "add", "other@example.com", "--password-stdin"], password);
  await choose(page, /^Account and settings/, "Switch account");
  await enter(page, "other@example.com", "not the password");
  await expect(page.getByRole("alert")).toHaveText("Incorrect email or password.");
  await button(page, "Cancel").click();
  await expect(button(page, /admin@example.com$/)).toBeVisible();
  const Cookie = (await context.cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
  const oldSession = async (): Promise<number> =>
    (await fetch(`${server.url}/api/models`, { headers: { Cookie } })).status;
  expect(await oldSession()).toBe(200);
  await choose(page, /^Account and settings/, "Switch account");
  await enter(page, "other@example.com");
  for (const each of [page, tab]) {
    await expect(button(each, /other@example.com$/)).toBeVisible();
    await expect(each.getByText("Your conversations will be listed here.")).toBeVisible();
    await expect(each.getByText("A private matter")).toHaveCount(0);
  }
  await expect(tab.getByText("There is no such page")).toBeVisible();
  expect(await oldSession()).toBe(401);

  await choose(page, /^Account and settings/, "Sign out");
  await expect(tab.getByLabel("Email")).toBeVisible();
  await expect(button(page, "Sign in")).toBeVisible();
  await page.goto(address);
  await enter(page, "admin@example.com");
  await answered(page, "Noted.");
});

test("with no model the chat says what to set, and API tokens still work", async ({ page, open, request }) => {
  const server = await open({ config: { models: [] } });
  await expect(page.getByRole("main")).toContainText(/OPENAI_MODEL.*OPENAI_API_KEY.*ANTHROPIC_MODEL.*config\.yaml/s);

  await choose(page, /^Account and settings/, "API tokens");
  await button(page, "New token").click();
  await page.keyboard.type("nightly report\n");
  const token = await page.getByRole("textbox", { name: "Copy your token" }).inputValue();
  const status = async (): Promise<number> =>
    (await request.get(`${server.url}/api/models`, { headers: { Authorization: `Bearer ${token}` } })).status();
  expect(await status()).toBe(200);

  await page.keyboard.press("Escape");
  await expect(page.getByRole("region", { name: "API tokens" })).toContainText(/Valid until \w+ \d+, \d{4}/);
  await button(page.getByRole("listitem").filter({ hasText: "nightly report" }), "Revoke").click();
  await button(page.getByRole("dialog"), "Revoke").click();
  await expect(page.getByText("No tokens yet")).toBeVisible();
  expect(await status()).toBe(401);
});
