import { useEffect, useEffectEvent } from "react";
import { ownName, serverUrl } from "../urls";
import { follower, type Topic, topics } from "./changes";
import ChangesWorker from "./changes.worker?sharedworker";

export type { Topic };

const changes = new EventTarget();

/** Calls `listener` whenever the topic may have changed, until the result is called. */
export function onChange(topic: Topic, listener: () => void): () => void {
  changes.addEventListener(topic, listener);
  return () => changes.removeEventListener(topic, listener);
}

export function useChange(topic: Topic | undefined, listener: () => void): void {
  const latest = useEffectEvent(listener);
  useEffect(() => topic && onChange(topic, () => latest()), [topic]);
}

let account: string | undefined;
let worker: SharedWorker | null | undefined;

// A hidden tab saves its changes until it is shown, so that many tabs cost no more requests than one.
// Only a change of account can't wait.
const pending = new Set<Topic>();

function tell(changed: readonly Topic[]): void {
  for (const topic of changed) pending.add(topic);
  for (const topic of [...pending]) {
    if (document.hidden && topic !== "account") continue;
    pending.delete(topic);
    changes.dispatchEvent(new Event(topic));
  }
}

const name = ownName("changes");
new BroadcastChannel(name).onmessage = ({ data }: MessageEvent<Topic[]>) => account && tell(data);

/** Without shared workers, as on some phones, a tab has a stream of its own while it is shown. */
const ownStream = follower(serverUrl("/api/changes"), tell);

// Web Locks could choose one tab to listen instead, but plain HTTP has them only on localhost.
function startWorker(): SharedWorker | null {
  try {
    const started = new ChangesWorker({ name });
    started.onerror = () => {
      worker = null;
      connect();
    };
    return started;
  } catch {
    return null;
  }
}

function connect(): void {
  if (account && worker === undefined) worker = startWorker();
  if (account && worker) worker.port.postMessage(account);
  else if (account && !document.hidden) ownStream.follow(account);
  else ownStream.stop();
}

/** Follows the changes of the account that this window shows, if it shows one. */
export function followAccount(id: string | undefined): void {
  account = id;
  connect();
}

document.addEventListener("visibilitychange", () => {
  connect();
  tell([]);
});
addEventListener("online", connect);
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  // A page in the back-forward cache hears nothing, and its worker may have ended.
  worker = undefined;
  connect();
  tell(topics);
});
