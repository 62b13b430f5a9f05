import type Katex from "katex";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { createStore, useStore } from "../store";
import { serverUrl } from "../urls";

const katex = createStore<typeof Katex | undefined>(undefined);
let loading = false;

function add(element: HTMLLinkElement | HTMLScriptElement): Promise<unknown> {
  return new Promise((onload, reject) => {
    const onerror = (): void => reject(element.remove());
    document.head.append(Object.assign(element, { onload, onerror }));
  });
}

/** Fetches KaTeX for the first formula. If that fails, the next one tries again. */
async function load(): Promise<void> {
  if (loading) return;
  loading = true;
  const url = (file: string): string => serverUrl(`/static/katex/${file}`);
  const script = (file: string): Promise<unknown> =>
    add(Object.assign(document.createElement("script"), { src: url(file), async: false }));
  const style = add(Object.assign(document.createElement("link"), { rel: "stylesheet", href: url("katex.min.css") }));
  try {
    await Promise.all([style, script("katex.min.js").then(() => script("contrib/mhchem.min.js"))]);
    katex.set(Reflect.get(window, "katex"));
  } catch {
    loading = false;
  }
}

interface Props {
  tex: string;
  /** What was written. It shows until KaTeX has come, and if that cannot read the formula. */
  source: string;
  display: boolean;
}

/** KaTeX makes the elements itself. Without `trust`, it makes no link or image, and takes no attribute from the text. */
export function Formula({ tex, source, display }: Props): ReactNode {
  const library = useStore(katex);
  const ref = useRef<HTMLSpanElement>(null);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => {
    const element = ref.current as HTMLElement;
    element.textContent = source;
    if (!library) return void load();
    try {
      library.render(tex, element, { displayMode: display, trust: false, strict: false, maxSize: 20, maxExpand: 1000 });
      setProblem(undefined);
    } catch (error) {
      element.textContent = source;
      setProblem(String(error));
    }
  }, [library, tex, source, display]);
  // One on its own line may scroll, so the keyboard must reach it.
  return (
    <span
      ref={ref}
      className={display ? "formula display" : "formula"}
      title={problem}
      tabIndex={display ? 0 : undefined}
    />
  );
}
