import type { Locator, Page } from "@playwright/test";
import { expect, password } from "./harness";
import { button, choose, post } from "./harness/chat";
import { looks, viewer } from "./harness/screens";
import { slow, test } from "./harness/team";

const row = (page: Page, email: string): Locator =>
  page.getByRole("list", { name: "People" }).getByRole("listitem").filter({ hasText: email });

/** Chooses from a person's menu, and confirms with a double click. */
async function manage(page: Page, email: string, item: string): Promise<void> {
  await choose(page, `Manage ${email}`, item);
  await page.getByRole("dialog").locator("[type=submit]").dblclick();
}

async function takeLink(page: Page): Promise<string> {
  const link = await page.getByRole("textbox", { name: "Copy the link" }).inputValue();
  await page.keyboard.press("Escape");
  return link;
}

async function choosePassword(page: Page, secret: string): Promise<void> {
  await page.getByLabel("New password").fill(secret);
  await page.getByLabel("Type it again").fill(secret);
  await page.locator("[type=submit]").dblclick();
}

test("someone is invited and given a new password, each by a link that works once", async ({ page: guest, join }) => {
  const page = await join("admin@example.com");
  await choose(page, /^Account and settings/, "People");
  await button(page, "Invite").click();
  await page.keyboard.type("admin@example.com\n");
  await expect(page.getByRole("alert")).toHaveText("There is already an account with that email.");
  const invite = await slow(page, "POST", /admin\/links$/);
  await page.getByRole("dialog").getByLabel("Email").fill("guest@example.com");
  await button(page, "Make link").dblclick();
  await expect.poll(() => invite.count).toBe(1);
  invite.release();
  const invitation = await takeLink(page);
  const pending = page.getByRole("region", { name: "Links not yet used" }).getByText("guest@example.com");
  await expect(pending).toBeVisible();
  expect(invite.count).toBe(1);

  await guest.goto(invitation);
  await expect(guest.getByLabel("Email")).toHaveValue("guest@example.com");
  await choosePassword(guest, password);
  await expect(button(guest, /guest@example.com$/)).toBeVisible();
  await expect(row(page, "guest@example.com")).toContainText(/Disk0 B.*Tokens this month0/);
  await expect(pending).toHaveCount(0);
  await guest.goto(invitation);
  await expect(guest.getByRole("alert")).toContainText("This link has been used");

  await manage(page, "guest@example.com", "Reset password");
  await takeLink(page);
  await button(page, "Withdraw").click();
  await expect(pending).toHaveCount(0);
  await manage(page, "guest@example.com", "Reset password");
  await guest.goto(await takeLink(page));
  await expect(guest.getByRole("heading", { name: "Choose a new password" })).toBeVisible();
  await choosePassword(guest, "a new password");
  await expect(button(guest, /guest@example.com$/)).toBeVisible();
});

test("an open window follows its person's promotion, demotion, sign-out and removal", async ({ join, team }) => {
  const page = await join("admin@example.com", "/workspace/people");
  await button(page, "Manage admin@example.com").click();
  await expect(page.getByRole("menuitem", { name: "last administrator", disabled: true })).toHaveCount(2);
  await page.keyboard.press("Escape");
  expect(() => team.run(["user", "remove", "admin@example.com"])).toThrow("last administrator");

  const theirs = await join("colleague@example.com", "/workspace/people");
  const shutOut = theirs.getByText("Only an administrator can see this page");
  await expect(shutOut).toBeVisible();
  await manage(page, "colleague@example.com", "Make administrator");
  await expect(row(theirs, "colleague@example.com")).toContainText("Administrator");
  team.run(["user", "demote", "colleague@example.com"]);
  await expect(shutOut).toBeVisible();
  await expect(row(page, "colleague@example.com")).not.toContainText("Administrator");

  await manage(page, "colleague@example.com", "Sign out everywhere");
  await expect(theirs.getByText("Your session has ended.")).toBeVisible();
  const again = await join("colleague@example.com");
  await manage(page, "colleague@example.com", "Remove account");
  await expect(button(again, "Sign in")).toBeVisible();
  await expect(row(page, "colleague@example.com")).toHaveCount(0);
  await expect(page.getByRole("list", { name: "People" }).locator(":focus")).toHaveCount(1);
});

test("the screens of accounts and people are accessible and fit", async ({ join, team }) => {
  test.slow();
  const page = await join("admin@example.com");
  await team.signIn(await join("a.colleague.with.a.long.name@research.example.com"), "wei@example.com");
  await post(page, "/api/v1/auth/tokens", { name: "收件箱 inbox", plugins: ["acme.notes/add"] });
  await post(page, "/api/plugins/acme.notes/actions/add", { text: "A note. ".repeat(200) });
  const invitation = team.run(["user", "invite", "new@example.com"]).trim();
  for (const each of looks) {
    const { t, look } = await viewer(page, each);
    async function dialog(name: string, shows: string): Promise<void> {
      await look(name, shows);
      await page.keyboard.press("Escape");
    }
    await look("sessions", t.account.thisBrowser, "/workspace/account");
    await button(page, t.account.changePassword).click();
    await dialog("password", t.account.currentPassword);
    await button(page, t.account.newToken).click();
    await page.getByLabel(t.account.tokenMay).selectOption("limited");
    await dialog("limited-token", t.account.everyAction);
    await look("people", t.people.links, "/workspace/people");
    await button(page, t.people.invite).click();
    await dialog("invite", t.people.inviteHint);
    await button(page.getByRole("main"), /admin@example.com$/).click();
    await dialog("person", t.people.lastAdmin);
    await choose(page, /wei@example.com$/, t.people.remove.action);
    await look("remove", page.getByRole("dialog"));
    await look("invited", t.signIn.again, invitation);
    await look("spent-link", t.refusals.link_spent, "/login#link=used");
  }
  team.run(["user", "withdraw", "new@example.com"]);
});
