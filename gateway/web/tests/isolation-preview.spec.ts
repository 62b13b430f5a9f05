// What a previewed HTML file cannot do once its scripts run.

import type { Frame, Page } from "@playwright/test";
import { expect } from "./harness";
import { button, hand, say, test } from "./harness/chat";
import { elsewhere, leave, reachOut, snoop, tryWebRtc } from "./harness/probes";

const other = elsewhere();

async function run(page: Page): Promise<Frame> {
  await button(page, "Run scripts").click();
  await expect(page.getByRole("dialog").locator("iframe").contentFrame().getByText("It ran")).toBeVisible();
  return page.frames().find((frame) => frame.url().endsWith("-frames/preview")) as Frame;
}

test("a running page reads nothing of the workspace's, and reaches no server", async ({
  page,
  context,
  open,
  model,
}) => {
  await open();
  model.push({ text: "Got it." });
  await hand(page, "drop", { "page.html": `<body onload="document.body.append('It ran')">`, "secret.txt": "secret" });
  await say(page, "Look");
  await expect(page).toHaveURL(/chats/);
  await page.getByRole("article", { name: "You" }).getByRole("button", { name: "page.html" }).click();
  const frame = await run(page);
  await frame.locator("body").click(); // so that nothing is refused only for want of a click

  const file = `/api/threads/${page.url().split("/").at(-1)}/artifacts/mnt/user-data/uploads/secret.txt`;
  expect(await snoop(frame, { file, own: "data:,x" })).toEqual(["own"]);
  await reachOut(frame, other.url());
  expect(await tryWebRtc(frame, other.stun())).toEqual([]);

  await leave(frame, other.url(), page.getByText("tried to go to another address"), () => run(page));
  expect([other.reached, context.pages().length]).toEqual([[], 1]);
});
