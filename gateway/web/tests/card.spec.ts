import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { bundle, expect } from "./harness";
import { answered, button, composer, go, post, say, test } from "./harness/chat";
import { gate } from "./harness/model";
import { looks, viewer } from "./harness/screens";

const view = `export default { apiVersion: 1, module: "tides", toolViews: [{ tool: "tide", mount(root, context) {
  const seen = Object.assign(document.createElement("h2"), { textContent: context.result.height + " at " + context.args.port });
  seen.dataset.given = Object.keys(context).sort();
  root.append(seen, Object.assign(document.createElement("input"), { ariaLabel: "Note" }));
  root.lastChild.focus();
} }] };`;

const source = `import { action, definePlugin, defineSettings, hook, job, jobs, model, Refusal, s, tool, webhook } from "deerflow";
const settings = defineSettings({
  port: { title: "Port", description: "Where you sail from.", default: "Brest", maxLength: 20, scope: "user" },
  days: { title: "Days ahead", default: 3, minimum: 1, maximum: 7, scope: "user" },
  alerts: { title: "Alerts", default: false, scope: "user" },
});
export default definePlugin({
  namespace: "test.tides", title: "Tides", version: "1.0.0", enabled: true,
  frontend: { module: "tides", code: ${JSON.stringify(view)} },
  permissions: { jobs: true, webhooks: true, model: true, threads: "run", hooks: ["after_run"] },
  actions: { plan: action({ async run() {
    jobs.schedule("check", { key: "daily/check?", title: "Morning check", cron: "0 6 * * *", zone: "Europe/Paris" });
    jobs.schedule("check", { key: "now", title: "First check" });
    jobs.schedule("refuse", { title: "Storm warning" });
    await model.ask("Is it calm?");
  } }) },
  jobs: { check: job({ run: () => "Calm at " + settings.port }), refuse: job({ run() { throw new Refusal("Name a buoy first."); } }) },
  webhooks: { buoy: webhook({ run: () => ({ text: settings.port + " " + settings.days }) }) },
  hooks: { note: hook({ on: "after_run", run() {} }) },
  tools: { tide: tool({ description: "Gives the tide.", input: s.object({ port: s.string() }), run: () => ({ height: "<b>4.2 m</b>" }) }) },
});`;

