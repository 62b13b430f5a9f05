// Reads the server's stream of changes. This runs in a worker too, so it must not touch the document.

/** `Topic` in internal/app has the same list. */
export const topics = [
  "account",
  "agents",
  "cards",
  "mcp",
  "memory",
  "people",
  "plugins",
  "skills",
  "threads",
] as const;

/** A kind of thing that the server says has changed. */
export type Topic = (typeof topics)[number];

/** Three of the server's heartbeats. A connection that has been silent for so long is dead, as after sleep. */
const silence = 45_000;
const [firstDelay, longestDelay] = [400, 10_000];

export interface Follower {
  /** Connects now, unless the stream is already that account's. */
  follow: (accountId: string) => void;
  stop: () => void;
}

/** Keeps one stream open, on the browser's cookie, and passes on what has changed. */
export function follower(url: string, tell: (changed: readonly Topic[]) => void): Follower {
  let current = new AbortController();
  let account: string | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let delay = firstDelay;

  function stop(): void {
    current.abort();
    clearTimeout(timer);
    account = undefined;
  }

  function connectIn(ms: number): void {
    clearTimeout(timer);
    timer = setTimeout(connect, ms);
  }

  function receive(event: string): void {
    const [, name, data = ""] = /^event: (\w+)\ndata: (.*)/.exec(event) ?? [];
    if (name === "change") tell(JSON.parse(data));
    if (name !== "ready") return;
    account = JSON.parse(data);
    delay = firstDelay;
    tell(topics); // Anything may have changed while nobody listened.
  }

  async function connect(): Promise<void> {
    stop();
    current = new AbortController();
    const { signal } = current;
    connectIn(silence);
    try {
      const response = await fetch(url, { signal, cache: "no-store" });
      if (response.status === 401) {
        stop();
        return tell(["account"]);
      }
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      let rest = "";
      for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
        connectIn(silence);
        const events = (rest + part.value).split("\n\n");
        rest = events.pop() ?? "";
        events.forEach(receive);
      }
    } catch {
      // A broken connection is treated as one that ended.
    }
    if (signal.aborted) return;
    account = undefined;
    connectIn(delay * (1 + Math.random() / 2));
    delay = Math.min(2 * delay, longestDelay);
  }

  return { follow: (accountId) => void (accountId === account || connect()), stop };
}
