import type { RequestListener } from "node:http";
import type { Locator, Page } from "@playwright/test";
import { bundle, expect, expectAccessible, test } from "./harness";
import { post } from "./harness/chat";
import { provider, proxy } from "./harness/sites";

const row = (page: Page, name: string): Locator => page.getByRole("listitem", { name, exact: true });
const hostOf = (url: string): string => new URL(url).host;

/** An MCP server that wants a token, and is its own authorization server. */
function wiki(accounts: string): RequestListener {
  return (request, response) => {
    const metadata = {
      issuer: `http://${request.headers.host}`,
      authorization_endpoint: `${accounts}/authorize`,
      token_endpoint: `${accounts}/token`,
      code_challenge_methods_supported: ["S256"],
    };
    if (request.url !== "/.well-known/oauth-authorization-server") response.writeHead(401).end();
    else response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify(metadata));
  };
}

test("two users each give their own secrets and accounts, under a path prefix @main", async ({
  page,
  browser,
  serve,
  listen,
}) => {
  const received: unknown[] = [];
  const api = await listen((request, response) => {
    received.push(request.headers.authorization);
    response.end(request.headers.authorization);
  });
  const accounts = await listen(provider({ Ann: {}, Bo: {} }));
  const oauth = { authorize_url: `${accounts}/authorize`, token_url: `${accounts}/token`, client_id: "deerflow" };
  const hosts = [hostOf(api)];
  const grant = { http: hosts, user_secrets: { token: { hosts }, account: { hosts, oauth } } };
  const mcpServers = { "团队 wiki": { url: await listen(wiki(accounts)), oauth: { client_id: "deerflow" } } };
  let target = "";
  const site = `${await listen(proxy("/team", () => target))}/team`;
  const server = await serve({
    config: { server: { url: site }, plugins: [{ use: bundle("testdata/guests/courier"), grant }] },
    files: { "extensions_config.json": JSON.stringify({ mcpServers }) },
  });
  target = new URL(server.url).origin;

  const other = await browser.newPage();
  for (const [tab, email] of [
    [page, "ann@example.com"],
    [other, "bo@example.com"],
  ] as const) {
    await server.signIn(tab, email);
    await tab.goto(`${site}/workspace/capabilities?tab=extensions`);
    await expect(row(tab, "API token")).toContainText(`Sent only to ${hostOf(api)}`);
  }
  const send = (tab: Page, secret: string): Promise<unknown> =>
    post(tab, "/team/api/plugins/test.courier/actions/send", { url: api, secret });

  await page.getByRole("button", { name: "Set: API token" }).click();
  await page.getByLabel("Value").fill("x");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("one line of 4 to");
  await page.getByLabel("Value").fill("  anns-t0ken ");
  await page.keyboard.press("Enter");
  await expect(row(page, "API token").getByRole("status")).toHaveText("Set");
  await expect(row(other, "API token").getByRole("status")).toHaveText("Not set");
  await send(page, "token");
  await send(other, "token");
  expect(received).toEqual(["Bearer anns-t0ken"]);

  await other.getByRole("button", { name: "Connect: Mail account" }).click();
  await other.getByRole("link", { name: "Stale" }).click();
  await expect(row(other, "Mail account").getByRole("alert")).toContainText("the provider refused");
  await other.getByRole("button", { name: "Connect: Mail account" }).click();
  await other.getByRole("link", { name: "Bo" }).click();
  await expect(row(other, "Mail account").getByRole("status")).toHaveText("Connected");
  await expect(row(page, "Mail account").getByRole("status")).toHaveText("Not connected");
  await send(other, "account");
  expect(received).toHaveLength(2);
  await expectAccessible(page);

  await page.getByRole("button", { name: "Remove: API token" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(row(page, "API token").getByRole("status")).toHaveText("Not set");

  for (const tab of [page, other]) await tab.getByRole("link", { name: "MCP servers" }).click();
  await page.getByRole("button", { name: "Connect: 团队 wiki" }).click();
  await page.getByRole("link", { name: "Ann" }).click();
  await expect(row(page, "团队 wiki").getByRole("status")).toHaveText("Connected");
  await expect(row(other, "团队 wiki").getByRole("status")).toHaveText("Not connected");
  await page.getByRole("button", { name: "Disconnect: 团队 wiki" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Disconnect" }).click();
  await expect(row(page, "团队 wiki").getByRole("status")).toHaveText("Not connected");
  expect(server.log()).not.toContain("anns-t0ken");
  await other.close();
});
