import type { ReactNode } from "react";
import type { Interrupt } from "../api/types";
import { fill, useLocale, useT } from "../i18n";
import { formatDuration } from "../i18n/format";
import { Button } from "../ui/Button";
import { Spinner } from "../ui/states";
import { useChat } from "./branches";
import type { ChatState } from "./conversation";
import { callsOf } from "./MessageView";
import { shortfall } from "./problems";
import { Approval } from "./questions";
import { useSteady } from "./steady";
import { isHidden, isQuestion } from "./transcript";

/** The line under the messages: what is going on, or what the last run left to do. */
export function RunStatus({ state }: { state: ChatState }): ReactNode {
  return (
    <div className="run-status stack" role="status">
      {state.running || state.doing === "compacting" ? <Activity state={state} /> : <Outcome state={state} />}
    </div>
  );
}

function Activity({ state: { reconnecting, progress, doing } }: { state: ChatState }): ReactNode {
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
      {trouble ?? (preparing || (doing === "uploading" || doing === "compacting" ? t.chat[doing] : t.chat.working))}
    </p>
  );
}

function Approvals({ interrupts }: { interrupts: Interrupt[] }): ReactNode {
  const { conversation } = useChat();
  const steady = useSteady(interrupts.map(({ id }) => id).join());
  return (
    <fieldset className="approvals stack" disabled={!steady}>
      {interrupts.map((interrupt) => (
        <Approval
          key={interrupt.id}
          interrupt={interrupt}
          answer={(value) => conversation.answer(interrupt.id, value)}
        />
      ))}
    </fieldset>
  );
}

function Outcome({ state: { thread, values } }: { state: ChatState }): ReactNode {
  const t = useT();
  const { conversation } = useChat();
  const interrupts = Object.values(thread?.interrupts ?? {}).flat();
  if (interrupts.length > 0) return <Approvals interrupts={interrupts} />;
  const last = values.messages?.findLast((message) => !isHidden(message));
  const cause = shortfall(last, t);
  if (!last || isQuestion(last) || (last.type === "ai" && !callsOf(last).length && !cause)) {
    return <span className="visually-hidden">{t.chat.finished}</span>;
  }
  const reason = last.response_metadata?.finish_reason;
  return (
    <p className="row wrap muted">
      {cause ?? t.chat.endings.cancelled} {reason === "length" && t.chat.askToContinue}
      <Button onClick={() => conversation.goOn()}>
        {cause && reason !== "cancelled" ? t.common.retry : t.chat.continue}
      </Button>
    </p>
  );
}
