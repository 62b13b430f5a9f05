// All that a module can make the page do. An isolated one can send any request at any time, so each
// rule is kept here, where the module cannot reach it.

import pLimit from "p-limit";
import { navigate } from "wouter/use-browser-location";
import { checkSession } from "../account/session";
import { ApiError, send } from "../api/http";
import { createStore } from "../store";
import { fetchThread } from "../threads/threads";
import { copyText } from "../ui/clipboard";
import { toast } from "../ui/toast";
import { basePath, pages, path, serverUrl } from "../urls";
import type { FrameHost } from "./guest/protocol";
import type { Plugin } from "./plugin";

/** Over HTTP/1.1 a browser has six connections to a server, and the chat needs some. */
const callsAtOnce = 4;
const maxCallsWaiting = 1000;
/** A frame in another process can ask, on a click, before the browser has told the page of that click. */
const clickLag = 300;

/** The link that a plugin wants opened, until the user has answered. */
export const askedLink = createStore<{ plugin: string; url: URL } | undefined>(undefined);

export function createHost(plugin: Plugin): FrameHost {
  const { namespace, title, viewer_id, backend_actions } = plugin.listed;
  const inTurn = pLimit(callsAtOnce);

  function allow(allowed: unknown, refusal: string): asserts allowed {
    plugin.signal.throwIfAborted();
    if (!allowed) throw new Error(refusal);
  }
  const inAction = (): void => allow(plugin.acting(), "This works only during an action that the user chose.");
  async function inUse(): Promise<void> {
    const clicked = (): unknown =>
      plugin.visit && document.activeElement === plugin.element && navigator.userActivation.isActive;
    if (!clicked() && !plugin.acting()) await new Promise((resolve) => setTimeout(resolve, clickLag));
    allow(clicked() || plugin.acting(), "This works only on a click in the plugin's page, or during an action.");
  }

  async function post(action: string, body: string): Promise<unknown> {
    const init = { method: "POST", body, headers: { "X-Deerflow-Plugin-Viewer": viewer_id }, signal: plugin.signal };
    try {
      return await (await send(serverUrl(path`/api/plugins/${namespace}/actions/${action}`), init)).json();
    } catch (error) {
      if (error instanceof ApiError && error.status === 409) await checkSession();
      throw error;
    }
  }

  return textsOnly({
    async callBackend(action, json) {
      allow(backend_actions.includes(action), "The plugin declares no such action.");
      allow(inTurn.pendingCount < maxCallsWaiting, "Too many calls are waiting.");
      return inTurn(post, action, json);
    },
    async openConversation(threadId) {
      const { visit } = plugin;
      allow(visit, "The plugin's page is not open.");
      allow(/^[\w-]{1,64}$/.test(threadId), "That is not a conversation's ID.");
      await fetchThread(threadId);
      allow(plugin.visit === visit, "The plugin's page has been left.");
      navigate(basePath + pages.chat(threadId));
    },
    async openPluginPage(surfaceId, threadId) {
      inAction();
      allow(plugin.page(surfaceId), "The plugin has no such page.");
      allow(plugin.takeNavigation(), "An action may open one page.");
      const query = threadId && `?${new URLSearchParams({ thread: threadId })}`;
      navigate(basePath + pages.plugin(namespace, surfaceId) + query);
    },
    async showMessage(text) {
      inAction();
      toast(text.slice(0, 500), { from: title });
    },
    async copy(text) {
      await inUse();
      await copyText(text);
    },
    async openLink(address) {
      await inUse();
      const url = new URL(address);
      allow(["http:", "https:", "mailto:"].includes(url.protocol), "Only web and mail links can be opened.");
      allow(address.length <= 8192, "The link is too long.");
      allow(!askedLink.get(), "The user is being asked about another link."); // or it could change under their click
      askedLink.set({ plugin: title, url });
    },
  });
}

function textsOnly(host: FrameHost): FrameHost {
  const guarded = Object.entries(host).map(([name, method]) => [
    name,
    async (...args: unknown[]) => {
      if (args.length !== method.length || args.some((arg) => typeof arg !== "string")) {
        throw new TypeError(`${name} takes texts.`);
      }
      return method(...args);
    },
  ]);
  return Object.fromEntries(guarded);
}
