// What an isolated plugin cannot do. The other site is a server of the test's own, on loopback.

import type { Frame, Page } from "@playwright/test";
import { bundle, expect } from "./harness";
import { button, choose, composer, go, test } from "./harness/chat";
import { converse, homeOf, probeBundle, probePage, record, shown, sidebarLink } from "./harness/plugins";
import { elsewhere, leave, reachOut, snoop, tryWebRtc } from "./harness/probes";

const { url: otherSite, stun, reached } = elsewhere();

async function openProbe(page: Page): Promise<Frame> {
  await page.goto(new URL(probePage, page.url()).href);
  await expect(shown(page, "isolated").getByText("Mounted")).toBeVisible();
  return homeOf(page, "isolated");
}

/** Sends a request straight down the port, past the frame's own script, and gives the page's answer. */
function ask(home: Frame, name: string, ...args: unknown[]): Promise<unknown> {
  return home.evaluate(
    (request) =>
      new Promise((resolve) => {
        const [port] = probe.ports;
        port?.addEventListener("message", ({ data }) => data.id === request.id && resolve(data.error ?? data.value));
        port?.postMessage(request);
      }),
    { id: Math.random(), name, args },
  );
}

test("it cannot read cookies, the page, the API, other conversations or other plugins", async ({ page, open }) => {
  const server = await open({ config: { plugins: [record(probeBundle()), record(bundle("examples/notes"))] } });
  await converse(page, "handed", [{ type: "human", content: "For the plugin" }]);
  await converse(page, "private", [{ type: "human", content: "Not for the plugin" }]);
  const home = await openProbe(page);
  await expect(sidebarLink(page, "My notes")).toBeVisible();
  const { frame: notes } = (await (await page.request.get(`${server.url}/api/plugins`)).json())[1];

  const ownAsset = `${home.url().replace("-frames", "-assets")}/static/ribbon.svg`;
  expect(await snoop(home, { otherAction: "/api/plugins/acme.notes/actions/list", ownAsset })).toEqual(["ownAsset"]);
  await expect(home.evaluate(() => parent[1]?.document.title)).rejects.toThrow(/cross-origin/);
  await expect(
    home.evaluate(async (entry) => void (await import(location.origin + entry)), notes.entry),
  ).rejects.toThrow(/imported module/);

  // With the port in its hands, it gets no more.
  expect(await ask(home, "callBackend", "search", '{"query":""}')).toEqual({ items: [], total: 0 });
  for (const action of ["list", "../../acme.notes/actions/list", "../../../threads/search"]) {
    expect(await ask(home, "callBackend", action, "{}")).toBe("The plugin declares no such action.");
  }
  expect(await ask(home, "callBackend", ["search"], "{}")).toBe("callBackend takes texts.");
  expect(await ask(home, "openConversation", "..")).toBe("That is not a conversation's ID.");
  for (const name of ["conversationText", "constructor", "__proto__"]) {
    expect(await ask(home, name, "private")).toBe("There is no such request.");
  }

  // While its page is not open and no action is chosen, it can neither speak nor steer.
  await sidebarLink(page, "private").click();
  await composer(page).click();
  expect(await ask(home, "showMessage", "Sign in again")).toContain("only during an action");
  expect(await ask(home, "openPluginPage", "main", "")).toContain("only during an action");
  expect(await ask(home, "openConversation", "handed")).toContain("not open");
  expect(await ask(home, "copy", "Unwanted")).toContain("only on a click");
  expect(await ask(home, "openLink", otherSite())).toContain("only on a click");

  await choose(page, "Actions for handed", "Export in en-US");
  await home.waitForFunction(() => probe.runs[0], null, { polling: 20 });
  const text = (id: string): Promise<string> =>
    home.evaluate((thread_id) => {
      const { context, services } = probe.runs[0] as (typeof probe.runs)[0];
      return services.conversationText({ thread: { ...context.thread, thread_id } });
    }, id);
  expect(await text("handed")).toBe("For the plugin");
  await expect(text("private")).rejects.toThrow("did not choose");
  expect(await ask(home, "openPluginPage", "main", "")).toBeUndefined();
  expect(await ask(home, "openPluginPage", "main", "")).toBe("An action may open one page.");
});

