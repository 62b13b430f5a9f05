import { expect, test } from "./harness";
import { button, post } from "./harness/chat";

// Chromium maps this name to loopback, but does not count it as secure, so the page lacks what plain HTTP lacks.
const host = "deerflow.test";
test.use({
  launchOptions: async ({ launchOptions }, use) =>
    use({ ...launchOptions, args: [...(launchOptions.args ?? []), `--host-resolver-rules=MAP ${host} 127.0.0.1`] }),
});

test("eight tabs on plain HTTP share one stream of changes", async ({ page, context, serve }) => {
  const server = await serve({ config: { server: { allowed_hosts: [host, "127.0.0.1"] } } });
  await server.signIn(page);
  await context.addCookies((await context.cookies()).map((cookie) => ({ ...cookie, domain: host })));
  const tabs = [];
  for (let count = 0; count < 8; count++) {
    const tab = await context.newPage();
    await tab.goto(`${server.url.replace("127.0.0.1", host)}/workspace/account`);
    await expect(tab.getByText("No tokens yet")).toBeVisible();
    expect(await tab.evaluate(() => isSecureContext)).toBe(false);
    tabs.push(tab);
  }
  await tabs.shift()?.close(); // the one that began the stream
  await page.goto(`${server.url}/health`);
  await post(page, "/api/v1/auth/tokens", { name: "made elsewhere" });
  for (const tab of tabs) await expect(tab.getByText("made elsewhere")).toBeVisible();
  await post(page, "/api/v1/auth/logout", {});
  for (const tab of tabs) await expect(button(tab, "Sign in")).toBeVisible();
});
