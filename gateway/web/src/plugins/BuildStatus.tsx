import { CircleAlert } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { useResource } from "../api/resource";
import { fill, useT } from "../i18n";
import { Spinner } from "../ui/states";

interface Builds {
  /** Changes whenever the server has loaded new plugins. */
  revision: string;
  building: string[];
  failures: { source: string; message: string }[];
}

/** Under `run --dev`, shows how the builds are going, and reloads the page after each that loads. */
export function BuildStatus(): ReactNode {
  const t = useT();
  const builds = useResource<Builds>("/api/plugin-builds", "plugins").data;
  const first = useRef<string>(undefined);
  const revision = builds?.revision;
  useEffect(() => {
    first.current ??= revision;
    if (revision !== first.current) location.reload();
  }, [revision]);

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
