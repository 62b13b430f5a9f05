import type {
  ActionContext,
  ActionGroup,
  CallBackend,
  Message,
  Mounted,
  PluginModule,
  Services,
} from "../../../../../pdk/browser";
import { visibleText } from "../../chat/transcript";
import { importEntry, withPlace } from "./locate";
import type { Guest, Host, Identity } from "./protocol";

const pageStyle = "box-sizing: border-box; max-width: 64rem; margin: 0 auto; padding: 1.5rem 1rem 3rem";

/**
 * Runs one module under browser API v1, with its pages in `container`. `fetchMessages` is for a trusted
 * module: no other can name a conversation that it was not handed.
 */
export function createGuest(
  host: Host,
  container: HTMLElement,
  fetchMessages?: (threadId: string) => Promise<Message[]>,
): Guest {
  let identity: Identity;
  let module: PluginModule;
  let group: ActionGroup | undefined;
  let leave = (): void => {};

  const callBackend = (async (action, payload) =>
    host.callBackend(action, JSON.stringify(payload ?? {}))) as CallBackend;

  function services(handed: ActionContext): Services {
    async function visible({ thread, messages }: ActionContext): Promise<{ message: Message; text: string }[]> {
      const own = thread?.thread_id === handed.thread.thread_id ? handed.messages : undefined;
      const all = messages ?? own ?? (await fetchMessages?.(thread.thread_id));
      if (!all) throw new Error("The user did not choose this action for that conversation.");
      return all.map((message) => ({ message, text: visibleText(message) })).filter(({ text }) => text);
    }
    return {
      callBackend,
      conversationText: async (context) => (await visible(context)).map(({ text }) => text).join("\n\n"),
      async latestVisibleAnswer(context) {
        const last = (await visible(context)).findLast(({ message }) => message.type === "ai" && message.id);
        return last ? { id: last.message.id, text: last.text } : null;
      },
      showMessage: (text) => void host.showMessage(String(text)).catch(console.error),
      openPluginPage(surfaceId, threadId) {
        if (!module.surfaces?.some(({ id }) => id === surfaceId)) throw new Error("The plugin has no such page.");
        host.openPluginPage(surfaceId, threadId ?? "").catch(console.error);
      },
    };
  }

  return {
    async load(given) {
      identity = { ...given, settings: Object.freeze({ ...given.settings }) };
      module = (await importEntry(given.entry)).default as PluginModule;
      if (!module) throw new Error("The module has no default export.");
      const surfaces = describeEach(module.surfaces, ({ id, slot, title, navigation, mount }) => ({
        id,
        slot,
        title,
        navigation: navigation && { label: navigation.label, labelZh: navigation.labelZh, icon: navigation.icon },
        mount: typeof mount,
      }));
      return { apiVersion: module.apiVersion, module: module.module, icon: module.icon, surfaces };
    },

    async actions(t, locale) {
      if (module.conversationActions === undefined) return null;
      group = module.conversationActions(t, locale);
      const actions = describeEach(group.actions, (action) => ({
        id: action.id,
        label: action.label,
        icon: action.icon,
        available: action.available(identity.settings),
        execute: typeof action.execute,
      }));
      return { label: group.label, icon: group.icon, actions };
    },

    async execute(actionId, context) {
      const action = group?.actions.find(({ id }) => id === actionId);
      if (!action) throw new Error("The action is no longer offered.");
      await action.execute(context, services(context));
    },

    async mount(surfaceId, locale, threadId) {
      const holder = container.appendChild(document.createElement("div"));
      holder.style.cssText = pageStyle;
      const root = holder.attachShadow({ mode: "open" }).appendChild(document.createElement("div"));
      const controller = new AbortController();
      const { signal } = controller;
      let mounted: Mounted | undefined;
      leave = () => {
        leave = () => {};
        controller.abort();
        try {
          if (typeof mounted?.dispose === "function") mounted.dispose();
        } finally {
          holder.remove();
        }
      };

      /** Nothing starts, and no result arrives, after the page is left. */
      async function whileMounted<T>(work: () => Promise<T>): Promise<T> {
        signal.throwIfAborted();
        const result = await work();
        signal.throwIfAborted();
        return result;
      }

      try {
        mounted = module.surfaces
          ?.find(({ id }) => id === surfaceId)
          ?.mount(root, {
            namespace: identity.namespace,
            settings: identity.settings,
            locale,
            threadId,
            signal,
            callBackend: (action, payload) => whileMounted(() => callBackend(action, payload)),
            async openConversation(id) {
              signal.throwIfAborted();
              await host.openConversation(id);
            },
          });
        if (typeof mounted?.dispose !== "function") throw new Error("mount must return { dispose }, and not be async.");
      } catch (error) {
        leave();
        throw withPlace(error);
      }
    },

    unmount: async () => leave(),
  };
}

/** Leaves what is no list as it is, for the page to refuse. */
function describeEach<T>(list: T[] | undefined, describe: (item: T) => object): unknown {
  return Array.isArray(list) ? list.map(describe) : list;
}
