import { ArrowDown } from "lucide-react";
import { type ReactNode, useCallback, useDeferredValue, useMemo, useSyncExternalStore } from "react";
import type { Fork, Message } from "../api/types";
import { useT } from "../i18n";
import { IconButton } from "../ui/Button";
import { placeForks, useChat } from "./branches";
import type { ChatState } from "./conversation";
import { CompactionMark, callsOf, MessageView } from "./MessageView";
import { KeepPlace, Older, useLinkedMessage } from "./older";
import { RunStatus } from "./RunStatus";
import { useFollowEnd } from "./scroll";
import { isHidden } from "./transcript";

/**
 * Messages are drawn in batches, so that a frame's work depends on the few in view and not on the whole conversation.
 * A message's batch goes by its place in the conversation, so loading older ones moves none.
 */
const batchSize = 20;
const none: Message[] = [];
const noForks: Fork[] = [];

function isShown(message: Message): boolean {
  return message.name === "summary" || (message.type !== "tool" && !isHidden(message));
}

export function MessageList({ state, showUsage }: { state: ChatState; showUsage: boolean }): ReactNode {
  const t = useT();
  const { conversation, unsent } = useChat();
  const { running, progress, first } = state;
  const { draft, steps } = progress;
  const { messages = none, branches, compaction } = state.values;
  // Older messages are drawn without blocking the page.
  const from = Math.max(first, Math.min(useDeferredValue(first), first + messages.length - 1));
  const editing = useSyncExternalStore(unsent.subscribe, () => unsent.get().editing?.id);
  const reply = useCallback((text: string) => void conversation.send(text), [conversation]);
  const { scroller, content, following, follow, leave } = useFollowEnd(state.asked);
  useLinkedMessage(content, from === first, leave);

  const batches = useMemo(() => {
    const results = new Map(messages.map((message) => [message.tool_call_id, message]));
    const forks = placeForks(branches, messages, first, isShown);
    const shown = messages.filter(isShown);
    const next = new Map(shown.map((message, i) => [message, shown[i + 1]]));
    const all = new Map<number, ReactNode[]>();
    for (const [i, message] of messages.entries()) {
      if (first + i < from) continue;
      const key = Math.floor((first + i) / batchSize);
      const rows = all.get(key) ?? [];
      all.set(key, rows);
      const [calls, last] = [callsOf(message), message === shown.at(-1)];
      if (next.has(message)) {
        rows.push(
          <MessageView
            key={message.id}
            message={message}
            results={calls.map((call) => results.get(call.id))}
            live={last && running}
            last={last}
            endsTurn={last ? !running : next.get(message)?.type === "human"}
            forks={forks.get(message) ?? noForks}
            editing={message.id === editing}
            steps={calls.some((call) => steps?.[call.id]) ? steps : undefined}
            reply={last && !running ? reply : undefined}
            showUsage={showUsage}
          />,
        );
      }
      if (message.id === compaction?.summarised_through) {
        rows.push(<CompactionMark key="compaction" summary={String(compaction.summary)} />);
      }
    }
    // The same elements from one piece of a reply to the next, so that React skips them.
    return Array.from(all, ([key, rows]) => ({ key, rows, element: batch(key, rows) }));
  }, [messages, first, from, branches, compaction, running, editing, steps, reply, showUsage]);

  const elements = batches.map(({ element }) => element);
  if (draft && !messages.some((message) => message.id === draft.id)) {
    const key = Math.floor((first + messages.length) / batchSize);
    const rows = batches.find((other) => other.key === key)?.rows;
    const row = <MessageView key={draft.id} message={draft} results={[]} forks={noForks} live={running} last />;
    elements.splice(rows ? -1 : elements.length, 1, batch(key, [...(rows ?? []), row]));
  }

  return (
    <div className={running || state.doing === "compacting" ? "messages busy" : "messages"}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <section ref={scroller} className="scroller" aria-label={t.chat.messages} tabIndex={0}>
        <div ref={content} className="column">
          {from > 1 && <Older key={from} scroller={scroller} drawn={from === first} />}
          <KeepPlace scroller={scroller} from={from}>
            {elements}
          </KeepPlace>
          <RunStatus state={state} />
        </div>
      </section>
      {!following && (
        <IconButton variant="plain" className="to-latest" icon={ArrowDown} label={t.chat.latest} onClick={follow} />
      )}
    </div>
  );
}

function batch(key: number, rows: ReactNode[]): ReactNode {
  return (
    <div key={key} className="batch">
      {rows}
    </div>
  );
}
