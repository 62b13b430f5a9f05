import pLimit from "p-limit";
import { serverUrl } from "../urls";

export interface Order {
  library: string;
  source: string;
  dark: boolean;
}

/** A picture, or why there is none. The problem is empty if Mermaid gave no answer. */
export type Drawn = { image: string; width: number; height: number } | { problem: string; inSource?: boolean };

/** This includes fetching Mermaid over a slow network. */
const patience = 45_000;
const keptPictures = 50;

const inTurn = pLimit(1);
const pictures = new Map<string, Drawn>();
let worker: Worker | undefined;

const keyOf = (source: string, dark: boolean): string => `${dark} ${source}`;

export function drawnBefore(source: string, dark: boolean): Drawn | undefined {
  return pictures.get(keyOf(source, dark));
}

/** Draws a diagram in its turn, unless by then nobody wants it. */
export function draw(source: string, dark: boolean, signal: AbortSignal): Promise<Drawn | undefined> {
  return inTurn(async () => {
    if (signal.aborted) return undefined;
    const drawn = drawnBefore(source, dark) ?? (await ask(source, dark));
    if ("image" in drawn) pictures.set(keyOf(source, dark), drawn);
    if (pictures.size > keptPictures) pictures.delete(pictures.keys().next().value as string);
    return drawn;
  });
}

async function ask(source: string, dark: boolean): Promise<Drawn> {
  worker ??= new Worker(new URL("./diagram.worker.ts", import.meta.url), { type: "module" });
  const { promise, resolve } = Promise.withResolvers<Drawn>();
  const giveUp = (): void => resolve({ problem: "" });
  const timer = setTimeout(giveUp, patience);
  worker.onmessage = ({ data }) => resolve(data);
  worker.onerror = giveUp;
  worker.postMessage({ library: serverUrl("/static/mermaid/mermaid.esm.min.mjs"), source, dark } satisfies Order);
  const drawn = await promise;
  clearTimeout(timer);
  if ("problem" in drawn && !drawn.inSource) {
    // It may be stuck, and it would remember a module that failed to load.
    worker.terminate();
    worker = undefined;
  }
  return drawn;
}
