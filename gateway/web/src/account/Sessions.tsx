import type { ReactNode } from "react";
import { api } from "../api/http";
import { useResource } from "../api/resource";
import { fill, useLocale, useT } from "../i18n";
import { formatTime } from "../i18n/format";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/states";
import { toastError } from "../ui/toast";
import { path } from "../urls";

interface Session {
  id: string;
  created_at: string;
  address: string;
  user_agent: string;
  current: boolean;
}

// A browser also names those that it resembles, so the more exact come first.
const browsers = {
  Edge: /Edg\w*\//,
  Opera: /OPR\//,
  Firefox: /Firefox|FxiOS/,
  Chrome: /Chrome|CriOS/,
  Safari: /Safari/,
};
const systems = {
  Android: /Android/,
  iOS: /iPhone|iPad/,
  Windows: /Windows/,
  macOS: /Macintosh/,
  ChromeOS: /CrOS/,
  Linux: /Linux/,
};

function describe(userAgent: string): string {
  const among = (names: Record<string, RegExp>): string | undefined =>
    Object.entries(names).find(([, sign]) => sign.test(userAgent))?.[0];
  return [among(browsers), among(systems)].filter(Boolean).join(" · ") || userAgent.slice(0, 60);
}

const route = "/api/v1/auth/sessions";

export function Sessions(): ReactNode {
  const t = useT();
  const locale = useLocale();
  const sessions = useResource<Session[]>(route, "account");
  const end = (which: string): Promise<void> => api("DELETE", route + which).then(sessions.reload, toastError);

  const row = ({ id, created_at, address, user_agent, current }: Session): ReactNode => (
    <li key={id}>
      <div className="grow">
        <h3>{describe(user_agent) || t.account.unknownBrowser}</h3>
        <p className="muted">
          {fill(t.account.signedInAt, { time: formatTime(created_at, locale) })}
          {address && ` · ${address}`}
        </p>
      </div>
      {current ? (
        <span className="badge on">{t.account.thisBrowser}</span>
      ) : (
        <Button onClick={() => end(path`/${id}`)}>{t.account.endSession}</Button>
      )}
    </li>
  );

  return (
    <section className="stack" aria-label={t.account.sessions}>
      <div className="row wrap section-head">
        <div className="identity grow">
          <h2>{t.account.sessions}</h2>
          <p className="muted">{t.account.sessionsHint}</p>
        </div>
        <Button aria-disabled={(sessions.data?.length ?? 0) < 2} onClick={() => end("")}>
          {t.account.endOthers}
        </Button>
      </div>
      <Loaded from={sessions}>{(list) => <ul className="card list">{list.map(row)}</ul>}</Loaded>
    </section>
  );
}
