import { expect } from "./harness";
import { answered, button, choose, composer, go, post, say, test } from "./harness/chat";
import { startModel } from "./harness/model";
import { looks, viewer } from "./harness/screens";

const learned = (content: string) => ({
  text: JSON.stringify({ newFacts: [{ content, category: "preference", confidence: 1 }] }),
});

test("an agent is made, chosen, kept by its conversation, and has a memory of its own", async ({
  page,
  context,
  open,
  model,
}) => {
  test.slow();
  const learner = await startModel();
  const server = await open({
    config: {
      models: [
        model.config,
        { ...model.config, name: "fast", model: "fast", display_name: "Fast model" },
        { ...learner.config, name: "learner" },
      ],
      memory: { enabled: true, debounce_seconds: 0.01, model_name: "learner" },
    },
    files: {
      "agents/translator/SOUL.md": "Translate.",
      "agents/translator/config.yaml": "description: Translates to and from Chinese",
    },
  });
  const [form, name] = [page.getByRole("dialog"), "合同审阅"];
  const second = await context.newPage();
  await second.goto(`${server.url}/workspace/capabilities?tab=agents`);
  await choose(page, "Agent: Default agent", "Manage agents");
  await expect(page.getByRole("main").getByRole("listitem")).toContainText("Shared");
  await button(page, "New agent").click();
  await form.getByLabel("Name").fill(name);
  await form.getByLabel("Instructions").fill("Find the risky clauses.");
  await form.getByLabel("Model").selectOption("fast");
  await form.getByRole("combobox", { name: "Tools" }).selectOption("some");
  await form.getByLabel("Read files").check();
  await button(form, "Save").dblclick();
  await expect(form).toBeHidden();

  // Two windows edit it at once, and both edits stay.
  await button(page, `Edit: ${name}`).click();
  await button(second, `Edit: ${name}`).click();
  await second.getByLabel("Instructions").fill("Find the risky clauses, and quote them.");
  await button(second, "Save").click();
  await expect(second.getByRole("dialog")).toBeHidden();
  await form.getByLabel("Description").fill("Reads contracts");
  await button(form, "Save").click();
  await expect(second.getByText("Reads contracts")).toBeVisible();
  await second.getByRole("link", { name: `Memory: ${name}` }).click();
  await expect(second.getByText("Memory grows as you chat")).toBeVisible();

  await go(page, "/workspace");
  await choose(page, "Agent: Default agent", name);
  await page.reload();
  await expect(button(page, "Model: Fast model")).toBeVisible();
  model.push({ text: "Clause 4." }, { text: "Clause 9." });
  // After the failure, the two turns may be read together or one by one.
  learner.push({ status: 400 }, learned("Signs for a tea shop"), learned("Signs for a tea shop"));
  await say(page, "I sign for a tea shop");
  await answered(page, "Clause 4.");
  await expect(second.getByText("because the model failed")).toBeVisible();
  await expect(second.getByText("Memory grows")).toBeHidden();

  await page.reload();
  await button(page, `Agent: ${name}`).click();
  await expect(page.getByRole("menuitemradio", { name: "Default agent" })).toBeDisabled();
  await page.keyboard.press("Escape");
  await say(page, "And the next?");
  await answered(page, "Clause 9.");
  const { model: used, tools = [], messages } = model.requests[1] ?? {};
  expect([used, messages?.[0]?.content]).toEqual([
    "fast",
    expect.stringMatching(/Your name is 合同审阅. Reads contracts.*quote them/s),
  ]);
  expect(tools.map((tool) => tool.function.name).filter((tool) => /_file$|bash/.test(tool))).toEqual(["read_file"]);
  await expect(second.getByText("Signs for a tea shop")).toBeVisible();
  await expect(second.getByText("because the model failed")).toBeHidden();
  const [chat, memory] = [page.url(), second.url()];
  await second.getByRole("combobox", { name: "Agent" }).selectOption("Default agent");
  await expect(second.getByText("Nothing is remembered yet")).toBeVisible();

  learner.stop(); // so that the screens have its notice
  model.push({ text: "Clause 12." });
  await say(page, "And then?");
  await answered(page, "Clause 12.");
  for (const each of looks.toReversed()) {
    const { t, look } = await viewer(page, each);
    await look("agent-memory", t.memory.learning.failing, memory);
    await look("agents", "Reads contracts", "?tab=agents");
    await button(page, `${t.common.edit}: ${name}`).click();
    await look("agent-form", t.agents.groups.bash as string);
    await go(page, chat);
    await look("agent-chat", button(page, `${t.agents.one}: ${name}`));
    await button(page, `${t.agents.one}: ${name}`).click();
    await look("agent-picker", t.agents.kept);
  }
  await page.keyboard.press("Escape");

  // Once it is deleted, its conversation says so, and goes on with another.
  await go(second, "?tab=agents");
  await button(second, `Delete: ${name}`).click();
  await button(second.getByRole("dialog"), "Delete").dblclick();
  await expect(second.getByRole("link", { name: "Chat: translator" })).toBeFocused();
  await say(page, "Still there?");
  await expect(page.getByRole("alert")).toHaveText("That agent no longer exists.");
  await choose(page, /^Agent: .*\(deleted\)$/, "translator");
  model.push({ text: "还在。" });
  await composer(page).press("Enter");
  await answered(page, "还在。");
  await page.reload();
  await expect(button(page, "Agent: translator")).toBeVisible();
});

test("memory says when it is off, or its model is scripted", async ({ page, open }) => {
  const scripted = { name: "demo", use: "scripted", script: "script.yaml" };
  for (const [config, words] of [
    [{ memory: { enabled: false } }, "Memory is switched off"],
    [{ memory: { enabled: true }, models: [scripted] }, "only plays a script"],
  ] as const) {
    await open({ config, files: { "script.yaml": "replies: [{text: Hello}]" } });
    await go(page, "/workspace/capabilities?tab=memory");
    await expect(page.getByRole("main")).toContainText(new RegExp(`${words}.*Nothing is remembered yet$`));
    await post(page, "/api/memory/facts", { content: "Likes tea" });
    await expect(page.getByText("Likes tea")).toBeVisible();
  }
});
