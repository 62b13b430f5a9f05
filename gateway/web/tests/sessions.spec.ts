import type { Page } from "@playwright/test";
import { expect, password } from "./harness";
import { button, choose, post } from "./harness/chat";
import { proxy } from "./harness/sites";
import { enter, slow, test } from "./harness/team";

test("a window that missed a switch of account changes nothing of the new one's", async ({ join, team }) => {
  const next = await join("next@example.com");
  await post(next, "/api/memory/facts", { content: "The next account's fact" });
  const page = await join("last@example.com");
  await post(page, "/api/memory/facts", { content: "The last account's fact" });
  await page.goto(`${team.url}/workspace/capabilities?tab=memory`);
  await choose(page, "More", "Forget everything");

  let refusal: number | undefined;
  await page.route(/api\/memory$/, async (route) => {
    if (route.request().method() !== "DELETE") return route.fallback();
    // The cookie changes just as the request leaves, so nothing can have told the page.
    await page.context().addCookies(await next.context().cookies());
    const { cookie: _, ...headers } = await route.request().allHeaders();
    const response = await page.request.delete(route.request().url(), { headers });
    refusal = response.status();
    await route.fulfill({ response });
  });
  await page.getByRole("dialog").locator("[type=submit]").click();
  await expect(button(page, /next@example.com$/)).toBeVisible();
  await expect(page.getByText("The next account's fact")).toBeVisible();
  expect(refusal).toBe(409);
});

test("servers on one host, by port or by path, keep their own sessions and settings", async ({
  page,
  context,
  team,
  serve,
  listen,
}) => {
  const second = await serve();
  const origin = await listen((asked, answer) =>
    (asked.url?.startsWith("/third") ? proxy("/third", () => third.url) : proxy("", () => team.url))(asked, answer),
  );
  const third = await serve({ config: { server: { url: `${origin}/third` } } });
  const sites = [origin, `${origin}/third`, second.url];
  const tabs: Page[] = [];
  for (const [index, server] of [team, third, second].entries()) {
    server.run(["user", "add", `site${index}@example.com`, "--password-stdin"], password);
    const tab = index ? await context.newPage() : page;
    await tab.goto(`${sites[index]}/workspace/account`);
    await enter(tab, `site${index}@example.com`);
    await expect(tab.getByText("This browser")).toBeVisible();
    tabs.push(tab);
  }
  await choose(page, /^Account and settings/, "中文");
  await choose(page, /^账号与设置/, "退出登录");
  await expect(button(page, "登录")).toBeVisible();
  for (const tab of tabs.slice(1)) {
    await tab.reload();
    await expect(tab.getByText("This browser")).toBeVisible();
    await post(tab, "/api/v1/auth/tokens", { name: "live" });
    await expect(tab.getByRole("heading", { name: "live" })).toBeVisible();
  }
});

test("a new password ends the other sessions, and a session can be ended alone", async ({ join }) => {
  const [first, second, page] = [
    await join("keys@example.com"),
    await join("keys@example.com"),
    await join("keys@example.com"),
  ];
  const rows = page.getByRole("region", { name: "Sessions" }).getByRole("listitem");
  await expect(rows).toHaveCount(3);
  await button(rows.nth(1), "End").dblclick();
  await expect(second.getByText("Your session has ended.")).toBeVisible();
  await expect(rows).toHaveCount(2);
  await expect(button(rows.nth(1), "End")).toBeFocused();

  await button(page, "Change password").click();
  const dialog = page.getByRole("dialog");
  async function fillIn(...values: string[]): Promise<void> {
    for (const [index, value] of values.entries()) await dialog.locator("[type=password]").nth(index).fill(value);
  }
  await fillIn(password, "a new password", "a new passwort");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toHaveText("The two passwords differ.");
  await fillIn("not the password", "a new password", "a new password");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toHaveText("The current password is incorrect.");

  const change = await slow(page, "POST", /change-password$/);
  await fillIn(password);
  await button(dialog, "Change password").dblclick();
  await page.keyboard.press("Enter");
  await expect(first.getByText("Your session has ended.")).toBeVisible();
  change.release();
  await expect(page.getByText("Your password has been changed.")).toBeVisible();
  await expect(rows).toHaveCount(1);
  expect(change.count).toBe(1);
  await enter(first, "keys@example.com", "a new password");
  await expect(rows).toHaveCount(2);
});

