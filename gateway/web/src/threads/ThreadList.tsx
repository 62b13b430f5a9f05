import "./threads.css";
import { Search } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link } from "wouter";
import { useChange } from "../api/live";
import type { Thread } from "../api/types";
import { useT } from "../i18n";
import { NavLink, phone, sidebarOpen } from "../shell/Page";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { Failure, Loading } from "../ui/states";
import { pages } from "../urls";
import { useSearch } from "./search";
import { ThreadMenu } from "./ThreadMenu";
import { refreshThreads, showMoreThreads, threads } from "./threads";

const hitBatch = 20;
const day = 24 * 60 * 60 * 1000;

function age(thread: Thread): "today" | "week" | "older" {
  const beforeToday = new Date().setHours(0, 0, 0, 0) - Date.parse(thread.updated_at);
  if (beforeToday <= 0) return "today";
  return beforeToday <= 7 * day ? "week" : "older";
}

export function ThreadList(): ReactNode {
  const t = useT();
  const [query, setQuery] = useState("");
  useEffect(() => void refreshThreads(), []);
  useChange("threads", refreshThreads);
  return (
    <section className="threads" aria-label={t.threads.title}>
      <label className="thread-search">
        <Search />
        <input
          type="search"
          aria-label={t.threads.search}
          placeholder={t.threads.search}
          maxLength={200}
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
      </label>
      <div className="thread-rows">{query.trim() ? <Hits query={query.trim()} /> : <Newest />}</div>
    </section>
  );
}

function Newest(): ReactNode {
  const t = useT();
  const { list, more, error } = useStore(threads);
  if (!list) return error ? <Failure error={error} retry={refreshThreads} /> : <Loading />;
  // One flat list, so that a row keeps its state and focus when it moves to another day.
  const rows = list.map((thread, i) => {
    const previous = list[i - 1];
    return (
      <li key={thread.thread_id}>
        {(!previous || age(previous) !== age(thread)) && <h2>{t.threads[age(thread)]}</h2>}
        <Row thread={thread} />
      </li>
    );
  });
  return (
    <>
      {list.length === 0 && <p className="muted">{t.threads.none}</p>}
      <ul>{rows}</ul>
      {more && (
        <Button variant="ghost" onClick={showMoreThreads}>
          {t.threads.showMore}
        </Button>
      )}
    </>
  );
}

function Row({ thread }: { thread: Thread }): ReactNode {
  const t = useT();
  const state = thread.awaits_answer ? "interrupted" : thread.status;
  const status = { busy: t.threads.busy, interrupted: t.threads.waiting }[state as string];
  return (
    <div className="thread">
      <NavLink
        href={pages.chat(thread.thread_id)}
        icon={status && <span className={`dot ${state}`} role="img" aria-label={status} title={status} />}
      >
        {thread.values.title || t.threads.untitled}
      </NavLink>
      <ThreadMenu thread={thread} />
    </div>
  );
}

function Hits({ query }: { query: string }): ReactNode {
  const t = useT();
  const [wanted, setWanted] = useState(hitBatch);
  const { hits = [], done, more, error } = useSearch(query, wanted) ?? {};
  if (error) return <Failure error={error} retry={refreshThreads} />;
  const words = query.split(/\s+/);
  const anyWord = new RegExp(`(${words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "iu");
  return (
    <>
      <ul className="hits">
        {hits.map(({ thread, matches }) => (
          <li key={thread.thread_id}>
            <Row thread={thread} />
            {matches.map(({ message_id, excerpt }) => (
              <Link
                key={message_id}
                className="excerpt"
                href={`${pages.chat(thread.thread_id)}?${new URLSearchParams({ message: message_id, word: words[0] ?? "" })}`}
                onClick={() => phone.matches && sidebarOpen.set(false)}
              >
                <span>{excerpt.split(anyWord).map((part, i) => (i % 2 ? <mark key={i}>{part}</mark> : part))}</span>
              </Link>
            ))}
          </li>
        ))}
      </ul>
      <p className="muted" role="status">
        {done ? hits.length === 0 && t.threads.noMatch : t.threads.searching}
      </p>
      {done && more && (
        <Button variant="ghost" onClick={() => setWanted(hits.length + hitBatch)}>
          {t.threads.showMore}
        </Button>
      )}
    </>
  );
}
