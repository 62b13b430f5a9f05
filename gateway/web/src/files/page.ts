// Prepares an HTML file for a frame that can fetch nothing.

import pLimit from "p-limit";
import { send } from "../api/http";

const maxParts = 100;
const maxPartsBytes = 32 << 20;

/** The elements that can bring a file beside the page into it. The server sends scripts and styles as plain text. */
const parts = [
  { selector: "link[rel~=stylesheet i][href]", attribute: "href" },
  { selector: "script[src]", attribute: "src", type: "text/javascript;charset=utf-8" },
  { selector: ":is(img, source, audio, video)[src]", attribute: "src" },
];

function parse(html: string): Document {
  return new DOMParser().parseFromString(html, "text/html");
}

function asDataUrl(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result as string), onerror: reject });
    reader.readAsDataURL(blob);
  });
}

/** Puts into a page the styles, scripts and media that it names in its own folder or below. Those that fail are left. */
export async function withParts(html: string, url: string, signal: AbortSignal): Promise<string> {
  const page = parse(html);
  const folder = new URL(".", url).href;
  const inTurn = pLimit(3);
  let room = maxPartsBytes;
  const wanted = parts.flatMap(({ selector, attribute, type }) =>
    Array.from(page.querySelectorAll(selector)).flatMap((element) => {
      const { origin, pathname } = URL.parse(element.getAttribute(attribute) ?? "", url) ?? new URL("about:blank");
      // The server would take an encoded slash as a step out of the folder.
      const inside = (origin + pathname).startsWith(folder) && !/%2f|%5c/i.test(pathname);
      return inside ? [{ element, attribute, type, address: origin + pathname }] : [];
    }),
  );
  await Promise.allSettled(
    wanted.slice(0, maxParts).map(({ element, attribute, type, address }) =>
      inTurn(async () => {
        if (room <= 0) return;
        const blob = await (await send(address, { headers: { Range: `bytes=0-${room}` }, signal })).blob();
        room -= blob.size;
        if (room < 0) return;
        if (element instanceof HTMLLinkElement) {
          // The frame with no scripts inherits the workspace's policy, under which a style can't be a data: URL.
          const textContent = (await blob.text()).replaceAll("</", "<\\/");
          return element.replaceWith(Object.assign(page.createElement("style"), { textContent, media: element.media }));
        }
        element.setAttribute(attribute, await asDataUrl(new Blob([blob], { type: type ?? blob.type })));
        element.removeAttribute("integrity");
      }),
    ),
  );
  // No policy stops a <link> from opening a connection, or a refresh from leaving.
  for (const element of page.querySelectorAll("link, meta[http-equiv], base")) element.remove();
  return `<!doctype html>${page.documentElement.outerHTML}`;
}

const inertPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; media-src data:";

/** The sandbox stops scripts, and the policy stops requests. Neither stops a link from opening a connection. */
export function inert(html: string): string {
  const page = parse(html);
  for (const element of page.querySelectorAll("link, meta, base, iframe, frame, template, noscript, script"))
    element.remove();
  for (const link of page.querySelectorAll("a, area")) link.removeAttribute("href");
  return `<!doctype html><meta http-equiv="Content-Security-Policy" content="${inertPolicy}">${page.documentElement.outerHTML}`;
}
