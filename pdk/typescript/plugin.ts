import type { Action, Tool } from "./handler.js";
import type { Hook } from "./hooks.js";
import type { Job } from "./jobs.js";
import type { Permissions } from "./permissions.js";
import type { Webhook } from "./webhooks.js";

/** All that a plugin offers and asks for. The host checks it at load, as does `deerflow plugin validate`. */
export interface Plugin {
  /** The plugin's unique name, like "acme.notes". It is part of its URLs and tool names, and its stored data belongs to it. */
  namespace: string;
  /** Shown on the plugin's card, with the description. */
  title: string;
  description?: string;
  version?: string;
  /** The switch that lets handlers run. The operator's config.enabled replaces it. The default is false. */
  enabled?: boolean;
  frontend?: Frontend;
  /**
   * The powers asked of the operator. A plugin that is not granted one still loads, and using it throws.
   * A function is called after `install`, so it can take a host from the settings.
   */
  permissions?: Permissions | (() => Permissions);
  actions?: Record<string, Action>;
  tools?: Record<string, Tool>;
  hooks?: Record<string, Hook>;
  jobs?: Record<string, Job>;
  webhooks?: Record<string, Webhook>;
  /** The version of what the plugin stores. The default is 1, and a higher one needs `migrate`. */
  dataVersion?: number;
  /** Brings a user's data up to `dataVersion`, before their first call. A user with no data skips it. */
  migrate?(versions: { from: number; to: number }): void | Promise<void>;
  /** Runs at load, with the operator's private config. Every call starts with what it leaves in variables. If it throws, the load fails. */
  install?(config: Record<string, unknown>): void | Promise<void>;
}

/** The browser module: ui/index.ts with all that it imports, or else the files that ui_manifest.json lists. */
export interface Frontend {
  /** The identifier in the module's default export, like "notes.v1". */
  module: string;
  /** The keys of the settings that the browser may read. */
  publicFields?: string[];
  /** The text of a self-contained ES module, to use instead. */
  code?: string;
  /** The path of a manifest, to use instead. */
  manifest?: string;
}

/** Makes the default export of plugin.ts. It keeps the handlers' types, for `backendOf` in the page. */
export function definePlugin<P extends Plugin>(plugin: P & Record<Exclude<keyof P, keyof Plugin>, never>): P {
  return plugin;
}
