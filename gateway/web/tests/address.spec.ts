import { expect, expectAccessible } from "./harness";
import { button, post, say, test } from "./harness/chat";

test("an address that the model wrote is shown whole, and opens only when allowed", async ({
  page,
  open,
  model,
  listen,
}) => {
  const asked: string[] = [];
  const site = await listen((request, response) => {
    asked.push(request.url ?? "");
    response.end("A page.");
  });
  const { host } = new URL(site);
  const server = await open({ config: { tools: [{ name: "web_fetch", private_hosts: [host] }] } });
  const fetching = (path: string) => ({ calls: [["web_fetch", { url: site + path }]] as [string, unknown][] });
  const long = `/report?q=${"third-quarter-figures-".repeat(20)}end`;
  model.push(fetching(long), fetching("/1"), fetching("/2"), fetching("/3"), { text: "Read." });
  const address = page.locator(".question .address");
  const photograph = (name: string) => page.screenshot({ path: test.info().outputPath(`${name}.png`) });

  await say(page, "Look up the report");
  await expect(address).toHaveText(site + long);
  await expect(page.locator(".question")).toContainText(`will be sent to ${host}.`);
  await expectAccessible(page);
  await photograph("en");
  await button(page, "Deny").click();
  await expect(address).toHaveText(`${site}/1`);
  expect(asked).toEqual([]);
  await button(page, "Allow this address").click();
  await expect(address).toHaveText(`${site}/2`, { timeout: 60_000 }); // the web tool is compiled first

  await page.evaluate(() => localStorage.setItem("deerflow.locale", JSON.stringify("zh-CN")));
  await page.setViewportSize({ width: 390, height: 720 });
  expect((await page.reload())?.headers()["x-dns-prefetch-control"]).toBe("off");
  await expect(page.getByRole("heading", { name: "要打开此网址吗？" })).toBeVisible();
  await photograph("zh");
  await button(page, "在本对话中允许此网站").click();
  await expect(page.getByText("Read.")).toBeVisible();
  expect(asked).toEqual(["/1", "/2", "/3"]);

  // A stateless run has no thread to wait in.
  model.push(fetching("/4"), { text: "Not read." });
  await post(page, `${server.url}/api/runs/wait`, { assistant_id: "lead_agent", input: { messages: ["Look"] } });
  expect(model.requests.at(-1)?.messages.at(-1)?.content).toContain("can't wait for a person");
  expect(asked).toHaveLength(3);
});
