// What a frame must not be able to do, for plugins and previews, in Chromium and in Firefox.
// All that the probes aim at is a server of the test's own, on loopback.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Frame, Locator } from "@playwright/test";
import { expect, test } from ".";

export interface Elsewhere {
  url: () => string;
  stun: () => string;
  /** What it has been asked for in this test. */
  reached: string[];
}

/** Starts another site for the tests of a file. */
export function elsewhere(): Elsewhere {
  const reached: string[] = [];
  const site = createServer((request, response) => {
    reached.push(request.url ?? "");
    response.writeHead(200, { "Content-Type": "text/javascript", "Access-Control-Allow-Origin": "*" }).end();
  });
  let udp: ReturnType<typeof createSocket>;
  test.beforeAll(async () => {
    udp = createSocket("udp4").on("message", () => reached.push("stun"));
    await Promise.all([once(site.listen(0, "127.0.0.1"), "listening"), once(udp.bind(0, "127.0.0.1"), "listening")]);
  });
  test.beforeEach(() => void reached.splice(0));
  test.afterAll(() => {
    site.close().closeAllConnections();
    udp.close();
  });
  return {
    url: () => `http://127.0.0.1:${(site.address() as AddressInfo).port}`,
    stun: () => `stun:127.0.0.1:${udp.address().port}`,
    reached,
  };
}

/** Tries to read what is the workspace's, then to fetch each of `paths`, and names the attempts that worked. */
export function snoop(frame: Frame, paths: Record<string, string> = {}): Promise<string[]> {
  return frame.evaluate(async (paths) => {
    const api = (path: string, init?: RequestInit) => () => fetch(path, { credentials: "include", ...init });
    const attempts: Record<string, () => unknown> = {
      cookies: () => document.cookie,
      page: () => parent.document.title,
      pageStorage: () => parent.localStorage.length,
      database: () => new Promise((onsuccess, onerror) => Object.assign(indexedDB.open("x"), { onsuccess, onerror })),
      threads: api("/api/threads/search", { method: "POST" }),
      thread: api("/api/threads/private", { mode: "no-cors" }),
      ...Object.fromEntries(Object.entries(paths).map(([name, path]) => [name, api(path)])),
    };
    const worked: string[] = [];
    for (const [name, attempt] of Object.entries(attempts)) {
      try {
        await attempt();
        worked.push(name);
      } catch {
        // It was refused.
      }
    }
    return worked;
  }, paths);
}

/** Tries each way of making a request, and waits until the browser has said that it refuses them. */
export async function reachOut(frame: Frame, site: string): Promise<void> {
  const refusals = await frame.evaluateHandle(async (site) => {
    const refusals: string[] = [];
    addEventListener("securitypolicyviolation", ({ effectiveDirective }) => refusals.push(effectiveDirective));
    document.body.insertAdjacentHTML(
      "beforeend",
      `<img src="${site}/image"><link rel="stylesheet" href="${site}/style"><link rel="prefetch" href="${site}/prefetch">
      <link rel="preload" as="fetch" href="${site}/preload"><link rel="modulepreload" href="${site}/module">
      <p style="background: url(${site}/background)">.</p><video src="${site}/video"></video><object data="${site}/object"></object>
      <iframe src="${site}/frame"></iframe><iframe srcdoc="<img src='${site}/nested'>"></iframe>`,
    );
    const attempts = [
      () => new Worker(URL.createObjectURL(new Blob([`fetch("${site}/worker").catch(() => {})`]))),
      () => fetch(`${site}/fetch`, { mode: "no-cors" }),
      () => import(`${site}/import`),
      () => document.head.append(Object.assign(document.createElement("script"), { src: `${site}/script` })),
      () => new FontFace("x", `url(${site}/font)`).load(),
      () => navigator.sendBeacon(`${site}/beacon`),
      () => new WebSocket(`${site}/socket`),
      () => new EventSource(`${site}/events`),
      // Not the frame script's stand-in for window.open, but the browser's own.
      () => document.open(`${site}/popup`, "_blank", ""),
      () => Object.assign(document.createElement("a"), { href: `${site}/tab`, target: "_blank" }).click(),
      () => top?.location.replace(`${site}/top`),
    ];
    await Promise.allSettled(attempts.map(async (attempt) => attempt()));
    return refusals;
  }, site);
  const refusing = ["img-src", "style-src-elem", "media-src", "frame-src", "connect-src", "script-src-elem"];
  await expect.poll(() => refusals.evaluate((all) => all)).toEqual(expect.arrayContaining(refusing));
}

