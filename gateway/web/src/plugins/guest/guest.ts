import type {
  ActionContext,
  ActionGroup,
  CallBackend,
  Locale,
  Message,
  Mounted,
  PluginModule,
  Services,
} from "../../../../../pdk/browser";
import { visibleText } from "../../chat/transcript";
import { importEntry, withPlace } from "./locate";
import type { Guest, Host, Identity } from "./protocol";

const pageStyle = "box-sizing: border-box; max-width: 64rem; margin: 0 auto; padding: 1.5rem 1rem 3rem";
const viewStyle = "display: flow-root; padding: 0.75rem 0.9rem";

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
  /** Brings the open page up to date with what an action has stored. */
  let refresh = (): void => {};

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
      async callBackend<Result>(action: string, payload: object) {
        const result = await callBackend<Result>(action, payload);
        queueMicrotask(refresh); // An error in drawing the page is not the action's.
        return result;
      },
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

  /** Has `mount` draw in a new shadow root, until `leave`. */
  function draw(style: string, mount: (root: HTMLElement, signal: AbortSignal) => unknown) {
    const holder = container.appendChild(document.createElement("div"));
    holder.style.cssText = style;
    const root = holder.attachShadow({ mode: "open" }).appendChild(document.createElement("div"));
    const controller = new AbortController();
    let mounted: Partial<Mounted> = {};
    leave = () => {
      leave = refresh = () => {};
      controller.abort();
      try {
        if (typeof mounted.dispose === "function") mounted.dispose();
      } finally {
        holder.remove();
      }
    };
    try {
      mounted = Object(mount(root, controller.signal));
    } catch (error) {
      leave();
      throw withPlace(error);
    }
    return { holder, root, mounted, signal: controller.signal };
  }

  function mountPage(surfaceId: string, locale: Locale, threadId: string | undefined): void {
    const { root, mounted } = draw(pageStyle, (root, signal) => {
      /** Nothing starts, and no result arrives, after the page is left. */
      async function whileMounted<T>(work: () => Promise<T>): Promise<T> {
        signal.throwIfAborted();
        const result = await work();
        signal.throwIfAborted();
        return result;
      }
      return module.surfaces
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
    });
    if (typeof mounted.dispose !== "function") {
      leave();
      throw new Error("mount must return { dispose }, and not be async.");
    }
    const hasTyping = watchTyping(root);
    refresh = () => {
      if (mounted.refresh) return mounted.refresh();
      if (hasTyping()) return; // Mounting again would lose it.
      leave();
      mountPage(surfaceId, locale, threadId);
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
      const toolViews = describeEach(module.toolViews, ({ tool, mount }) => ({ id: tool, mount: typeof mount }));
      return { apiVersion: module.apiVersion, module: module.module, icon: module.icon, surfaces, toolViews };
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

    mount: async (...args) => mountPage(...args),

    async drawResult(tool, locale, call) {
      const { args, result: text } = JSON.parse(call);
      const result: unknown = JSON.parse(text); // One that the host has cut short is no JSON, and is not drawn.
      const { settings } = identity;
      const { holder, signal } = draw(viewStyle, (root, signal) =>
        module.toolViews?.find((view) => view.tool === tool)?.mount(root, { args, result, locale, settings, signal }),
      );
      const report = (): unknown => host.resize(String(holder.getBoundingClientRect().height)).catch(console.error);
      const observer = new ResizeObserver(report);
      observer.observe(holder);
      signal.addEventListener("abort", () => observer.disconnect());
      report(); // A browser observes nothing in a frame that has no height yet.
    },

    unmount: async () => leave(),
    ping: async () => {},
  };
}

/** Leaves what is no list as it is, for the page to refuse. */
function describeEach<T>(list: T[] | undefined, describe: (item: T) => object): unknown {
  return Array.isArray(list) ? list.map(describe) : list;
}

/** Gives a function that says whether a field under `root` still holds something that the user typed. */
function watchTyping(root: HTMLElement): () => boolean {
  const fields = new Set<HTMLElement & { value?: string }>();
  root.addEventListener("input", (event) => fields.add(event.composedPath()[0] as HTMLElement), { capture: true });
  return () => [...fields].some((field) => field.isConnected && (field.value ?? field.textContent));
}
