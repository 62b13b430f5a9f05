import { bundle, expect, expectAccessible } from "./harness";
import { answered, post, test } from "./harness/chat";
import { gate } from "./harness/model";

test("a run that a plugin's job starts streams, and names the plugin", async ({ page, open, model }) => {
  const grant = { jobs: true, threads: "run" };
  await open({ config: { plugins: [{ use: bundle("testdata/guests/errands"), grant }] } });
  const [held, release] = gate();
  model.push({ text: ["Two issues ", held, "are new."] });
  const job = { do: { runs: [{ title: "Morning digest", prompt: "What is new?" }] } };
  await post(page, "/api/plugins/test.errands/actions/do", { schedule: [job] });

  await page.getByRole("link", { name: "Morning digest" }).click();
  const prompt = page.getByRole("article", { name: "Plugin" });
  await expect(prompt).toContainText("Sent by the plugin Errands");
  await expect(prompt).toContainText("What is new?");
  await expect(page.getByRole("article", { name: "You" })).toHaveCount(0);
  await expect(page.getByText("Two issues")).toBeVisible();
  release();
  await answered(page, "Two issues are new.");
  await expectAccessible(page);
});
