// A conversation of 1,000 messages. The test asserts behaviour; the times are only printed.

import type { Page } from "@playwright/test";
import { expect } from "./harness";
import { answered, button, post, replies, say, test } from "./harness/chat";
import { gate } from "./harness/model";

const answer = (n: number): string => `### Answer ${n}

Some **bold** text, \`code\` and a [link](https://example.com/${n}). ${"It goes on for a while. ".repeat(12)}

- one
- two

${n % 2 ? "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |" : '```go\nfunc main() {\n\tfmt.Println("hello")\n}\n```'}

`;

/** Runs an action, and describes the gaps between the frames drawn meanwhile. */
async function frames(page: Page, action: () => Promise<unknown>): Promise<string> {
  const times = await page.evaluateHandle(() => {
    const record = { on: true, at: [] as number[] };
    requestAnimationFrame(function note(now) {
      record.at.push(now);
      if (record.on) requestAnimationFrame(note);
    });
    return record;
  });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  await action();
  const { metrics } = await devtools.send("Performance.getMetrics");
  const busy = 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN);
  const { at } = await times.evaluate((record) => Object.assign(record, { on: false }));
  const gaps = at
    .slice(1)
    .map((time, i) => time - (at[i] ?? 0))
    .sort((a, b) => a - b);
  const ms = (share: number): string => `${gaps[Math.floor(share * (gaps.length - 1))]?.toFixed(1)} ms`;
  return `${gaps.length} frames: median ${ms(0.5)}, 95th percentile ${ms(0.95)}, longest ${ms(1)}; main thread ${(busy / gaps.length).toFixed(1)} ms a frame`;
}

test("a conversation of 1,000 messages opens at its end, scrolls, and streams", async ({ page, open, model }) => {
  const server = await open();
  const messages = Array.from({ length: 500 }, (_, n) => [
    { type: "human", content: `Question ${n}` },
    { type: "ai", content: answer(n) },
  ]).flat();
  await post(page, "/api/threads", { thread_id: "long" });
  await post(page, "/api/threads/long/state", { values: { messages, title: "Long" } });
  const all = page.locator("article");
  const scroller = page.locator(".scroller");
  const toEnd = (): Promise<number> => scroller.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);

  await page.goto(`${server.url}/workspace/chats/long`);
  const drawn = async (count: number): Promise<string> => {
    const time = await page.waitForFunction(
      (n) => document.querySelectorAll("article").length >= n && performance.now(),
      count,
    );
    return `${Math.round(Number(await time.jsonValue()))} ms`;
  };
  console.log(`opening: the latest messages after ${await drawn(1)}`);
  await expect(all).toHaveCount(50);
  await expect(all.last()).toBeInViewport();

  const scrollToStart = (): Promise<void> =>
    scroller.evaluate(async (box) => {
      while (box.querySelector(".older")) {
        box.scrollBy(0, -300);
        await new Promise(requestAnimationFrame);
      }
    });
  console.log(`scrolling 300 px a frame while older messages load: ${await frames(page, scrollToStart)}`);
  await expect(all).toHaveCount(1000);
  await button(page, "Go to the latest message").click();
  await expect(all.last()).toBeInViewport();

  const scrollUp = (): Promise<void> =>
    scroller.evaluate(async (box) => {
      for (let i = 0; i < 180; i++) {
        box.scrollBy(0, -100);
        await new Promise(requestAnimationFrame);
      }
    });
  console.log(`scrolling 100 px a frame: ${await frames(page, scrollUp)}`);
  await expect(all.last()).not.toBeInViewport();

  // 600 pieces, one every 5 ms, and then the reply waits.
  const [[begun, begin], [held, release]] = [gate(), gate()];
  const pieces =
    [0, 1, 2, 3, 4, 5]
      .map(answer)
      .join("")
      .match(/.{1,4}/gs) ?? [];
  const paced = pieces.map((piece, i) => begun.then(() => new Promise((resolve) => setTimeout(resolve, 5 * i, piece))));
  model.push({ text: [...paced, held, `${answer(6)}The end.`] });
  await say(page, "One more");
  const stream = async (): Promise<void> => {
    begin();
    await Promise.all(paced);
  };
  console.log(`streaming 200 pieces a second: ${await frames(page, stream)}`);
  await expect(all.last()).toContainText("Answer 5");
  await expect.poll(toEnd).toBeLessThan(24);

  // A reader who has scrolled up is left where they are.
  await scroller.evaluate((box) => box.scrollBy(0, -600));
  await expect(button(page, "Go to the latest message")).toBeVisible();
  release();
  await answered(page, "The end.");
  expect(await toEnd()).toBeGreaterThan(600);
  await button(page, "Go to the latest message").click();
  await expect(replies(page).last().getByText("The end.")).toBeInViewport();
});
