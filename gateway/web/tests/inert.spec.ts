import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect } from "./harness";
import { answered, button, hand, post, replies, say, test, writeOutputs } from "./harness/chat";

// Without the page's policy, so that it is the workspace itself that is tested.
test.use({ bypassCSP: true });

const markup = "<img src=x class=planted onerror=alert(1)>";

/** Another site, on loopback, that notes what it is asked for. */
const fetched: string[] = [];
const elsewhere = createServer((request, response) => {
  fetched.push(request.url ?? "");
  response.writeHead(200, { "Content-Type": "image/svg+xml" });
  response.end('<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>');
});
const remote = (path: string): string => `http://127.0.0.1:${(elsewhere.address() as AddressInfo).port}${path}`;
test.beforeAll(() => once(elsewhere.listen(0, "127.0.0.1"), "listening"));
test.beforeEach(() => void fetched.splice(0));
test.afterAll(() => elsewhere.close().closeAllConnections());

test("markup in replies, titles, file names and tool results stays text", async ({ page, open, model }) => {
  await open();
  const dialogs: string[] = [];
  page.on("dialog", (dialog) => dialogs.push(dialog.message()) && dialog.dismiss());
  const text = [
    `${markup}\n\ninline ${markup} <script>alert(2)</script>`,
    `<iframe class=planted src="${remote("/frame")}"></iframe>`,
    "[a](javascript:alert(3)) [b](JaVa&#x53;cript:alert(4)) [c](data:text/html,x) [d](/api/v1/auth/me) <vbscript:x>",
    "![e](/mnt/user-data/%2e%2e/%2e%2e/api/models) ![f](/mnt/user-data/..%2f..%2fapi/models)",
    `\`\`\`html ${markup}\n${markup}\n\`\`\``,
    `[safe](${remote("/link")}) ![chart](${remote("/chart?secret")})`,
    `${">".repeat(200)} deep`,
  ].join("\n\n");
  model.push({ reasoning: markup, calls: [["present_files", { filepaths: [markup] }]] }, { text });
  await hand(page, "drop", { [`${markup}.txt`]: markup });
  await say(page, markup);
  await answered(page, "deep");
  await post(page, `/api/threads/${page.url().split("/").at(-1)}/state`, { values: { title: markup } });
  await page.reload();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(markup);

  for (const fold of await replies(page).locator("summary").all()) await fold.click();
  await expect(replies(page).first().locator("pre").last()).toContainText(markup);
  await expect(replies(page).last()).toContainText("<script>alert(2)</script>");
  await page.getByRole("article", { name: "You" }).getByRole("button", { name: ".txt" }).click();
  await expect(page.getByRole("dialog").locator("pre")).toHaveText(markup);
  await expect(page.locator(".planted, article :is(img, script, iframe)")).toHaveCount(0);
  await page.keyboard.press("Escape");
  await expect(replies(page).getByRole("link")).toHaveText(["safe"]);
  expect([fetched, dialogs]).toEqual([[], []]);

  await button(page, /^Load image from 127\.0\.0\.1/).click();
  await expect(page.getByRole("img", { name: "chart" })).toHaveJSProperty("naturalWidth", 8);
  expect(fetched).toEqual(["/chart?secret"]);
});

test.describe(() => {
  test.use({ bypassCSP: false });

  test("a previewed page or drawing runs no script and fetches nothing", async ({ page, open, model }) => {
    const server = await open();
    model.push({ text: "Ready." });
    await say(page, "Start");
    await answered(page, "Ready.");
    const script = `<script>fetch("${remote("/script")}")</script>`;
    const filepaths = await writeOutputs(page, server, {
      "page.html": `<meta http-equiv="refresh" content="0;url=${remote("/refresh")}"><link rel="stylesheet" href="${remote("/style")}">
        <body onload="document.body.textContent = 'ran'" style="background: url(${remote("/background")})">
        <h1 style="color: rgb(1, 2, 3)">Report</h1><img src="${remote("/image")}"><a href="${remote("/link")}">link</a>${script}`,
      "drawing.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><image href="${remote("/inner")}"/>${script}</svg>`,
    });
    model.push({ calls: [["present_files", { filepaths }]] }, { text: "Here." });
    await say(page, "Show");

    await button(page, "page.html").click();
    const frame = page.getByRole("dialog").locator("iframe").contentFrame();
    await frame.getByText("link").click();
    await expect(frame.getByRole("heading")).toHaveCSS("color", "rgb(1, 2, 3)");
    await button(page.getByRole("dialog"), "Close").click();
    await button(page, "drawing.svg").click();
    await expect(page.getByRole("img", { name: "drawing.svg" })).toHaveJSProperty("naturalWidth", 9);
    expect(fetched).toEqual([]);
  });
});
