// Browser API v1: what a plugin's module exports, and what the workspace hands it.
// It is the same under `ui: isolated` and `ui: trusted`. These are types only:
//
//   /** @type {import("./browser.js").PluginModule} */
//   export default { apiVersion: 1, module: "notes.v1", surfaces: [] };

/** The default export of the plugin's entry module. Importing it should have no effects. */
export interface PluginModule {
  apiVersion: 1;
  /** The same as `frontend.module` in the plugin's declaration. */
  module: string;
  /** Shown on the plugin's card, and for a sidebar entry that has none of its own. */
  icon?: Icon;
  /** At most 16. One that is malformed fails the whole module. */
  surfaces?: Surface[];
  /** Drawings of the plugin's own tools' results, in the conversation. */
  toolViews?: ToolView[];
  /**
   * The plugin's entries in a conversation's menus. It is called at load, when the language
   * changes and after each action. If it throws or gives anything malformed, they are left out.
   */
  conversationActions?(t: Translations, locale: Locale): ActionGroup;
}

/** Any other name shows a puzzle piece. */
export type Icon = "bell" | "bookmark" | "download" | "file-json" | "file-text" | (string & {});

export type Locale = "en-US" | "zh-CN";

/** `enabled`, and the settings that the declaration lists in `public_fields`. */
export type Settings = Readonly<{ enabled: boolean } & Record<string, boolean | number | string>>;

/** The workspace's texts in the user's language. Only those listed here are promised. */
export interface Translations {
  common: Record<
    | "cancel"
    | "close"
    | "create"
    | "delete"
    | "download"
    | "edit"
    | "export"
    | "exportAsJSON"
    | "exportAsMarkdown"
    | "import"
    | "loading"
    | "more"
    | "preview"
    | "rename"
    | "save"
    | "search"
    | "settings",
    string
  >;
}

/**
 * Calls one of the plugin's own declared actions as the signed-in user, and gives its result.
 * It rejects for any other name, and for any status but 2xx. The result's type is not checked.
 */
export type CallBackend = <Result = unknown>(action: string, payload: object) => Promise<Result>;

/** Why `callBackend` rejected. */
export interface BackendError extends Error {
  /** The HTTP status, if the server answered: 422 for input that the handler refused, 507 for full storage. */
  status?: number;
}

/** A page, at /workspace/extensions/{namespace}/{id}. */
export interface Surface {
  /** Matches `[a-z][a-z0-9-]{0,63}`, and is unique in the module. */
  id: string;
  slot: "page";
  title: string;
  /** Gives the page an entry in the sidebar. A label has at most 120 characters. */
  navigation?: { label: string; labelZh?: string; icon?: Icon };
  /** Draws the page in `root`, an empty `div` in an open shadow root. It must not be async. */
  mount(root: HTMLElement, context: PageContext): Mounted;
}

export interface Mounted {
  /** Called once, after `context.signal` is aborted. */
  dispose(): void;
  /**
   * Called when one of the module's conversation actions has called the back end. A page
   * without it is mounted again, unless the user has typed in it.
   */
  refresh?(): void;
}

export interface PageContext {
  namespace: string;
  locale: Locale;
  settings: Settings;
  /** The page's `?thread=`, as `openPluginPage` sets it. Anyone can type one: treat it as input. */
  threadId?: string;
  /** Aborted when the page is left, the language changes or the account does. */
  signal: AbortSignal;
  /** Once `signal` is aborted it rejects, also for calls already under way, which may still take effect. */
  callBackend: CallBackend;
  /** Goes to one of the user's conversations. It rejects, and stays, if they have none by that ID. */
  openConversation(threadId: string): Promise<void>;
}

/** Draws the result of one call of a tool. */
export interface ToolView<Args = unknown, Result = unknown> {
  /** The tool's name in the plugin's declaration. */
  tool: string;
  /** Draws in `root`, an empty `div` in an open shadow root. It must not be async. */
  // biome-ignore lint/suspicious/noConfusingVoidType: A view with nothing to dispose of has no return statement.
  mount(root: HTMLElement, context: ToolViewContext<Args, Result>): Mounted | void;
}

/** A view gets only its own call, and can't call the back end. */
export interface ToolViewContext<Args = unknown, Result = unknown> {
  /** The arguments that the model gave. */
  args: Args;
  /** What the tool returned, parsed from its JSON. An earlier version of the plugin may have made it. */
  result: Result;
  locale: Locale;
  settings: Settings;
  /** Aborted when the view is removed. */
  signal: AbortSignal;
}

export interface ActionGroup {
  label: string;
  icon: Icon;
  /** At most 64. With none available, the group is left out. */
  actions: ConversationAction[];
}

export interface ConversationAction {
  /** Unique in the group. */
  id: string;
  label: string;
  icon: Icon;
  /** Must give `true` or `false`, and no other value. */
  available(settings: Settings): boolean;
  /** If it throws or rejects, the user is told that the action failed. */
  execute(context: ActionContext, services: Services): void | Promise<void>;
}

/** The conversation for which the user chose the action, as it was at that moment. */
export interface ActionContext {
  thread: Thread;
  /** Every message, with tool results, reasoning and those that the chat hides. */
  messages?: Message[];
}

export interface Thread {
  thread_id: string;
  status: "idle" | "busy" | "interrupted" | "error";
  created_at: string;
  updated_at: string;
  metadata: Record<string, unknown>;
  values: { title?: string; messages?: Message[]; artifacts?: string[] };
}

export interface Message {
  type: "human" | "ai" | "tool" | "system";
  id: string;
  name?: string | null;
  content: string | { type: string; text?: string }[];
  additional_kwargs?: Record<string, unknown>;
}

export interface Services {
  callBackend: CallBackend;
  /** What both sides visibly said, joined by blank lines: no tool output, reasoning or hidden messages. */
  conversationText(context: ActionContext): Promise<string>;
  /** The assistant's last visible message, or null if there is none. */
  latestVisibleAnswer(context: ActionContext): Promise<{ id: string; text: string } | null>;
  /** Shows a short notice, as plain text, under the plugin's title. */
  showMessage(text: string): void;
  /** Goes to one of the plugin's own pages, which gets `threadId` in its context. It throws for an unknown page. */
  openPluginPage(surfaceId: string, threadId?: string): void;
}