function tides(ui = "isolated"): Record<string, unknown> {
  const folder = join(process.env.DEERFLOW_SCRATCH as string, `tides-${process.env.TEST_PARALLEL_INDEX}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "plugin.ts"), source);
  const grant = { jobs: true, webhooks: true, model: { daily_tokens: 50_000 }, threads: "run", hooks: ["after_run"] };
  return { use: bundle(folder), grant, ui };
}

const extensions = "/workspace/capabilities?tab=extensions";
const cardIn = (page: Page): Locator => page.getByRole("article", { name: "Tides" });

async function modelName(page: Page): Promise<string> {
  const [{ tools }] = await (await page.request.get(new URL("/api/plugins", page.url()).href)).json();
  return Object.keys(tools)[0] as string;
}

test("a card has the user's own settings, jobs, webhook and model use", async ({ page, open, model, browser }) => {
  const server = await open({ config: { plugins: [tides()] } });
  const card = cardIn(page);
  const second = await page.context().newPage();
  const other = await browser.newPage();
  await server.signIn(other, "member@example.com");
  for (const each of [page, second, other]) await each.goto(server.url + extensions);

  await card.getByLabel("Port").fill("x".repeat(21));
  await button(card, "Save").click();
  await expect(card.getByLabel("Port")).toHaveJSProperty("validationMessage", "Use at most 20 characters.");
  const [saving, saved] = gate();
  await page.route("**/me/settings", (route) => saving.then(() => route.continue()));
  await card.getByLabel("Port").fill("青岛");
  await button(card, "Save").dblclick();
  await card.getByLabel("Days ahead").fill("5");
  saved();
  await expect(cardIn(second).getByLabel("Port")).toHaveValue("青岛");
  await expect(card.getByLabel("Days ahead"), "what was typed during the save stays").toHaveValue("5");
  await button(card, "Save").click();
  await expect(card.getByRole("status")).toHaveText("Saved");

  model.push({ text: "Yes." });
  await post(page, "/api/plugins/test.tides/actions/plan", {});
  const row = (title: string, within = card): Locator => within.getByRole("listitem").filter({ hasText: title });
  await expect(row("First check")).toContainText(/Finished.*Ran on .* Calm at 青岛/);
  await expect(row("Storm warning")).toContainText(/Next on .*Failed on .* Name a buoy first\./);
  await expect(card).toContainText("1,234 of 50,000 tokens used today, on local");
  await button(card, "Pause Morning check").dblclick();
  await expect(row("Morning check", cardIn(second))).toContainText("Paused · 0 6 * * * (Europe/Paris)");

  await button(card, "Make a URL").dblclick();
  const url = await card.locator(".webhook-url").innerText();
  expect(await (await fetch(url, { method: "POST" })).text()).toBe("青岛 5");

  await expect(cardIn(other).getByLabel("Port")).toHaveValue("Brest");
  await other.reload();
  await expect(cardIn(other)).toContainText(/scheduled nothing for you.*You have no URL.*0 of 50,000/);

  for (const each of looks) {
    const { t, look } = await viewer(second, each);
    await look("card", t.card.forYou);
    await cardIn(second).locator("meter").scrollIntoViewIfNeeded();
    await look("card-end", t.card.webhooks);
  }

  await card.getByRole("switch", { name: "Use Tides" }).dblclick();
  await expect(card).toContainText("do nothing for you");
  await expect(button(card, "Try tide")).toBeHidden();
  await expect(button(cardIn(other), "Try tide")).toBeVisible();
  expect((await fetch(url, { method: "POST" })).ok).toBe(false);
  await card.getByRole("switch", { name: "Use Tides" }).click();
  await expect(button(card, "Try tide")).toBeVisible();

  await button(card, "Delete Morning check").click();
  await button(page.getByRole("dialog"), "Delete").click();
  await expect(row("Morning check")).toBeHidden();
  await button(card, "Revoke the URL of buoy").click();
  await button(page.getByRole("dialog"), "Revoke").click();
  await expect(card).toContainText("You have no URL");
  expect((await fetch(url, { method: "POST" })).status).toBe(404);
  await other.close();
});

for (const ui of ["isolated", "trusted"]) {
  test(`a plugin draws its tool's result, from that call alone: ${ui}`, async ({ page, open, model }) => {
    await open({ config: { plugins: [tides(ui)] } });
    const name = await modelName(page);
    const [typing, typed] = gate();
    model.push(
      {
        text: [typing],
        calls: [
          [name, { port: "Brest" }],
          [name, {}],
        ],
      },
      { text: "High water soon." },
    );
    await say(page, "How is the tide?");
    await expect(button(page, "Stop")).toBeVisible();
    await composer(page).pressSequentially("And to");
    typed();
    await answered(page, "High water soon.");

    const holder = page.locator(".tool-view > *");
    await expect(holder, "a call that failed has no view").toHaveCount(1);
    const heading = (ui === "trusted" ? holder : holder.contentFrame()).getByRole("heading");
    await expect(heading).toHaveText("<b>4.2 m</b> at Brest");
    await expect(heading).toHaveAttribute("data-given", "args,locale,result,settings,signal");
    await expect(heading).toBeInViewport({ ratio: 1 });
    if (ui === "trusted") return;
    await expect(composer(page), "it can't keep the keyboard").toBeFocused();
    await expect(holder).toHaveAttribute("sandbox", "allow-scripts allow-forms allow-modals allow-downloads");
    await expect(holder).not.toHaveAttribute("inert");
    const note = holder.contentFrame().getByLabel("Note");
    await note.click();
    await note.pressSequentially("mine", { delay: 100 });
    await expect(note).toHaveValue("mine");

    const address = page.url();
    await go(page, extensions);
    await go(page, address);
    for (const each of looks) await (await viewer(page, each)).look("tool-view", heading);
  });
}
