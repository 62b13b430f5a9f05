// The kit for a plugin's page, which it imports as "deerflow/page".

import type { CallBackend, ToolView } from "../browser.js";
import type { Action, RawJSON } from "./handler.js";

export type * from "../browser.js";

/** What a value becomes on its way through JSON. */
export type Sent<T> = T extends RawJSON
  ? unknown
  : T extends { toJSON(): infer Text }
    ? Text
    : T extends object
      ? { [Key in keyof T]: Sent<T[Key]> }
      : T;

// biome-ignore lint/suspicious/noConfusingVoidType: This is the result of a handler with no return statement.
type Result<T> = T extends undefined | void ? null : Sent<T>;

/** A function for each of a plugin's actions, with the back end's own types. */
export type Backend<Actions> = {
  [Name in keyof Actions]: Actions[Name] extends Action<infer In, infer Out>
    ? (...payload: Record<string, never> extends In ? [payload?: In] : [payload: In]) => Promise<Result<Out>>
    : never;
};

/** The view of one of a plugin's tools, with that tool's own types: `ToolViewOf<typeof plugin, "find_items">`. */
export type ToolViewOf<P extends { tools?: object }, Name extends keyof P["tools"]> = {
  tool: Name;
} & (P["tools"][Name] extends Action<infer In, infer Out> ? ToolView<In, Result<Out>> : never);

/**
 * Gives the actions of a plugin, from a page's context or an action's services:
 *
 *     import type plugin from "../plugin.js";
 *     const { items } = await backendOf<typeof plugin>(context).add({ text });
 */
export function backendOf<P extends { actions?: object }>(host: {
  callBackend: CallBackend;
}): Backend<NonNullable<P["actions"]>> {
  return new Proxy({} as Backend<NonNullable<P["actions"]>>, {
    // Without the exception, awaiting the object would call an action named "then".
    get: (_, name) => (name === "then" ? undefined : (payload = {}) => host.callBackend(String(name), payload)),
  });
}