test("a token can be limited to one action", async ({ join, team, request }) => {
  const page = await join("limits@example.com");
  await button(page, "New token").click();
  await page.getByLabel("Name").fill("inbox");
  await page.getByLabel("It may").selectOption("limited");
  await button(page, "Create").click();
  await expect(page.getByRole("alert")).toHaveText("Choose at least one action.");
  await page.getByRole("checkbox", { name: "add", exact: true }).check();
  await button(page, "Create").dblclick();
  const headers = {
    Authorization: `Bearer ${await page.getByRole("textbox", { name: "Copy your token" }).inputValue()}`,
  };
  await expect(page.getByText("Limited to acme.notes/add")).toHaveCount(1);
  const status = async (path: string, data: object): Promise<number> =>
    (await request.post(team.url + path, { headers, data })).status();
  expect(await status("/api/plugins/acme.notes/actions/add", { text: "milk" })).toBe(200);
  expect(await status("/api/plugins/acme.notes/actions/list", {})).toBe(403);
  expect(await status("/api/threads", {})).toBe(403);
});

test("a list keeps what it shows when a reload fails, and ignores a late answer", async ({ join }) => {
  const page = await join("late@example.com");
  const names = page.getByRole("region", { name: "API tokens" }).getByRole("heading", { level: 3 });
  const make = (name: string): Promise<void> => post(page, "/api/v1/auth/tokens", { name });
  await make("one");
  await expect(names).toHaveText(["one"]);

  let mode: "hold" | "pass" | "fail" = "hold";
  const late: (() => Promise<void>)[] = [];
  await page.route(/auth\/tokens$/, async (route) => {
    if (mode !== "hold") return mode === "fail" ? route.fulfill({ status: 502 }) : route.fallback();
    const response = await route.fetch();
    late.push(() => route.fulfill({ response }));
  });
  await make("two");
  await expect.poll(() => late.length).toBeGreaterThan(0);
  mode = "pass";
  await make("three");
  await expect(names).toHaveText(["one", "two", "three"]);
  for (const answer of late) await answer();

  mode = "fail";
  await Promise.all([page.waitForResponse((response) => response.status() === 502), make("four")]);
  await button(page, "New token").click(); // by which time both answers have been taken
  expect(await page.locator("section:last-of-type h3").allTextContents()).toEqual(["one", "two", "three"]);
});

test("refusals are in the page's language, with sizes as people write them", async ({ join }) => {
  const page = await join("words@example.com");
  const answers: [status: number, body: object | string, shown: string][] = [
    [
      413,
      { detail: "over 52428800 bytes", code: "file_too_large", values: { name: "a.pdf", bytes: 50 << 20 } },
      "“a.pdf”太大，单个文件不能超过 50 MB。",
    ],
    [422, { detail: "Invalid request body" }, "服务器未接受该内容，请检查后重试。"],
    [409, { detail: "From a newer server", code: "constructor" }, "内容已发生变化。请查看后重试。"],
    [504, "<h1>Gateway Time-out</h1>", "服务器响应超时，请重试。"],
    [599, "null", "服务器出错了，请重试。"],
  ];
  const unsent = [...answers];
  await page.route(/auth\/tokens$/, (route) => {
    const [status, body] = (route.request().method() === "POST" && unsent.shift()) || [];
    return status
      ? route.fulfill({ status, body: typeof body === "string" ? body : JSON.stringify(body) })
      : route.fallback();
  });
  await choose(page, /^Account and settings/, "中文");
  await button(page, "新建令牌").click();
  await page.getByLabel("名称").fill("名");
  for (const [, , shown] of answers) {
    await page.getByLabel("名称").press("Enter");
    await expect(page.getByRole("alert")).toHaveText(shown);
  }
});
