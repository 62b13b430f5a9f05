import { expect, expectAccessible, type Server, test } from "./harness";
import { button } from "./harness/chat";
import { provider, proxy } from "./harness/sites";

test("single sign-on explains a failure, and leads to the page that was asked for", async ({ page, serve, listen }) => {
  const issuer = await listen(
    provider({
      Member: { email: "member@example.com", groups: ["staff"] },
      Visitor: { email: "visitor@example.com", groups: [] },
    }),
  );
  const url = `${await listen(proxy("/deerflow", () => server.url))}/deerflow`;
  const sso = { name: "Acme <ID>", issuer, client_id: "workspace", allowed_roles: ["staff"] };
  const server: Server = await serve({ config: { server: { url }, auth: { sso } } });
  async function signOn(choice: string): Promise<void> {
    await page.getByRole("link", { name: "Continue with Acme <ID>" }).click();
    await page.getByRole("link", { name: choice }).click();
  }

  await page.goto(`${url}/`);
  await signOn("Stale");
  await expect(page.getByRole("alert")).toContainText("Single sign-on did not succeed.");
  await signOn("Visitor");
  await expect(page.getByRole("alert")).toContainText("That account may not use this server.");
  await expectAccessible(page);

  const wanted = `${url}/workspace/capabilities?tab=memory`;
  await page.goto(wanted);
  await signOn("Member");
  await expect(button(page, /member@example.com$/)).toBeVisible();
  await expect(page).toHaveURL(wanted);
});

test("every window follows a switch of account by single sign-on", async ({ page, context, serve, listen }) => {
  const issuer = await listen(provider({ One: { email: "one@example.com" }, Two: { email: "two@example.com" } }));
  const url = await listen(proxy("", () => server.url));
  const sso = { issuer, client_id: "workspace", allow_anyone: true };
  const server: Server = await serve({ config: { server: { url }, auth: { sso } } });
  async function signOn(choice: string): Promise<void> {
    await page.goto(`${url}/login`);
    await page.getByRole("link", { name: "Continue with SSO" }).click();
    await expect(page).toHaveURL(/prompt=select_account/);
    await page.getByRole("link", { name: choice }).click();
    await expect(button(page, new RegExp(`${choice}@example.com$`, "i"))).toBeVisible();
  }
  await signOn("One");
  const other = await context.newPage();
  await other.goto(`${url}/workspace/account`);
  await expect(other.getByRole("main")).toContainText("one@example.comMember · Single sign-on");
  await expect(button(other, "Change password")).toHaveCount(0);
  await signOn("Two");
  await expect(other.getByRole("main")).toContainText("two@example.com");
});
