import { type RefObject, useCallback, useLayoutEffect, useRef, useState } from "react";

/** How near the end, in pixels, counts as being there. */
const slack = 24;

interface FollowEnd {
  scroller: RefObject<HTMLElement | null>;
  content: RefObject<HTMLDivElement | null>;
  following: boolean;
  follow: () => void;
  leave: () => void;
}

/** Keeps the end of growing content in view until the reader scrolls away, and again whenever `restart` changes. */
export function useFollowEnd(restart: unknown): FollowEnd {
  const scroller = useRef<HTMLElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const pinned = useRef(true);
  const [following, setFollowing] = useState(true);

  const pin = useCallback((on: boolean) => {
    pinned.current = on;
    setFollowing(on);
    // The browser's own anchoring would be taken for the reader scrolling up.
    scroller.current?.style.setProperty("overflow-anchor", on ? "none" : "auto");
  }, []);
  const follow = useCallback(() => {
    pin(true);
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [pin]);
  const leave = useCallback(() => pin(false), [pin]);
  useLayoutEffect(follow, [restart]);

  useLayoutEffect(() => {
    const [box, inner] = [scroller.current, content.current];
    if (!box || !inner) return;
    const atEnd = (): boolean => box.scrollHeight - box.scrollTop - box.clientHeight < slack;
    let top = box.scrollTop;
    let height = box.scrollHeight;
    const observer = new ResizeObserver(() => {
      if (pinned.current) box.scrollTop = box.scrollHeight;
      else if (atEnd()) pin(true);
      [top, height] = [box.scrollTop, box.scrollHeight];
    });
    observer.observe(box);
    observer.observe(inner);

    const gone = new AbortController();
    const listen = { signal: gone.signal, passive: true };
    const onScroll = (): void => {
      if (box.scrollTop < top && box.scrollHeight >= height && !atEnd()) pin(false);
      else if (box.scrollTop > top && atEnd()) pin(true);
      top = box.scrollTop;
    };
    box.addEventListener("scroll", onScroll, listen);
    box.addEventListener("wheel", (event) => event.deltaY < 0 && box.scrollTop > 0 && pin(false), listen);
    // What the reader unfolds or switches must not slide away from under the pointer.
    box.addEventListener(
      "click",
      (event) => (event.target as Element).closest("summary, .versions, .edit") && pin(false),
      listen,
    );
    return () => {
      observer.disconnect();
      gone.abort();
    };
  }, [pin]);

  return { scroller, content, following, follow, leave };
}
