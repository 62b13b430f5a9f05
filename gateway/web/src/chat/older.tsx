// Reaching the messages before those that are loaded: by scrolling up, or by a link to one.

import { Component, type ReactNode, type RefObject, useEffect, useRef, useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import { messageOf } from "../api/http";
import type { Message } from "../api/types";
import { useT } from "../i18n";
import { Button } from "../ui/Button";
import { Spinner } from "../ui/states";
import { toast, toastError } from "../ui/toast";
import { useChat } from "./branches";

type Box = RefObject<HTMLElement | null>;

/** Stands above the first message, and loads the page before it some way ahead of the reader. */
export function Older({ scroller, drawn }: { scroller: Box; drawn: boolean }): ReactNode {
  const t = useT();
  const { conversation } = useChat();
  const ref = useRef<HTMLDivElement>(null);
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    if (!ref.current || !drawn || problem) return;
    const observer = new IntersectionObserver(
      (entries) => {
        if (entries.at(-1)?.isIntersecting) conversation.loadOlder().catch((error) => setProblem(messageOf(error)));
      },
      { root: scroller.current, rootMargin: "1500px 0px" },
    );
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, [conversation, scroller, drawn, problem]);
  return (
    <div ref={ref} className="older row wrap muted">
      {!problem && <Spinner />}
      {problem ?? t.chat.loadingOlder}
      {problem && <Button onClick={() => setProblem(undefined)}>{t.common.retry}</Button>}
    </div>
  );
}

interface KeepPlaceProps {
  scroller: Box;
  from: number;
  children: ReactNode;
}

type Place = { message: Element; top: number } | null;

/** Holds the messages still while older ones are put above them. Browsers don't, at the very top or in Safari. */
export class KeepPlace extends Component<KeepPlaceProps> {
  override getSnapshotBeforeUpdate(before: KeepPlaceProps): Place {
    const message = this.props.from < before.from && this.props.scroller.current?.querySelector("article");
    return message ? { message, top: message.getBoundingClientRect().top } : null;
  }

  override componentDidUpdate(_props: unknown, _state: unknown, place: Place): void {
    if (!place?.message.isConnected) return;
    const moved = place.message.getBoundingClientRect().top - place.top;
    if (Math.abs(moved) >= 1) this.props.scroller.current?.scrollBy(0, moved);
  }

  override render(): ReactNode {
    return this.props.children;
  }
}

/** A question is a tool's result, and is drawn with the reply that called the tool. */
function drawnWith(messages: Message[], id: string): Message | undefined {
  const at = messages.findIndex((message) => message.id === id);
  return messages.slice(0, at + 1).findLast(({ type }) => type !== "tool");
}

function firstWith(word: string, within: Element): Element | undefined {
  const texts = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
  while (word && texts.nextNode()) {
    if (texts.currentNode.nodeValue?.toLowerCase().includes(word)) return texts.currentNode.parentElement ?? undefined;
  }
  return undefined;
}

/** Goes to the message that the address names, at a word in it, and then takes both off the address. */
export function useLinkedMessage(content: Box, drawn: boolean, leaveEnd: () => void): void {
  const t = useT();
  const { conversation } = useChat();
  const [location, navigate] = useLocation();
  const [query] = useSearchParams();
  const [id, word] = [query.get("message"), query.get("word") ?? ""];
  const [loaded, setLoaded] = useState<string>();

  useEffect(() => {
    if (id) conversation.loadBackTo((messages) => !!drawnWith(messages, id)).then(() => setLoaded(id), toastError);
  }, [conversation, id]);

  useEffect(() => {
    if (!id || id !== loaded || !drawn) return;
    const row = drawnWith(conversation.store.get().values.messages ?? [], id);
    const article = row && content.current?.querySelector<HTMLElement>(`[data-id="${CSS.escape(row.id)}"]`);
    setLoaded(undefined);
    navigate(location, { replace: true });
    if (!article) return toast(t.chat.messageGone);
    leaveEnd();
    const show = (): void => (firstWith(word.toLowerCase(), article) ?? article).scrollIntoView({ block: "center" });
    show();
    // The batches around it have only a guessed height until they are first laid out.
    requestAnimationFrame(() => requestAnimationFrame(show));
    article.tabIndex = -1;
    article.focus({ preventScroll: true });
    article.addEventListener("blur", () => article.removeAttribute("tabindex"), { once: true });
  });
}