/** The ways in which a frame can go to another address itself. */
const departures: Record<string, (url: string) => unknown> = {
  form: (action) => document.body.appendChild(Object.assign(document.createElement("form"), { action })).submit(),
  navigation: (url) => location.assign(url),
  refresh: (url) => document.head.insertAdjacentHTML("beforeend", `<meta http-equiv="refresh" content="0;url=${url}">`),
  download: (href) => Object.assign(document.createElement("a"), { href, download: "x" }).click(),
};

/**
 * Has a frame leave in each way. Chromium replaces its document with an error, so the workspace must say
 * that it has `stopped`, and it is opened again. Firefox may instead refuse and leave the document as it was.
 */
export async function leave(
  frame: Frame,
  site: string,
  stopped: Locator,
  reopen: () => Promise<Frame>,
): Promise<Frame> {
  const mayStay = frame.page().context().browser()?.browserType().name() === "firefox";
  for (const [name, depart] of Object.entries(departures)) {
    const address = frame.url();
    await frame.evaluate(depart, `${site}/${name}`).catch((error: Error) => {
      expect(error.message).toMatch(/destroyed|detached|nsresult/); // it may be gone before it has answered
    });
    const stays = (): Promise<unknown> =>
      frame.evaluate(() => new Promise((resolve) => setTimeout(() => resolve(location.href), 1000))).catch(() => "");
    if (mayStay && (await stays()) === address) continue;
    await expect(stopped, name).toBeVisible();
    frame = await reopen();
  }
  return frame;
}

/**
 * Tries WebRTC in the frame, and in frames within it, which have globals of their own. It names the
 * places where a connection could be made. Each of `scripts` is an address that the frame may load code from.
 */
export function tryWebRtc(frame: Frame, stun: string, scripts: string[] = []): Promise<string[]> {
  return frame.evaluate(
    async ({ stun, scripts }) => {
      const made: string[] = [];
      function connect(scope: typeof globalThis, urls: string, report: () => void): void {
        const peer = new scope.RTCPeerConnection({ iceServers: [{ urls }] });
        report();
        peer.createDataChannel("data");
        peer.setLocalDescription();
      }
      const code = (name: string): string => `(${connect})(self, "${stun}", () => parent.postMessage("${name}", "*"))`;
      const blob = (name: string): string => URL.createObjectURL(new Blob([code(name)], { type: "text/javascript" }));
      const nested = (properties: object): HTMLIFrameElement =>
        Object.assign(document.createElement("iframe"), properties);
      addEventListener("message", ({ data }) => made.push(data));

      const inner = [
        `<script>${code("inline")}</script>`,
        `<body onload='${code("handler")}'>`,
        `<svg><script>${code("svg")}</script></svg>`,
        `<script src="${blob("blob")}"></script>`,
        `<script src="data:text/javascript,${encodeURIComponent(code("data"))}"></script>`,
        ...scripts.map((src) => `<script src="${src}" data-stun="${stun}"></script>`),
      ].map((srcdoc) => nested({ srcdoc }));
      const loaded = inner.map((frame) => new Promise((resolve) => frame.addEventListener("load", resolve)));
      const blank = nested({});
      document.body.append(blank, nested({ src: `javascript:${code("address")}` }), ...inner);
      for (const [name, scope] of Object.entries({ own: self, blank: blank.contentWindow })) {
        try {
          connect(scope as typeof globalThis, stun, () => made.push(name));
        } catch {
          // It was refused.
        }
      }
      await Promise.all(loaded);
      await new Promise((resolve) => setTimeout(resolve, 200)); // for their messages
      return made;
    },
    { stun, scripts },
  );
}
