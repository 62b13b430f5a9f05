// What the workspace and a plugin's module say to each other. The files in this folder run beside the
// module: in the page if it is trusted, and in its frame if not. So every value is plain data, and the
// page believes nothing that comes from here.

import type { ActionContext, Locale, Settings, Translations } from "../../../../../pdk/browser";

export interface Identity {
  namespace: string;
  /** The URL of the entry module. */
  entry: string;
  settings: Settings;
}

/** What the page asks of the code that runs a module. */
export interface Guest {
  /** Imports the module, and describes its default export. */
  load(identity: Identity): Promise<unknown>;
  /** Describes the conversation actions, or gives null if the module has none. */
  actions(t: Translations, locale: Locale): Promise<unknown>;
  execute(actionId: string, context: ActionContext): Promise<unknown>;
  mount(surfaceId: string, locale: Locale, threadId: string | undefined): Promise<unknown>;
  /** Draws a tool's result in place of a page. `call` is JSON, with its `args` and the text of its `result`. */
  drawResult(tool: string, locale: Locale, call: string): Promise<unknown>;
  unmount(): Promise<unknown>;
  /** Shows that the guest is not frozen. */
  ping(): Promise<unknown>;
}

/** What a module may ask of the page. Every argument is a text, and the page knows who is asking. */
export interface Host {
  callBackend(action: string, json: string): Promise<unknown>;
  openConversation(threadId: string): Promise<unknown>;
  openPluginPage(surfaceId: string, threadId: string): Promise<unknown>;
  showMessage(text: string): Promise<unknown>;
  /** Gives a tool's view its height, in pixels. */
  resize(height: string): Promise<unknown>;
}

/** A frame also needs what a module in the page takes from the page itself. */
export interface FrameGuest extends Guest {
  restyle(style: Record<string, string>, locale: Locale): Promise<unknown>;
}

export interface FrameHost extends Host {
  copy(text: string): Promise<unknown>;
  openLink(url: string): Promise<unknown>;
}