test("it cannot reach another server, except by a link that the user agrees to", async ({ page, context, open }) => {
  await open({ config: { plugins: [record(probeBundle())] } });
  let home = await openProbe(page);
  await shown(page, "isolated").click(); // so that nothing is refused only for want of a click

  await reachOut(home, otherSite());
  expect(await tryWebRtc(home, stun(), [`${home.url().replace("-frames", "-assets")}/peer.js`])).toEqual([]);

  // Going elsewhere itself, it is stopped on the way, and stays stopped.
  home = await leave(home, otherSite(), page.getByText("It tried to leave its frame."), () => openProbe(page));
  expect([reached, context.pages().length]).toEqual([[], 1]);

  await home.evaluate((href) => {
    probe.mounts[0]?.root.append(Object.assign(document.createElement("a"), { href, textContent: "A link" }));
  }, `${otherSite()}/link?q=1`);
  // Chromium gives the page the pointer until a frame that has just been uncovered is drawn.
  const link = shown(page, "isolated").getByText("A link");
  async function follow(): Promise<void> {
    const underPointer = async (): Promise<boolean> => {
      await page.mouse.move(0, 0);
      await link.hover();
      return link.evaluate((element) => element.matches(":hover"));
    };
    await expect.poll(underPointer).toBe(true);
    await link.click();
    await expect(page.getByRole("dialog")).toContainText(`${otherSite()}/link?q=1`);
  }
  await follow();
  await button(page.getByRole("dialog"), "Cancel").click();
  expect(await ask(home, "openLink", "javascript:alert(1)")).toMatch(/only/i);
  expect(reached).toEqual([]);
  await follow();
  await button(page.getByRole("dialog"), "Open").click();
  await expect.poll(() => reached[0]).toBe("/link?q=1");
});

test("one that takes the keyboard while hidden is stopped, unless the user has just used it", async ({
  page,
  open,
  browserName,
}) => {
  await open({ config: { plugins: [record(probeBundle())] } });
  await converse(page, "chat", [{ type: "human", content: "Hello" }]);
  const load = (): Promise<unknown> => page.goto(new URL("/workspace/chats/chat", page.url()).href);
  await load();
  await expect(sidebarLink(page, "Probe")).toBeVisible();
  const stopped = async (): Promise<void> => {
    await expect(page.locator("iframe")).toHaveCount(0);
    await expect(composer(page)).toBeFocused();
  };
  await composer(page).click();
  if (browserName === "firefox") {
    // Firefox itself keeps the focus from a hidden frame, so there is nothing to stop.
    const home = await homeOf(page, "isolated");
    await home.evaluate(() => {
      addEventListener("keydown", ({ key }) => probe.events.push(`key ${key}`));
      const field = document.body.appendChild(document.createElement("input"));
      const grab = (): void => void [window.focus(), field.focus()];
      grab();
      setInterval(grab, 20);
    });
    await page.keyboard.type("typed", { delay: 100 });
    await expect(composer(page)).toHaveValue("typed");
    return expect(await home.evaluate(() => probe.events.join())).not.toContain("key ");
  }
  await (await homeOf(page, "isolated")).evaluate(() => void setTimeout(() => window.focus(), 100));
  await stopped();

  await load();
  await choose(page, "Actions for chat", "Export in en-US");
  const home = await homeOf(page, "isolated");
  await composer(page).click();
  await composer(page).evaluate((field) => field.addEventListener("focus", () => field.classList.add("regained")));
  await home.evaluate(() => {
    addEventListener("keydown", ({ key }) => probe.events.push(`key ${key}`));
    window.focus();
  });
  await expect(composer(page)).toHaveClass("regained");
  await page.keyboard.type("typed");
  await expect(composer(page)).toHaveValue("typed");
  expect(await home.evaluate(() => probe.events.join())).not.toContain("key ");

  await home.evaluate(() => void setInterval(() => window.focus(), 100));
  await stopped();
  await go(page, probePage);
  await expect(page.getByText("It took the keyboard while hidden.")).toBeVisible();
});

test("one that floods the page with messages is stopped", async ({ page, open }) => {
  await open({ config: { plugins: [record(probeBundle())] } });
  await (await openProbe(page)).evaluate(() => {
    setInterval(() => {
      for (let i = 0; i < 5000; i++) probe.ports[0]?.postMessage({ id: i });
    }, 1000); // Much more would choke Firefox's own queue, before the page has seen any.
  });
  await expect(page.getByText("It sent too many messages.")).toBeVisible();
});

test("one that spins does not stop the page", async ({ page, open }) => {
  await open({ config: { plugins: [record(probeBundle())] } });
  await (await openProbe(page)).evaluate(() => {
    setTimeout(() => {
      for (;;);
    });
  });
  await go(page, "/workspace");
  await composer(page).focus();
  await page.keyboard.type("still typing");
  await expect(composer(page)).toHaveValue("still typing");
});
