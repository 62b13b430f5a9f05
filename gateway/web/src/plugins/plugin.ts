import type { ActionContext } from "../../../../pdk/browser";
import { messageOf } from "../api/http";
import type { ListedPlugin } from "../api/types";
import { locale, words } from "../i18n";
import { fetchThread } from "../threads/threads";
import { frameUrl, serverUrl } from "../urls";
import { type GroupInfo, type ModuleInfo, type PageInfo, readGroup, readModule } from "./describe";
import { createGuest } from "./guest/guest";
import type { Guest } from "./guest/protocol";
import { createHost } from "./host";
import { connectFrame, createFrame, guardFocus, stoppedFor } from "./isolate";

const loadDeadline = 30_000;
/** A frame that answers nothing for this many seconds, while its module loads, is frozen. */
const frozenAfter = 6;
/** An action that did not wait for its own work may still report on it for this long. */
const actionGrace = 5000;
/** A frame may have the focus as its page is left, or take it by accident during an action. At no other time. */
const maxFocusTaken = 2;

interface Events {
  changed: () => void;
  /** Its frame has frozen, by its own module's fault or another's. */
  froze: () => void;
}

/**
 * One plugin, for one signed-in account. Its module is loaded once, and stays until `stop`: in a frame,
 * or in the page if the operator trusts it. Either way it is in `element`, which shows only with its page.
 */
export class Plugin {
  listed: ListedPlugin;
  element?: HTMLElement;
  /** Whether its frame has been told to load the module, and has yet to finish. */
  importing = false;
  /** Set once the module has loaded, and until it fails. */
  module?: ModuleInfo;
  /** Why the module did not load, or was stopped. */
  failure?: string;
  group?: GroupInfo;
  /** A new object each time that one of its pages is shown, and undefined while none is. */
  visit?: object;

  readonly #life = new AbortController();
  readonly #changed: () => void;
  readonly #froze: () => void;
  #guest?: Guest;
  #actions = 0;
  #mayNavigate = false;
  /** Times that it had the focus while hidden, since the user last turned to it. */
  #focusTaken = 0;
  #leftAt = Number.NEGATIVE_INFINITY;

  constructor(listed: ListedPlugin, { changed, froze }: Events) {
    this.listed = listed;
    this.#changed = changed;
    this.#froze = froze;
  }

  get signal(): AbortSignal {
    return this.#life.signal;
  }

  get loading(): boolean {
    const { module, settings } = this.listed;
    return !!module && settings.enabled && !this.module && !this.signal.aborted;
  }

  page(id: string): PageInfo | undefined {
    return this.module?.pages.find((page) => page.id === id);
  }

  /** Loads the module, if the plugin has one and is enabled. */
  async start(container: HTMLElement): Promise<void> {
    const { namespace, title, module, entry, frame, settings } = this.listed;
    if (!module || !entry || !this.loading) return;
    const element = frame ? createFrame(frameUrl(frame.document), title) : document.createElement("div");
    this.element = container.appendChild(Object.assign(element, { inert: true }));
    const fail = (error: unknown): void => this.fail(error);
    const deadline = setTimeout(fail, loadDeadline, stoppedFor("slow"));
    if (element instanceof HTMLIFrameElement) {
      guardFocus(
        element,
        this.signal,
        () => !element.inert,
        () => this.#tookFocus(),
      );
    }
    try {
      const host = createHost(this);
      const guest =
        element instanceof HTMLIFrameElement
          ? await connectFrame(element, host, this.signal, fail)
          : createGuest(host, element, async (id) => (await fetchThread(id)).values.messages ?? []);
      const loaded = guest.load({ namespace, settings, entry: frame ? frameUrl(frame.entry) : serverUrl(entry) });
      const described = await (frame ? this.#watch(guest, loaded) : loaded);
      this.signal.throwIfAborted();
      [this.#guest, this.module] = [guest, readModule(described, module)];
    } catch (error) {
      return fail(error);
    } finally {
      clearTimeout(deadline);
    }
    this.#changed();
    const unsubscribe = locale.subscribe(() => this.#describeActions());
    this.signal.addEventListener("abort", unsubscribe);
    await this.#describeActions();
  }

  stop(): void {
    this.#leave();
    this.#life.abort();
    this.element?.remove();
    this.#guest = this.module = this.group = undefined;
  }

  fail(error: unknown): void {
    if (this.signal.aborted) return;
    this.#report("its module is unavailable", error);
    this.failure = messageOf(error).slice(0, 500);
    this.stop();
    this.#changed();
  }

  /** Shows a page until `leave` is called. `mounted` rejects if the module fails to draw it. */
  show(surfaceId: string, threadId?: string): { mounted: Promise<unknown>; leave: () => void } {
    const visit = {};
    this.visit = visit;
    this.#focusTaken = 0;
    this.element?.removeAttribute("inert");
    const leave = (): void => void (this.visit === visit && this.#leave());
    const mounted = Promise.resolve(this.#guest?.mount(surfaceId, locale.get(), threadId));
    mounted.catch((error: unknown) => {
      this.#report(`its page ${surfaceId} failed`, error);
      leave();
    });
    return { mounted, leave };
  }

  /** Runs an action. This is the only way in which a module is given a conversation. */
  async execute(actionId: string, context: ActionContext): Promise<void> {
    this.#actions++;
    this.#mayNavigate = true;
    this.#focusTaken = 0;
    try {
      await this.#guest?.execute(actionId, structuredClone(context));
    } catch (error) {
      this.#report(`its action ${actionId} failed`, error);
      throw error;
    } finally {
      setTimeout(() => this.#actions--, actionGrace);
      this.#describeActions();
    }
  }

  acting(): boolean {
    return this.#actions > 0;
  }

  /** True once for each action chosen, so that one that never ends cannot keep the user on its page. */
  takeNavigation(): boolean {
    const allowed = this.#mayNavigate;
    this.#mayNavigate = false;
    return allowed;
  }

  /** Seconds are counted as they tick, so that a computer which was asleep finds nothing frozen. */
  async #watch<T>(guest: Guest, loaded: Promise<T>): Promise<T> {
    let silent = 0;
    const heard = (): number => (silent = 0);
    const timer = setInterval(() => {
      if (++silent > frozenAfter) this.#froze();
      else guest.ping().then(heard, heard);
    }, 1000);
    this.importing = true;
    try {
      return await loaded;
    } finally {
      this.importing = false;
      clearInterval(timer);
    }
  }

  #tookFocus(): void {
    const inUse = this.acting() || performance.now() - this.#leftAt < actionGrace;
    if (!inUse || ++this.#focusTaken > maxFocusTaken) this.fail(stoppedFor("tookKeyboard"));
  }

  #leave(): void {
    if (!this.visit) return;
    this.visit = undefined;
    this.#leftAt = performance.now();
    this.element?.setAttribute("inert", "");
    this.#guest?.unmount().catch((error: unknown) => this.#report("its dispose failed", error));
  }

  async #describeActions(): Promise<void> {
    if (!this.#guest) return;
    try {
      const group = readGroup(await this.#guest.actions(structuredClone(words[locale.get()]), locale.get()));
      this.group = this.module && group;
    } catch (error) {
      this.#report("its conversation actions are left out", error);
      this.group = undefined;
    }
    this.#changed();
  }

  #report(what: string, error: unknown): void {
    if (!this.signal.aborted) console.error(`Plugin ${this.listed.namespace}: ${what}.`, error);
  }
}
