// The places where plugins appear in the workspace.

import type { ReactNode } from "react";
import type { Message, Thread } from "../api/types";

/** Wraps the signed-in workspace. It is mounted anew when the account changes. */
export function PluginHost({ children }: { children: ReactNode }): ReactNode {
  return children;
}

/** The sidebar's entries for plugin pages: NavLinks. */
export function PluginNav(): ReactNode {
  return null;
}

/** The conversation actions in the chat's top bar: Menus. */
export function PluginToolbar(_: { thread: Thread; messages: Message[] }): ReactNode {
  return null;
}

/** The conversation actions in a conversation's open menu in the sidebar: MenuGroups. */
export function PluginMenuGroups(_: { thread: Thread }): ReactNode {
  return null;
}

/** The body of the extensions tab. */
export function ExtensionsTab(): ReactNode {
  return null;
}

/** A plugin's page, as a Page. */
export function PluginPage(_: { namespace: string; surface: string }): ReactNode {
  return null;
}
