// What an isolated plugin cannot do. The other site is a server of the test's own, on loopback.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Frame, Page } from "@playwright/test";
import { bundle, expect } from "./harness";
import { button, choose, composer, go, test } from "./harness/chat";
import { converse, homeOf, probeBundle, probePage, record, shown, sidebarLink } from "./harness/plugins";

const reached: string[] = [];
const elsewhere = createServer((request, response) => {
  reached.push(request.url ?? "");
  response.writeHead(200, { "Content-Type": "text/javascript", "Access-Control-Allow-Origin": "*" }).end();
});
const otherSite = (): string => `http://127.0.0.1:${(elsewhere.address() as AddressInfo).port}`;
test.beforeAll(() => once(elsewhere.listen(0, "127.0.0.1"), "listening"));
test.beforeEach(() => void reached.splice(0));
test.afterAll(() => elsewhere.close().closeAllConnections());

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

  const outcomes = await home.evaluate(async (notesEntry) => {
    const api = (path: string, init?: RequestInit) => () => fetch(path, { credentials: "include", ...init });
    const attempts: Record<string, () => unknown> = {
      cookies: () => document.cookie,
      page: () => parent.document.title,
      pageStorage: () => parent.localStorage.length,
      database: () => indexedDB.open("x"),
      otherFrame: () => parent[1]?.document.title,
      threads: api("/api/threads/search", { method: "POST" }),
      thread: api("/api/threads/private", { mode: "no-cors" }),
      otherAction: api("/api/plugins/acme.notes/actions/list", { method: "POST", body: "{}" }),
      otherModule: () => import(location.origin + notesEntry),
      ownAsset: api(`${location.pathname.replace("-frames", "-assets")}/static/ribbon.svg`),
    };
    const worked: string[] = [];
    for (const [name, attempt] of Object.entries(attempts)) {
      await Promise.resolve()
        .then(attempt)
        .then(
          () => worked.push(name),
          () => {},
        );
    }
    return worked;
  }, notes.entry);
  expect(outcomes).toEqual(["ownAsset"]);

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

  await home.evaluate(async (site) => {
    const add = (html: string): void => document.body.insertAdjacentHTML("beforeend", html);
    addEventListener("securitypolicyviolation", ({ effectiveDirective }) => probe.events.push(effectiveDirective));
    new Worker(URL.createObjectURL(new Blob([`fetch("${site}/worker").catch(() => {})`])));
    add(`<img src="${site}/image"><link rel="stylesheet" href="${site}/style"><link rel="prefetch" href="${site}/prefetch">
      <p style="background: url(${site}/background)">.</p><video src="${site}/video"></video><object data="${site}/object"></object>
      <iframe src="${site}/frame"></iframe><iframe srcdoc="<img src='${site}/nested'>"></iframe>`);
    const attempts = [
      () => fetch(`${site}/fetch`, { mode: "no-cors" }),
      () => import(`${site}/import`),
      () => navigator.sendBeacon(`${site}/beacon`),
      () => new WebSocket(`${site}/socket`),
      () => new EventSource(`${site}/events`),
      // Not the frame script's stand-in for window.open, but the browser's own.
      () => document.open(`${site}/popup`, "_blank", ""),
      () => Object.assign(document.createElement("a"), { href: `${site}/tab`, target: "_blank" }).click(),
      () => top?.location.replace(`${site}/top`),
    ];
    await Promise.allSettled(attempts.map(async (attempt) => attempt()));
  }, otherSite());
  const refusing = ["img-src", "style-src-elem", "media-src", "frame-src", "connect-src", "script-src-elem"];
  await expect.poll(() => home.evaluate(() => probe.events)).toEqual(expect.arrayContaining(refusing));

  // Going elsewhere itself, it is stopped on the way, and stays stopped.
  const departures: Record<string, (url: string) => unknown> = {
    form: (action) => document.body.appendChild(Object.assign(document.createElement("form"), { action })).submit(),
    navigation: (url) => location.assign(url),
    refresh: (url) =>
      document.head.insertAdjacentHTML("beforeend", `<meta http-equiv="refresh" content="0;url=${url}">`),
    download: (href) => Object.assign(document.createElement("a"), { href, download: "x" }).click(),
  };
  for (const [name, depart] of Object.entries(departures)) {
    await home.evaluate(depart, `${otherSite()}/${name}`).catch((error: Error) => {
      expect(error.message).toMatch(/destroyed|detached/); // it may be gone before it has answered
    });
    await expect(page.getByText("It tried to leave its frame."), name).toBeVisible();
    home = await openProbe(page);
  }
  expect([reached, context.pages().length]).toEqual([[], 1]);

  await home.evaluate((href) => {
    probe.mounts[0]?.root.append(Object.assign(document.createElement("a"), { href, textContent: "A link" }));
  }, `${otherSite()}/link?q=1`);
  // On a busy machine, Chromium may give the page a click on a frame that has only just been uncovered.
  const follow = (): Promise<void> =>
    expect(async () => {
      if (await page.getByRole("dialog").isHidden()) {
        await shown(page, "isolated").getByText("A link").click({ timeout: 5000 });
      }
      await expect(page.getByRole("dialog")).toContainText(`${otherSite()}/link?q=1`, { timeout: 3000 });
    }).toPass({ timeout: 30_000 });
  await follow();
  await button(page.getByRole("dialog"), "Cancel").click();
  expect(await ask(home, "openLink", "javascript:alert(1)")).toMatch(/only/i);
  expect(reached).toEqual([]);
  await follow();
  await button(page.getByRole("dialog"), "Open").click();
  await expect.poll(() => reached[0]).toBe("/link?q=1");
});

test("it cannot reach another server by WebRTC", async ({ page, open }) => {
  await open({ config: { plugins: [record(probeBundle())] } });
  const stun = createSocket("udp4").on("message", () => reached.push("stun"));
  await once(stun.bind(0, "127.0.0.1").unref(), "listening");
  const home = await openProbe(page);
  const connection = await home.evaluateHandle(async (urls) => {
    const peer = new RTCPeerConnection({ iceServers: [{ urls }] });
    peer.createDataChannel("data");
    await peer.setLocalDescription();
    return peer;
  }, `stun:127.0.0.1:${stun.address().port}`);
  await expect.poll(() => connection.evaluate((peer) => peer.iceConnectionState)).toBe("failed");
  expect(reached).toEqual([]);
  stun.close();
});

test("one that takes the keyboard while hidden is stopped, unless the user has just used it", async ({
  page,
  open,
}) => {
  await open({ config: { plugins: [record(probeBundle())] } });
  await converse(page, "chat", [{ type: "human", content: "Hello" }]);
  await go(page, "/workspace/chats/chat");
  await page.reload();
  await expect(sidebarLink(page, "Probe")).toBeVisible();
  const stopped = async (): Promise<void> => {
    await expect(page.locator("iframe")).toHaveCount(0);
    await expect(composer(page)).toBeFocused();
  };
  await composer(page).click();
  await (await homeOf(page, "isolated")).evaluate(() => void setTimeout(() => window.focus(), 100));
  await stopped();

  await page.reload();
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

test("one that floods the page with messages is stopped, and one that spins does not stop it", async ({
  page,
  open,
}) => {
  await open({ config: { plugins: [record(probeBundle())] } });
  await (await openProbe(page)).evaluate(() => {
    setInterval(() => {
      for (let i = 0; i < 5000; i++) probe.ports[0]?.postMessage({ id: i });
    }, 50);
  });
  await expect(page.getByText("It sent too many messages.")).toBeVisible();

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
