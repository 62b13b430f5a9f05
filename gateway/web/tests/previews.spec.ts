import type { Page } from "@playwright/test";
import { expect, type Server } from "./harness";
import { answered, button, say, test, writeOutputs } from "./harness/chat";
import { docx, pdf, pptx, xlsx } from "./harness/documents";
import { gate, type LocalModel } from "./harness/model";
import { looks, viewer } from "./harness/screens";

const counter = `<!doctype html><title>Counter</title><link rel="stylesheet" href="page.css"><script src="page.js" defer></script>
  <script>const order = ["inline"]; let count = 0; localStorage.setItem("seen", "yes");
  function add(by) { document.querySelector("output").textContent = count += by; }
  addEventListener("DOMContentLoaded", () => order.push("ready"));</script>
  <script type="module">order.push("module")</script><script type="application/json" id="data">{"a": 1}</script>
  <body onload="document.body.insertAdjacentHTML('beforeend', '<p>' + order + '</p><button onclick=add(10)>Add ten</button>')">
  <h1>计数器</h1><output>0</output> <button onclick="add(1)">Add one</button><script>document.write("<i>written</i>")</script>`;

const files = {
  "报告.pdf": pdf(...Array.from({ length: 30 }, (_, i) => `第${i + 1}部分：西区增长最快`)),
  "sales.csv": Buffer.from('\ufeff地区\t备注\t金额\r\n西区\t"第一行\r\n第二行"\t1,402\r\n南区\t\t371\r\n', "utf16le"),
  "old.csv": Buffer.from("b5d8c7f82cbdf0b6ee0acef7c7f82c3430320a", "hex"),
  "big.csv": Array.from({ length: 300_000 }, (_, i) => `${i};item ${i};${i},5\n`).join(""),
  "book.xlsx": xlsx({
    Q1: [
      [1, "task", "note"],
      [2, "[draft]", 'says "hi",\nthen goes'],
      [-3, "secret"],
      [20, "far"],
    ],
    二季度: [[2, "", "西区"]],
  }),
  "letter.docx": docx("Dear Ann,", "It takes 3~5 days or 6~8 weeks, and costs $5 or $6."),
  "talk.pptx": pptx("春季上新"),
  "broken.docx": "not a document",
  "counter.html": counter,
};

async function present(page: Page, server: Server, model: LocalModel): Promise<(name: string) => Promise<void>> {
  model.push({ text: "Ready." });
  await say(page, "Start");
  await answered(page, "Ready.");
  await writeOutputs(page, server, { "page.css": "h1 { color: rgb(1, 2, 3) }", "page.js": 'order.push("延后")' });
  model.push({ calls: [["present_files", { filepaths: await writeOutputs(page, server, files) }]] }, { text: "Here." });
  await say(page, "Show");
  await answered(page, "Here.");
  return async (name) => {
    await page.keyboard.press("Escape");
    await button(page, name).click();
  };
}

test("documents, tables and pages are previewed", async ({ page, open, model }) => {
  test.slow(); // The readers are compiled first.
  const show = await present(page, await open(), model);
  const preview = page.getByRole("dialog");
  const rows = (): Promise<(string | null)[][]> =>
    preview
      .locator("tbody tr")
      .evaluateAll((all) => all.map((row) => Array.from(row.children, (cell) => cell.textContent)));

  await test.step("a PDF's pages are fetched as they are reached, and one that fails can be tried again", async () => {
    const asked = new Set<string | null>();
    const [arrived, arrive] = gate();
    await page.route(/view=page/, async (route) => {
      const number = new URL(route.request().url()).searchParams.get("page");
      const fails = number === "30" && !asked.has(number);
      asked.add(number);
      await arrived;
      await (fails ? route.abort() : route.continue());
    });
    await show("报告.pdf");
    await expect(preview.getByRole("status")).toBeVisible();
    arrive();
    await expect(preview.getByText("第1部分：西区增长最快")).toHaveAttribute("fill", "#000000ff", { timeout: 120_000 });
    await expect(preview.getByText("Part 1")).toHaveAttribute("fill", "transparent");
    await preview.getByText("Page 30 of 30").scrollIntoViewIfNeeded();
    await button(preview, "Try again").click();
    await expect(preview.getByText("第30部分")).toBeVisible();
    expect(asked.size).toBeLessThan(10);
    await expect(preview.getByText("第1部分")).toHaveCount(0);
    await page.unrouteAll();
    await button(preview, "Text").click();
    await expect(preview.locator("pre")).toContainText("第17部分");
  });

  await test.step("CSV", async () => {
    await show("sales.csv");
    await expect.poll(rows).toEqual([
      ["1", "地区", "备注", "金额"],
      ["2", "西区", "第一行\n第二行", "1,402"],
      ["3", "南区", "", "371"],
    ]);
    await show("old.csv");
    await expect.poll(rows).toEqual([
      ["1", "地区", "金额"],
      ["2", "西区", "402"],
    ]);
    await preview.getByLabel("Encoding").selectOption("windows-1252");
    await expect(preview).toContainText("µØÇø");
    await show("big.csv");
    await expect(preview).toContainText(/Only the start.*Showing 200 of [\d,]+\+ rows/);
    await button(preview, "Show more rows").dblclick();
    expect((await rows()).at(-1)).toEqual(["400", "399", "item 399", "399,5"]);
  });

  await test.step("office files", async () => {
    await show("book.xlsx");
    await expect.poll(rows, { timeout: 120_000 }).toEqual([
      ["1", "task", "note"],
      ["2", "[draft]", 'says "hi",\nthen goes'],
      ["3 (hidden)", "secret", ""],
      ["20", "far", ""],
    ]);
    await preview.getByLabel("Sheet").selectOption("二季度");
    await expect.poll(rows).toEqual([["2", "", "西区"]]);
    await show("letter.docx");
    await expect(preview).toContainText("It takes 3~5 days or 6~8 weeks, and costs $5 or $6.");
    await show("talk.pptx");
    await expect(preview).toContainText(/Slide 1.*春季上新/);
    await show("broken.docx");
    await expect(preview.getByRole("alert")).toContainText("This is damaged");
  });

  await test.step("a page's scripts run on a click, in their order", async () => {
    const frame = preview.locator("iframe").contentFrame();
    await show("counter.html");
    await expect(frame.getByRole("heading")).toHaveCSS("color", "rgb(1, 2, 3)");
    await expect(frame.locator("i")).toHaveCount(0);
    await button(preview, "Run scripts").dblclick();
    await expect(frame.locator("p, i")).toHaveText(["written", "inline,延后,module,ready"]);
    await expect(frame.getByRole("heading")).toHaveCSS("color", "rgb(1, 2, 3)");
    await frame.getByText("Add one").press("Enter");
    await frame.getByText("Add ten").press("Enter");
    await expect(frame.locator("output")).toHaveText("11");
    await button(preview, "Stop scripts").click();
    await expect(frame.locator("output")).toHaveText("0");
  });

  for (const each of looks) {
    const { t, look } = await viewer(page, each);
    const screens = {
      "报告.pdf": "第1部分",
      "old.csv": t.files.guessed,
      "big.csv": "item 7",
      "book.xlsx": "far",
      "letter.docx": "Dear Ann",
      "broken.docx": t.refusals.document_damaged,
    };
    for (const [name, shows] of Object.entries(screens)) {
      await show(name);
      await look(`preview-${name}`, shows);
    }
    await show("counter.html");
    await button(preview, t.files.run).click();
    await look("preview-running", preview.locator("iframe").contentFrame().getByText("Add ten"));
  }
});
