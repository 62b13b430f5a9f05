// The controls that begin a branch, and move between branches.

import { ChevronLeft, ChevronRight } from "lucide-react";
import { createContext, type ReactNode, use, useEffect, useRef } from "react";
import type { Fork, Message } from "../api/types";
import { fill, useT } from "../i18n";
import { type Store, useStore } from "../store";
import { Button, IconButton } from "../ui/Button";
import type { Conversation } from "./conversation";
import { sends, useGrowth } from "./typing";
import { change, type Unsent } from "./unsent";

export interface Chat {
  conversation: Conversation;
  unsent: Store<Unsent>;
}

export const ChatContext = createContext<Chat | null>(null);

export function useChat(): Chat {
  const chat = use(ChatContext);
  if (!chat) throw new Error("useChat is for the parts of a conversation");
  return chat;
}

/** Gives each fork to the message at which its branches differ: a question, or else the end of the turn. */
export function placeForks(
  forks: Fork[] | undefined,
  messages: Message[],
  first: number,
  shown: (message: Message) => boolean,
): Map<Message, Fork[]> {
  const placed = new Map<Message, Fork[]>();
  if (!Array.isArray(forks)) return placed;
  const next = new Map(messages.map(({ id }, i) => [id, i + 1]));
  if (first === 1) next.set("", 0);
  for (const fork of forks) {
    const start = next.get(fork?.after);
    if (start === undefined || !Array.isArray(fork.tips)) continue;
    let owner: Message | undefined;
    for (let i = start; i < messages.length && owner?.type !== "human"; i++) {
      const message = messages[i] as Message;
      if (!shown(message)) continue;
      if (owner && message.type === "human") break;
      owner = message;
    }
    owner ??= messages.slice(0, start).findLast(shown); // This branch was stopped before it said anything.
    if (owner) placed.set(owner, [...(placed.get(owner) ?? []), fork]);
  }
  return placed;
}

export function Versions({ fork: { after, tips } }: { fork: Fork }): ReactNode {
  const t = useT();
  const { conversation } = useChat();
  const at = tips.indexOf("");

  function step(by: -1 | 1): ReactNode {
    const [tip, name] = [tips[at + by], `${after}/${by}`];
    async function go(): Promise<void> {
      if (!tip) return;
      await conversation.switchBranch(tip);
      // The other branch has its own message here, and so another button.
      requestAnimationFrame(() => document.querySelector<HTMLElement>(`[data-step="${CSS.escape(name)}"]`)?.focus());
    }
    const [icon, label] = by < 0 ? [ChevronLeft, t.chat.previousVersion] : [ChevronRight, t.chat.nextVersion];
    return (
      <IconButton
        className="when-idle"
        icon={icon}
        label={label}
        data-step={name}
        aria-disabled={!tip}
        onClick={go}
        repeats
      />
    );
  }
  return (
    // biome-ignore lint/a11y/useSemanticElements: these are not a set of form fields
    <div role="group" className="versions" aria-label={fill(t.chat.version, { number: at + 1, count: tips.length })}>
      {step(-1)}
      <small>{`${at + 1}/${tips.length}`}</small>
      {step(1)}
    </div>
  );
}

/** Takes the place of a person's message while it is being reworded. */
export function Editor({ message }: { message: Message }): ReactNode {
  const t = useT();
  const { conversation, unsent } = useChat();
  const text = useStore(unsent).editing?.text ?? "";
  const { running, doing } = useStore(conversation.store);
  const field = useRef<HTMLTextAreaElement>(null);
  const blocked = running || !!doing || (!text.trim() && !message.additional_kwargs?.files?.length);
  useGrowth(field, text);
  useEffect(() => {
    field.current?.focus();
    field.current?.setSelectionRange(field.current.value.length, field.current.value.length);
  }, []);

  function cancel(): void {
    const article = field.current?.closest("article");
    change(unsent, { editing: undefined });
    requestAnimationFrame(() => article?.querySelector<HTMLElement>(".edit")?.focus());
  }
  async function submit(): Promise<void> {
    if (blocked || !(await conversation.edit(message, text.trim()))) return;
    change(unsent, { editing: undefined });
  }

  return (
    <div className="composer editor">
      <textarea
        ref={field}
        rows={1}
        aria-label={t.chat.newWording}
        value={text}
        onChange={(event) => change(unsent, { editing: { id: message.id, text: event.target.value } })}
        onKeyDown={(event) => {
          if (event.key === "Escape" && !event.nativeEvent.isComposing) cancel();
          else if (sends(event)) void submit();
        }}
      />
      <div className="row wrap">
        <small className="grow muted">{t.chat.editHint}</small>
        <Button onClick={cancel}>{t.common.cancel}</Button>
        <Button variant="primary" aria-disabled={blocked} onClick={submit}>
          {t.chat.resend}
        </Button>
      </div>
    </div>
  );
}
