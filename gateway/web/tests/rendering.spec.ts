import { expect } from "./harness";
import { answered, button, replies, say, test } from "./harness/chat";
import { gate } from "./harness/model";
import { elsewhere } from "./harness/probes";
import { looks, viewer } from "./harness/screens";

const other = elsewhere();
const fence = "```";

const prose = `It takes 3~5 days or 6~8 weeks, and costs $5 and $6. 详见 https://example.com/a。下一句。

3. Bronze
2. Silver`;

const rich = String.raw`Growth is $g = \frac{q_2}{q_1} - 1$, and water is \(\ce{H2O}\).[^1] 西区增长最快[citation:2026 年销售报告](https://www.example.com/report)。

\[
\int_0^\infty e^{-x^2}\,dx = \frac{\sqrt\pi}{2}
\]

Not $\frac{1}{$, and not [^a-z].

${fence}mermaid
flowchart LR
  A[收到订单] --> B{In stock?}
  B -->|yes| C[Ship<br>today]
  B -->|no| D[通知采购部门]
${fence}

${fence}mermaid
flowchart LR
  A -->
${fence}

[^1]: From the **ledger**.`;

test("mathematics, diagrams and citations are drawn, and their code is fetched only then", async ({
  page,
  open,
  model,
}) => {
  const fetched: string[] = [];
  page.on("request", (request) => request.resourceType() === "script" && fetched.push(request.url()));
  test.slow();
  await open();
  model.push({ text: prose });
  await say(page, "Plain");
  await answered(page, "It takes 3~5 days or 6~8 weeks, and costs $5 and $6.");
  const reply = replies(page).last();
  await expect(reply.getByRole("link")).toHaveAttribute("href", "https://example.com/a");
  await expect(reply.getByRole("listitem").last()).toHaveAttribute("value", "2");
  // These are the scripts that web_test.go measures.
  const named = [...(await (await page.request.get(page.url())).text()).matchAll(/"\.(\/static\/[^"]+\.js)"/g)];
  expect(
    fetched
      .map((url) => new URL(url).pathname)
      .filter((path) => !path.includes("changes.worker"))
      .sort(),
  ).toEqual(named.map(([, path]) => path).sort());

  // On a slow network a formula shows as its source, and so does a diagram until its last line has come.
  const [[fast, speedUp], [finished, finish]] = [gate(), gate()];
  await page.route(/katex/, (route) => fast.then(() => route.continue()));
  const middle = rich.indexOf("B -->|no|");
  model.push({ text: [rich.slice(0, middle), finished, rich.slice(middle)] });
  await say(page, "Rich");
  await expect(reply).toContainText(String.raw`$g = \frac{q_2}{q_1} - 1$`);
  await expect(reply.locator("pre")).toContainText("In stock?");
  speedUp();
  await expect(reply.locator("math")).toHaveCount(3);
  expect(fetched.filter((url) => /diagram|mermaid/.test(url))).toEqual([]);
  finish();
  const diagram = reply.getByRole("img", { name: "Diagram" });
  await expect(diagram).toHaveAttribute("src", new RegExp(encodeURIComponent("通知采购部门")));
  await expect(reply).toContainText(/could not be drawn.*line 2/);
  await expect(reply).toContainText(String.raw`Not $\frac{1}{$, and not [^a-z].`);
  await button(reply, "Source").dblclick();
  await expect(reply.locator("pre").first()).toContainText("In stock?");

  await expect(reply.getByRole("link", { name: "2026 年销售报告 example.com" })).toHaveAttribute("href", /\/report$/);
  await button(reply, "Note 1").click();
  await expect(reply.getByText("From the ledger.")).toBeFocused();

  for (const each of looks) {
    const { t, look } = await viewer(page, each);
    await expect(page.getByText(t.replies.notDrawn)).toBeVisible();
    await expect(page.locator("math")).toHaveCount(3);
    await page
      .locator("math")
      .first()
      .evaluate((math) => math.scrollIntoView({ block: "start" }));
    await look("rich-reply", page.getByRole("img", { name: t.replies.diagram }));
  }
});

test.describe(() => {
  // Without the page's policy, so that it is the workspace itself that is tested.
  test.use({ bypassCSP: true });

  test("a formula or a diagram cannot run script, fetch or navigate, and each kind of diagram is drawn", async ({
    page,
    context,
    open,
    model,
  }) => {
    await open();
    const site = other.url();
    const diagrams = [
      `%%{init: {"securityLevel": "loose", "imageLabels": true, "themeCSS": "* { background: url(${site}/css) }"}}%%
      flowchart LR
      A["<img src='${site}/label' class=planted onerror=alert(1)>"] --> B@{ img: "${site}/shape" }
      click A "${site}/click"`,
      "sequenceDiagram\nAnn->>Bo: 你好",
      "classDiagram\nA <|-- B",
      "stateDiagram-v2\n[*] --> On",
      "erDiagram\nA ||--o{ B : has",
      'pie\n"Tea": 3\n"Coffee": 1',
      "gantt\ndateFormat YYYY-MM-DD\nPlan: 2026-01-01, 3d",
      "mindmap\n  root\n    leaf",
      "timeline\n2026 : Launch",
      "xychart-beta\nbar [1, 2]",
    ];
    const formulas = String.raw`$\href{${site}/link}{x}$ $\includegraphics{${site}/picture}$ $\htmlClass{planted}{x}$ $\text{<img src=x class=planted>}$ $\def\a{\a}\a$`;
    model.push({ text: [formulas, ...diagrams.map((source) => `${fence}mermaid\n${source}\n${fence}`)].join("\n\n") });
    const policy = context.waitForEvent("response", (response) => response.url().includes("diagram.worker"));
    await say(page, "Draw");
    const pictures = replies(page).getByRole("img", { name: "Diagram" });
    await expect(pictures).toHaveCount(diagrams.length, { timeout: 90_000 });
    for (const picture of await pictures.all()) await picture.evaluate((image: HTMLImageElement) => image.decode());
    await expect(replies(page).locator("math")).toHaveCount(4);
    await pictures.first().click();
    await expect(page.locator(".planted, .markdown :is(a, script, iframe, img:not([src^=data]))")).toHaveCount(0);
    expect([other.reached, context.pages().length]).toEqual([[], 1]);
    expect((await policy).headers()["content-security-policy"]).toBe("default-src 'none'; script-src 'self'");
  });
});
