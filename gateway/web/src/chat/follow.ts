// Over HTTP/1.1 a browser has six connections to a server, for all its tabs. So only the tab that was
// used last holds a run's stream open. Any other asks for its run's new events a few times a second.

import { parseExact } from "../api/exact";
import { readExact } from "../api/http";
import { runs } from "../api/langgraph";
import { ownName, path } from "../urls";
import type { RunEvent } from "./events";

const pollMs = 400;

/** The events that the page reads. A run that another client started may have more. */
export const streamMode: ("messages-tuple" | "updates" | "custom")[] = ["messages-tuple", "updates", "custom"];

const tabs = new BroadcastChannel(ownName("stream"));
let claim = new AbortController();
let timesFocused = 0;

tabs.onmessage = () => claim.abort();
addEventListener("focus", () => timesFocused++);

/** Makes this the tab that streams, until the signal says that another is. */
export function claimStream(): AbortSignal {
  if (claim.signal.aborted) claim = new AbortController();
  tabs.postMessage("claimed");
  return claim.signal;
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** A stream that is open already. It must end when `lost` says so. */
export interface OpenStream {
  events: AsyncIterable<RunEvent>;
  lost: AbortSignal;
}

/** A stream gives an update as text, so that its numbers are still exact. */
function unquoted(part: RunEvent): RunEvent {
  if (part.event !== "updates" || typeof part.data !== "string") return part;
  return { ...part, data: parseExact(part.data) } as RunEvent;
}

/** Gives a run's events after one, until the run ends. */
export async function* runEvents(
  threadId: string,
  runId: string,
  after: string | undefined,
  closed: AbortSignal,
  open?: OpenStream,
): AsyncGenerator<RunEvent> {
  function join(): OpenStream {
    const lost = claimStream();
    const signal = AbortSignal.any([closed, lost]);
    return {
      lost,
      events: runs.joinStream(threadId, runId, { lastEventId: after, streamMode, signal }) as OpenStream["events"],
    };
  }
  function poll(): Promise<RunEvent[]> {
    const query = new URLSearchParams({ after: after ?? "", stream_mode: streamMode.join() });
    return readExact(`${path`/api/threads/${threadId}/runs/${runId}/events`}?${query}`, closed);
  }

  let stream = open ?? (document.hasFocus() ? join() : undefined);
  while (!closed.aborted) {
    const focused = timesFocused;
    try {
      for await (const part of stream?.events ?? (await poll())) {
        after = part.id || after;
        yield unquoted(part);
        // A gap with no ID is from a run that has ended, and whose events are gone.
        if (part.event === "end" || (part.event === "gap" && !part.id)) return;
      }
    } catch (error) {
      if (!stream?.lost.aborted) throw error;
    }
    if (stream && !stream.lost.aborted) return;
    if (!stream) await pause(pollMs);
    stream = !stream && timesFocused !== focused ? join() : undefined;
  }
}
