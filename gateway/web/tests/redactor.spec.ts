import type { Page } from "@playwright/test";
import { bundle, expect, expectAccessible } from "./harness";
import { answered, button, replies, say, test, writeOutputs } from "./harness/chat";

test("the redactor keeps secrets from the model, as each user has set it", async ({ page, browser, open, model }) => {
  const grant = { hooks: ["before_model", "before_tool", "after_tool"] };
  const server = await open({
    config: { plugins: [{ use: bundle("examples/redactor"), config: { enabled: true }, grant }] },
  });
  const customer = "ann@example.com pays with 4242 4242 4242 4242";
  const sent = () => JSON.stringify(model.requests.at(-1)?.messages);

  /** Has the model read a file, and returns its path. */
  async function read(user: Page): Promise<string | undefined> {
    model.push({ text: "Noted." });
    await say(user, `Note that ${customer}`);
    await answered(user, "Noted.");
    await expect(user.getByText(`Note that ${customer}`).last()).toBeVisible();
    const [path] = await writeOutputs(user, server, { "customer.txt": customer });
    model.push({ calls: [["read_file", { path }]] }, { text: "Read." });
    await say(user, "Read the file");
    await expect(replies(user).last()).toContainText("Read.", { timeout: 60_000 }); // the file tools are compiled first
    return path;
  }

  const other = await (await browser.newContext()).newPage();
  await server.signIn(other, "bob@example.com");
  await other.goto(`${server.url}/workspace/capabilities?tab=extensions`);
  const card = other.getByRole("article", { name: "Redactor" });
  await card.getByRole("switch", { name: "Hide e-mail addresses" }).click();
  await button(card, "Save").click();
  await expect(card.getByRole("status")).toHaveText("Saved");
  await other.goto(server.url);
  await read(other);
  expect(sent().match(/ann@example.com pays with \[redacted card number\]/g)).toHaveLength(2);

  const path = await read(page);
  expect(sent().match(/\[redacted e-mail address\] pays with \[redacted card number\]/g)).toHaveLength(2);

  model.push({ calls: [["write_file", { path, content: "[redacted card number]" }]] }, { text: "Left alone." });
  await say(page, "Tidy the file");
  await page.locator(".question").waitFor();
  await page.reload();
  await expect(page.locator(".question")).toContainText("The plugin Redactor (acme.redactor) asks:");
  await expect(page.locator(".question")).toContainText("the real value was hidden from the model");
  await expect(other.locator(".question")).toHaveCount(0);
  await expectAccessible(page);
  await page.screenshot({ path: test.info().outputPath("question.png") });
  await button(page, "Deny").click();
  await answered(page, "Left alone.");
  expect(sent()).toContain("the user did not approve");

  await other.goto(`${server.url}/workspace/capabilities?tab=extensions`);
  await card.getByRole("switch", { name: /Redactor/ }).click();
  await expect(card.getByRole("switch", { name: /Redactor/ })).not.toBeChecked();
  await other.goto(server.url);
  for (const user of [other, page]) {
    model.push({ text: "Again." });
    await say(user, customer);
    await answered(user, "Again.");
    expect(sent().includes(customer), "only Bob has switched it off").toBe(user === other);
  }
  await other.context().close();
});
