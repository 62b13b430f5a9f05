import { ArrowDown } from "lucide-react";
import { type ReactNode, useCallback, useDeferredValue, useMemo } from "react";
import type { Message } from "../api/types";
import { fill, useLocale, useT } from "../i18n";
import { formatDuration } from "../i18n/format";
import { Button, IconButton } from "../ui/Button";
import { Spinner } from "../ui/states";
import type { ChatState, Conversation } from "./conversation";
import { callsOf, isQuestion, MessageView } from "./MessageView";
import { Approval } from "./questions";
import { useFollowEnd } from "./scroll";
import { isHidden } from "./transcript";

/** Messages are drawn in batches, so that a frame's work depends on the few in view and not on the whole conversation. */
const batchSize = 20;
const none: Message[] = [];

interface Props {
  conversation: Conversation;
  state: ChatState;
  showUsage: boolean;
}

export function MessageList({ conversation, state, showUsage }: Props): ReactNode {
  const t = useT();
  const { running, progress } = state;
  const { draft, steps } = progress;
  const messages = state.values.messages ?? none;
  // The last two batches come first, and the rest follow without blocking the page.
  const batchCount = useDeferredValue(Number.POSITIVE_INFINITY, 2);
  const reply = useCallback((text: string) => void conversation.send(text), [conversation]);
  const { scroller, content, following, follow } = useFollowEnd(messages.findLast((m) => m.type === "human")?.id);

  const rows = useMemo(() => {
    const results = new Map(messages.map((message) => [message.tool_call_id, message]));
    const shown = messages.filter((m) => m.name === "summary" || (m.type !== "tool" && !isHidden(m)));
    return shown.map((message) => {
      const calls = callsOf(message);
      const last = message === shown.at(-1);
      return (
        <MessageView
          key={message.id}
          message={message}
          results={calls.map((call) => results.get(call.id))}
          live={last && running}
          steps={calls.some((call) => steps?.[call.id]) ? steps : undefined}
          reply={last && !running ? reply : undefined}
          showUsage={showUsage}
        />
      );
    });
  }, [messages, running, steps, reply, showUsage]);

  // The same elements from one piece of a reply to the next, so that React skips them.
  const fullBatches = useMemo(
    () =>
      Array.from({ length: Math.floor(rows.length / batchSize) }, (_, i) =>
        batch(i, rows.slice(i * batchSize, (i + 1) * batchSize)),
      ),
    [rows],
  );
  const latest = rows.slice(fullBatches.length * batchSize);
  if (draft && !messages.some((message) => message.id === draft.id)) {
    latest.push(<MessageView key={draft.id} message={draft} results={[]} live={running} />);
  }

  return (
    <div className="messages">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <section ref={scroller} className="scroller" aria-label={t.chat.messages} tabIndex={0}>
        <div ref={content} className="column">
          {[...fullBatches.slice(-batchCount), latest.length > 0 && batch(fullBatches.length, latest)]}
          <div className="run-status stack" role="status">
            {running ? <Activity state={state} /> : <Outcome conversation={conversation} state={state} />}
          </div>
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

function Activity({ state: { reconnecting, progress } }: { state: ChatState }): ReactNode {
  const t = useT();
  const locale = useLocale();
  const { retry, waited, python } = progress;
  const retrying =
    retry &&
    fill(t.chat.retrying, {
      attempt: retry.attempt,
      max: retry.max_attempts,
      wait: formatDuration(retry.wait_ms, locale),
    });
  const waiting = waited === undefined ? undefined : fill(t.chat.waiting, { wait: formatDuration(waited, locale) });
  const preparing =
    python &&
    python.stage !== "ready" &&
    fill(t.chat.python[python.stage], {
      done: (python.done_bytes ?? 0) >> 20,
      total: (python.total_bytes ?? 0) >> 20,
    });
  const trouble = reconnecting ? t.chat.reconnecting : (waiting ?? retrying);
  return (
    <p className={trouble ? "row notice" : "row muted"}>
      <Spinner />
      {trouble ?? (preparing || t.chat.working)}
    </p>
  );
}

function Outcome({ conversation, state: { thread, values } }: Omit<Props, "showUsage">): ReactNode {
  const t = useT();
  const interrupts = Object.values(thread?.interrupts ?? {}).flat();
  if (interrupts.length > 0) {
    return interrupts.map((interrupt) => (
      <Approval key={interrupt.id} interrupt={interrupt} answer={(value) => conversation.answer(interrupt.id, value)} />
    ));
  }
  const last = values.messages?.findLast((message) => !isHidden(message));
  const reason = last?.response_metadata?.finish_reason ?? "";
  const cause = new Map(Object.entries(t.chat.endings)).get(reason);
  const whole = last?.type === "ai" && !callsOf(last).length && reason !== "cancelled" && !cause;
  if (!last || whole || isQuestion(last)) {
    return <span className="visually-hidden">{t.chat.finished}</span>;
  }
  return (
    <p className="row wrap muted">
      {cause ?? t.chat.unfinished}
      <Button onClick={() => conversation.goOn()}>{cause ? t.common.retry : t.chat.continue}</Button>
    </p>
  );
}
