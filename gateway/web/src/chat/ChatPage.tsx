import type { ReactNode } from "react";
import { Page } from "../shell/Page";

export function ChatPage({ threadId }: { threadId?: string }): ReactNode {
  return <Page title={threadId ?? ""}>{null}</Page>;
}
