// Over HTTP/1.1 a browser has six connections to a server, for all of its windows. Plugins' calls may be slow,
// so they take turns: together they leave half of those for the workspace, and no plugin has all of the rest.

import pLimit from "p-limit";
import { basePath } from "../urls";

const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
const multiplexed = /^h[23]/.test(navigation?.nextHopProtocol ?? "");
const forEach = multiplexed ? 4 : 2;
const forAll = 3;

type Turns = <T>(work: () => Promise<T>) => Promise<T>;

/** Runs at most `count` works at a time. Windows share the count where there are Web Locks, which need https or localhost. */
function turns(name: string, count: number): Turns {
  const inWindow = pLimit(count);
  if (multiplexed || !navigator.locks) return inWindow;
  return (work) =>
    inWindow(() => {
      const others = new AbortController();
      return new Promise((resolve, reject) => {
        for (let slot = 0; slot < count; slot++) {
          const take = (): unknown => {
            if (others.signal.aborted) return;
            others.abort();
            return work().then(resolve, reject);
          };
          // The request for each other slot is aborted, and so rejects.
          navigator.locks
            .request(`deerflow${basePath} ${name} ${slot}`, { signal: others.signal }, take)
            .catch(() => {});
        }
      });
    });
}

const anyPlugin = turns("plugins", multiplexed ? Number.POSITIVE_INFINITY : forAll);

export function turnsOf(namespace: string): Turns {
  const own = turns(`plugin ${namespace}`, forEach);
  return (work) => own(() => anyPlugin(work));
}
