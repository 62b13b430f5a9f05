// Browser API v1. Every test runs in both UI modes.

import { expect, password } from "./harness";
import { button, choose, downloaded, test } from "./harness/chat";
import { gate } from "./harness/model";
import { converse, homeOf, modes, probeBundle, probePage, record, shown, sidebarLink } from "./harness/plugins";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

for (const mode of modes) {
  test(`a page gets its context, and is aborted and then disposed of: ${mode}`, async ({ page, open }) => {
    const server = await open({ config: { plugins: [record(probeBundle(), mode)] } });
    await converse(page, "mine", [{ type: "human", content: "Hello" }]);
    await expect(sidebarLink(page, "Probe").locator(".lucide-bell")).toBeVisible();
    await sidebarLink(page, "Probe").click();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("Probe page");
    await expect(shown(page, mode).getByText("Mounted for no thread")).toBeVisible();
    const home = await homeOf(page, mode);
    const events = (): Promise<string[]> => home.evaluate(() => probe.events);

    const posted = page.waitForRequest(/actions\/search$/);
    const seen = await home.evaluate(async () => {
      const { root, context } = probe.mounts[0] as (typeof probe.mounts)[0];
      const outcome = (work: Promise<unknown>): Promise<unknown> => work.catch((error: Error) => error.message);
      localStorage.setItem("draft", "kept");
      return {
        root: [root.localName, (root.parentNode as ShadowRoot).mode],
        context: [context.namespace, context.locale, context.settings],
        stored: localStorage.getItem("draft"),
        search: await outcome(context.callBackend("search", { query: "" })),
        invalid: await outcome(context.callBackend("get", { id: "none" })),
        undeclared: await outcome(context.callBackend("list", {})),
        missing: await outcome(context.openConversation("none")),
      };
    });
    expect(seen).toEqual({
      root: ["div", "open"],
      context: ["community.bookmarks", "en-US", { enabled: true }],
      stored: "kept",
      search: { items: [], total: 0 },
      invalid: "Invalid plugin action input.",
      undeclared: "The plugin declares no such action.",
      missing: "This conversation no longer exists.",
    });
    await expect(page).toHaveURL(server.url + probePage);
    const { id } = await (await page.request.get(`${server.url}/api/v1/auth/me`)).json();
    expect((await posted).headers()["x-deerflow-plugin-viewer"]).toBe(id);

    // The theme changes in place, and the language by mounting again.
    const text = shown(page, mode).getByText("Mounted");
    await expect(text).toHaveCSS("--primary", "#1f6b4f");
    await page.emulateMedia({ colorScheme: "dark" });
    await expect(text).toHaveCSS("--primary", "#7ccba5");
    await choose(page, /^Account and settings/, "中文");
    await expect(sidebarLink(page, "探针")).toBeVisible();
    await expect.poll(events).toEqual(["mount en-US", "abort", "dispose", "mount zh-CN"]);

    // A result that comes after the page is left is not handed over.
    const [[asked, ask], [held, release]] = [gate(), gate()];
    await page.route(/actions\/search$/, async (route) => {
      ask();
      await held;
      await route.continue();
    });
    const late = home.evaluate(() =>
      probe.mounts[1]?.context.callBackend("search", { query: "" }).catch((error: Error) => error.name),
    );
    await asked;
    await home.evaluate(() => probe.mounts[1]?.context.openConversation("mine"));
    await expect(page).toHaveURL(`${server.url}/workspace/chats/mine`);
    await expect.poll(async () => (await events()).slice(4)).toEqual(["abort", "dispose"]);
    release();
    expect(await late).toBe("AbortError");
  });

  test(`an action is given its conversation and the services: ${mode}`, async ({ page, open }) => {
    const server = await open({ config: { plugins: [record(probeBundle(), mode)] } });
    await converse(page, "unanswered", [{ type: "human", content: "Anyone?" }]);
    await converse(page, "tea", [
      { type: "human", content: "<uploaded_files>\n- a.txt\n</uploaded_files>\n\nWhich tea?" },
      { type: "ai", content: "", tool_calls: [{ id: "c", name: "ls", args: {} }] },
      { type: "tool", content: "tool output", tool_call_id: "c" },
      { type: "ai", id: "answer", content: "<think>Hmm.</think>Green." },
      { type: "human", name: "todo_reminder", content: "a reminder" },
      { type: "ai", content: "hidden", additional_kwargs: { hide_from_ui: true } },
    ]);
    await page.goto(`${server.url}/workspace/chats/tea`);
    await expect(button(page, "Probe actions").locator(".lucide-puzzle")).toBeVisible();
    const home = await homeOf(page, mode);
    const read = async (run: number): Promise<unknown> => {
      await home.waitForFunction((run) => probe.runs[run], run, { polling: 20 });
      return home.evaluate(async (run) => {
        const { context, services } = probe.runs[run] as (typeof probe.runs)[0];
        const { thread, messages } = context;
        const [text, answer] = [services.conversationText(context), services.latestVisibleAnswer({ thread })];
        return [thread.thread_id, messages?.length, await text, await answer];
      }, run);
    };

    await button(page, "Probe actions").click();
    await expect(page.getByRole("menuitem")).toHaveText(["Export in en-US"]);
    await page.keyboard.press("Enter");
    expect(await read(0)).toEqual(["tea", 6, "Which tea?\n\nGreen.", { id: "answer", text: "Green." }]);
    await home.evaluate(async () => {
      await navigator.clipboard.writeText("Copied tea");
      probe.runs[0]?.services.showMessage("<b>Done</b>");
    });
    await expect(page.locator(".toast")).toHaveText("Bookmarks<b>Done</b>");
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("Copied tea");
    const save = (): void => {
      const href = URL.createObjectURL(new Blob(["Green."]));
      Object.assign(document.createElement("a"), { href, download: "tea.txt" }).click();
    };
    expect(await downloaded(page, () => home.evaluate(save))).toEqual(["tea.txt", "Green."]);
    await home.evaluate(() => probe.finish(new Error("out of tea")));
    await expect(page.getByText("The action failed.")).toBeVisible();

    // From the sidebar, for a conversation that is not open.
    await choose(page, "Actions for unanswered", "Export in en-US");
    expect(await read(1)).toEqual(["unanswered", 1, "Anyone?", null]);
    const openPage = (id: string): void => probe.runs[1]?.services.openPluginPage(id, "unanswered");
    await expect(home.evaluate(openPage, "other")).rejects.toThrow("no such page");
    await home.evaluate(openPage, "main");
    await expect(page).toHaveURL(`${server.url}${probePage}?thread=unanswered`);
    await expect(shown(page, mode).getByText("Mounted for unanswered")).toBeVisible();

    await choose(page, /^Account and settings/, "中文");
    await page.locator(".thread > button").first().click();
    await expect(page.getByRole("menuitem", { name: "导出 in zh-CN" })).toBeVisible();
  });

  test(`a page opened for one account cannot act for the next: ${mode}`, async ({ page, open, request }) => {
    const server = await open({ config: { plugins: [record(probeBundle(), mode)] } });
    await sidebarLink(page, "Probe").click();
    await expect(shown(page, mode).getByText("Mounted")).toBeVisible();
    const home = await homeOf(page, mode);

    // The cookie changes, and the page is not told.
    server.run(["user", "add", "other@example.com", "--password-stdin"], password);
    const form = { username: "other@example.com", password };
    await request.post(`${server.url}/api/v1/auth/login/local`, { form });
    await page.context().addCookies((await request.storageState()).cookies);
    const refused = page.waitForResponse(/actions\/search$/);
    await home.evaluate(() => void probe.mounts[0]?.context.callBackend("search", { query: "" }).catch(() => {}));
    expect((await refused).status()).toBe(409);

    await expect(button(page, /other@example.com$/)).toBeVisible();
    await expect(shown(page, mode).getByText("Mounted")).toBeVisible();
    const events = await (await homeOf(page, mode)).evaluate(() => probe.events);
    expect(events).toEqual(["mount en-US"]); // All that the module had kept went with its account.
  });
}
