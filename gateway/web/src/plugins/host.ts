// All that a module can make the page do. An isolated one can send any request at any time, so each
// rule is kept here, where the module cannot reach it.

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
import { turnsOf } from "./turns";

const maxCallsWaiting = 1000;
/** A frame in another process can ask, on a click, before the browser has told the page of that click. */
const clickLag = 300;

/** The link that a plugin wants opened, until the user has answered. */
export const askedLink = createStore<{ plugin: string; url: URL } | undefined>(undefined);

export function createHost(plugin: Plugin): FrameHost {
  const { namespace, title, viewer_id, backend_actions } = plugin.listed;
  const inTurn = turnsOf(namespace);
  let calls = 0;

  function allow(allowed: unknown, refusal: string): asserts allowed {
    plugin.signal.throwIfAborted();
    if (!allowed) throw new Error(refusal);
  }
  const inAction = (): void => allow(plugin.acting(), "This works only during an action that the user chose.");
  async function inUse(): Promise<void> {
    const used = plugin.acting() || (await clickedIn(plugin.visit && plugin.element)) || plugin.acting();
    allow(used, "This works only on a click in the plugin's page, or during an action.");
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

  return textsOnly<FrameHost>({
    async callBackend(action, json) {
      allow(backend_actions.includes(action), "The plugin declares no such action.");
      allow(calls < maxCallsWaiting, "Too many calls are waiting.");
      calls++;
      return inTurn(() => post(action, json)).finally(() => calls--);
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
    async resize(_height) {},
    ...onClicks(title, inUse),
  });
}

/** A view of a tool's result can set its height, and do only what the user clicks for. */
export function createViewHost(title: string, element: HTMLElement, resize: (height: number) => void): FrameHost {
  const refuse = async (): Promise<never> => {
    throw new Error("A tool's view can't do that.");
  };
  async function inUse(): Promise<void> {
    if (!(await clickedIn(element))) throw new Error("This works only on a click in the view.");
  }
  return {
    callBackend: refuse,
    openConversation: refuse,
    openPluginPage: refuse,
    showMessage: refuse,
    ...textsOnly({
      resize: async (height: string) => resize(Math.max(Math.ceil(Number(height)) || 0, 0)),
      ...onClicks(title, inUse),
    }),
  };
}

async function clickedIn(element: HTMLElement | undefined): Promise<boolean> {
  const clicked = (): boolean =>
    document.activeElement === element && !element.inert && navigator.userActivation.isActive;
  if (!clicked()) await new Promise((resolve) => setTimeout(resolve, clickLag));
  return clicked();
}

function onClicks(title: string, inUse: () => Promise<void>): Pick<FrameHost, "copy" | "openLink"> {
  return {
    async copy(text) {
      await inUse();
      await copyText(text);
    },
    async openLink(address) {
      await inUse();
      const url = new URL(address);
      if (!["http:", "https:", "mailto:"].includes(url.protocol))
        throw new Error("Only web and mail links can be opened.");
      if (address.length > 8192) throw new Error("The link is too long.");
      // A second link could take the first one's place under the user's click.
      if (askedLink.get()) throw new Error("The user is being asked about another link.");
      askedLink.set({ plugin: title, url });
    },
  };
}

function textsOnly<Host extends Partial<FrameHost>>(host: Host): Host {
  const guarded = Object.entries(host).map(([name, method]) => [
    name,
    async (...args: unknown[]) => {
      if (args.length !== method.length || args.some((arg) => typeof arg !== "string")) {
        throw new TypeError(`${name} takes texts.`);
      }
      return Reflect.apply(method, undefined, args);
    },
  ]);
  return Object.fromEntries(guarded);
}
