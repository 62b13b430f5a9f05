import { CircleAlert } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { api } from "../api/http";
import { fill, useT } from "../i18n";
import { Spinner } from "../ui/states";

interface Builds {
  watching: boolean;
  /** Changes whenever the server has loaded new plugins. */
  revision: string;
  building: string[];
  failures: { source: string; message: string }[];
}

const pause = 700;

/** Under `run --dev`, shows how the builds are going, and reloads the page after each that loads. */
export function BuildStatus(): ReactNode {
  const t = useT();
  const [builds, setBuilds] = useState<Builds>();
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let first: Builds | undefined;
    // It asks again and again: a stream from each tab would use up the browser's six connections.
    async function ask(): Promise<void> {
      const now = await api<Builds>("GET", "/api/plugin-builds", undefined, { signal }).catch(() => undefined);
      first ??= now;
      if (signal.aborted || !first?.watching) return;
      if (now && now.revision !== first.revision) return location.reload();
      setBuilds(now);
      setTimeout(ask, pause);
    }
    ask();
    return () => controller.abort();
  }, []);

  if (!builds?.building.length && !builds?.failures.length) return null;
  return (
    <aside className="builds stack" aria-label={t.plugins.builds}>
      {builds.building.map((source) => (
        <p key={source} className="row muted" role="status">
          <Spinner />
          {fill(t.plugins.building, { source })}
        </p>
      ))}
      {builds.failures.map(({ source, message }) => (
        <details key={source} open>
          <summary className="row">
            <CircleAlert />
            <span role="alert">{fill(t.plugins.buildFailed, { source })}</span>
          </summary>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
          <pre className="plain-text" tabIndex={0}>
            {message}
          </pre>
          <p className="muted">{t.plugins.buildHint}</p>
        </details>
      ))}
    </aside>
  );
}
