import { expect } from "./harness";
import { answered, button, composer, downloaded, hand, say, test, writeOutputs } from "./harness/chat";

test("files are attached by drop, paste or picker, and two of one name both survive", async ({ page, open, model }) => {
  await open({ config: { uploads: { max_file_size: 1000 } } });
  await hand(page, "drop", { "notes.txt": "dropped", "big.txt": "x".repeat(2000) });
  await hand(page, "paste", { "notes.txt": "pasted" });
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "报告 #1.txt", mimeType: "text/plain", buffer: Buffer.from("\ufeffpicked\r\n") });
  await say(page, "Read these");
  await expect(page.getByRole("alert")).toContainText("big.txt");
  await expect(composer(page)).toHaveValue("Read these");

  await button(page, "Remove big.txt").click();
  model.push({ text: "Got them." });
  await button(page, "Send").click();
  await answered(page, "Got them.");
  expect(JSON.stringify(model.requests[0]?.messages)).toContain("/mnt/user-data/uploads/报告 #1.txt");
  const message = page.getByRole("article", { name: "You" });
  await expect(message.locator(".bubble")).toHaveText("Read these");
  for (const [i, text] of ["dropped", "pasted", "picked"].entries()) {
    await message.getByRole("button").nth(i).click();
    await expect(page.getByRole("dialog").locator("pre")).toHaveText(text);
    await page.keyboard.press("Escape");
  }
});

test("presented files are previewed and downloaded", async ({ page, open, model }) => {
  const server = await open();
  model.push({ text: "Ready." });
  await say(page, "Start");
  await answered(page, "Ready.");
  const files = {
    "report.md": "# Findings",
    "data.bin": "\0\u0001",
    "empty.txt": "",
    "long.txt": "line\n".repeat(150_000),
  };
  const filepaths = await writeOutputs(page, server, files);
  model.push(
    { calls: [["present_files", { filepaths }]] },
    { text: "See [the report](/mnt/user-data/outputs/report.md)." },
  );
  await say(page, "Show");
  await answered(page, "See the report.");

  const preview = page.getByRole("dialog");
  await button(page, "the report").click();
  await expect(preview.getByRole("heading", { name: "Findings" })).toBeVisible();
  await button(preview, "Source").click();
  await expect(preview.locator("pre")).toHaveText("# Findings");
  expect(await downloaded(page, () => preview.getByRole("link", { name: "Download" }).click())).toEqual([
    "report.md",
    "# Findings",
  ]);

  for (const [name, shown] of Object.entries({ "data.bin": "no preview", "long.txt": "Only the start" })) {
    await page.keyboard.press("Escape");
    await button(page, name).click();
    await expect(preview).toContainText(shown);
  }
  await page.keyboard.press("Escape");
  await button(page, "Files").click();
  await page.getByRole("menuitem", { name: "empty.txt" }).click();
  await expect(preview.locator("pre")).toBeEmpty();
});
