// The screens of branches, context and search, as pages.spec.ts checks the others.

import { answered, button, choose, hand, say } from "./harness/chat";
import { looks, viewer } from "./harness/screens";
import { store, test } from "./harness/shared";

test("the screens of a conversation are accessible and fit", async ({ page, model }) => {
  test.slow();
  await store(
    page,
    "trip",
    ["周末去杭州，哪里可以喝到正宗的龙井茶？", "可以去梅家坞或龙井村，那里的茶农会现炒现泡。"],
    "杭州行程",
  );
  await page.goto(
    await store(page, "tea", ["Which tea keeps best?", "Oolong keeps for two years."], "Tea for the office"),
  );
  model.push({ text: "Yes, in a tin." }, { text: "They chose oolong, kept in a tin." });
  await say(page, "Away from light?");
  await answered(page, "in a tin");
  await choose(page, /^Context/, "Compact now");
  await page.getByText("Compacted here").waitFor();
  model.push(
    { text: "About 80 °C." },
    { text: "Hot." },
    { text: "For 龙井, let the water cool to", ending: "length" },
    { status: 401 },
  );
  await say(page, "How hot?");
  await answered(page, "80 °C");
  await button(page, "Edit").last().click();
  await page.getByLabel("New wording").fill("How hot should the water be?");
  await button(page, "Resend").click();
  await answered(page, "Hot.");
  await button(page, "Regenerate").last().click();
  await answered(page, "cool to");
  await say(page, "Go on");
  await answered(page, "credentials");
  await hand(page, "drop", { "suppliers.csv": "name\n" });

  for (const look of looks) {
    const { t, look: see } = await viewer(page, look);
    await see("chat-branches", t.chat.compacted);
    await page.locator(".gauge").click();
    await see("chat-gauge", t.chat.compactHint);
    await page.keyboard.press("Escape");
    await button(page, t.common.edit).last().click();
    await see("chat-edit", t.chat.editHint);
    await button(page, t.common.cancel).click();
    if (look.size === "phone") await button(page, t.common.sidebar).click();
    await page.getByRole("searchbox").fill("龙井");
    await see("chat-search", "梅家坞");
  }
});
