import { createHmac } from "node:crypto";
import type { Locator, Page } from "@playwright/test";
import { bundle, expect } from "./harness";
import { answered, button, go, say, test } from "./harness/chat";
import { github, type Repository } from "./harness/github";
import { looks, viewer } from "./harness/screens";

const extensions = "/workspace/capabilities?tab=extensions";
const cardIn = (page: Page): Locator => page.getByRole("article", { name: "Issue digest" });
const viewIn = (page: Page): Locator => page.locator(".tool-view > *").last().contentFrame().locator("body");

async function give(page: Page, title: string, value: string): Promise<void> {
  await button(cardIn(page), new RegExp(`^(Set|Replace): ${title}`)).click();
  await page.getByRole("dialog").getByLabel("Value").fill(value);
  await button(page.getByRole("dialog"), "Save").click();
  await expect(page.getByRole("dialog")).toBeHidden();
}

async function choose(page: Page, repository: string): Promise<void> {
  await cardIn(page).getByLabel("Repository").fill(repository);
  await button(cardIn(page), "Save").click();
  await expect(cardIn(page).getByText("Saved", { exact: true })).toBeVisible();
}

test("two users each have a digest of their own repository", async ({ page: ann, open, model, listen, browser }) => {
  const tea: Repository = {
    token: "ann-token-0001",
    issues: [
      { title: "The kettle <b>leaks</b> when it is full", labels: ["bug", "kitchen"] },
      { title: "Mend the kettle", pull: true },
      { title: "Buy cups", closed: true },
      { title: "Add oolong to the menu", labels: ["idea"] },
    ],
  };
  const api = await listen(
    github({ "ann/tea": tea, "bob/rye": { token: "bob-token-0002", issues: [{ title: "Stale" }] } }),
  );
  const hosts = [new URL(api).host];
  const grant = {
    http: hosts,
    user_secrets: { github: { hosts }, webhook: { hosts: [] } },
    jobs: true,
    webhooks: true,
    model: true,
  };
  const record = { use: bundle("examples/digest"), config: { enabled: true, api_url: api }, grant };
  const server = await open({ config: { plugins: [record] } });
  const [{ tools }] = await (await ann.request.get(`${server.url}/api/plugins`)).json();

  /** Has the agent call the tool in a new conversation, and gives what the model was told. */
  async function ask(page: Page, verdict?: object): Promise<string | undefined> {
    model.push({ calls: [[Object.keys(tools)[0] as string, {}]] });
    if (verdict) model.push({ calls: [["answer", verdict]] });
    model.push({ text: "That is all." });
    await page.getByRole("link", { name: "New chat" }).click();
    await say(page, "What is in my issue digest?");
    await answered(page, "That is all.");
    return model.requests.at(-1)?.messages.at(-1)?.content;
  }

  expect(await ask(ann)).toContain("Connect your GitHub account first");
  await go(ann, extensions);
  await choose(ann, "ann/tea");
  await give(ann, "GitHub token", "mistyped-token");
  expect(await ask(ann)).toContain("GitHub refused your token");
  await go(ann, extensions);
  await give(ann, "GitHub token", tea.token);
  await ask(ann, {
    summary: "A leaking kettle needs attention first. There is also an idea for the menu.",
    urgent: [1],
  });
  await expect(viewIn(ann)).toContainText("A leaking kettle needs attention first.");
  await expect(viewIn(ann).getByRole("listitem")).toHaveText([/^#4Add oolong/, /^#1The kettle <b>leaks<\/b>.*Urgent/]);
  const conversation = ann.url();

  await go(ann, extensions);
  await expect(cardIn(ann)).toContainText("Refresh the digest");
  await give(ann, "Webhook secret", "ann-signs-this");
  await button(cardIn(ann), "Make a URL").click();
  const url = await cardIn(ann).locator(".webhook-url").innerText();
  const deliver = async (key: string): Promise<number> => {
    const body = JSON.stringify({ action: "opened" });
    const signature = `sha256=${createHmac("sha256", key).update(body).digest("hex")}`;
    const headers = { "X-GitHub-Event": "issues", "X-Hub-Signature-256": signature };
    return (await fetch(url, { method: "POST", body, headers })).status;
  };
  tea.issues.push({ title: "The tap drips" });
  model.push({ calls: [["answer", { summary: "Now the tap drips too.", urgent: [] }]] });
  expect([await deliver("a guess"), await deliver("ann-signs-this")]).toEqual([403, 202]);
  await expect(cardIn(ann)).toContainText("Issues read from ann/tea: 3");

  const bob = await browser.newPage();
  await server.signIn(bob, "bob@example.com");
  await bob.goto(server.url + extensions);
  await expect(cardIn(bob)).toContainText("You have no URL");
  await expect(cardIn(bob)).not.toContainText("Refresh the digest");
  await expect(cardIn(bob).getByLabel("Repository")).toHaveValue("");
  await choose(bob, "ann/tea");
  expect(await ask(bob)).toContain("Connect your GitHub account first");
  await go(bob, extensions);
  await give(bob, "GitHub token", "bob-token-0002");
  expect(await ask(bob)).toContain("There is no repository ann/tea whose issues your token can read.");
  await go(bob, extensions);
  await choose(bob, "bob/rye");
  await ask(bob, { summary: "The bread is stale.", urgent: [] });
  await expect(viewIn(bob).getByRole("listitem")).toHaveText(["#1Stale"]);
  await bob.close();

  expect(await ask(ann)).toContain("Now the tap drips too.");
  expect(JSON.stringify(model.requests) + server.log()).not.toMatch(/ann-token|bob-token|ann-signs/);
  await go(ann, conversation);
  for (const each of looks) await (await viewer(ann, each)).look("digest", viewIn(ann).getByRole("heading"));
});
