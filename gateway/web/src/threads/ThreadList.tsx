import "./threads.css";
import { Search } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { Thread } from "../api/types";
import { useT } from "../i18n";
import { NavLink } from "../shell/Page";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { Failure, Loading } from "../ui/states";
import { pages } from "../urls";
import { ThreadMenu } from "./ThreadMenu";
import { refreshThreads, threads } from "./threads";

const batch = 60;
const day = 24 * 60 * 60 * 1000;

function age(thread: Thread): "today" | "week" | "older" {
  const beforeToday = new Date().setHours(0, 0, 0, 0) - Date.parse(thread.updated_at);
  if (beforeToday <= 0) return "today";
  return beforeToday <= 7 * day ? "week" : "older";
}

export function ThreadList(): ReactNode {
  const t = useT();
  const { list, error } = useStore(threads);
  const [query, setQuery] = useState("");
  const [count, setCount] = useState(batch);

  useEffect(() => {
    refreshThreads();
    addEventListener("focus", refreshThreads);
    return () => removeEventListener("focus", refreshThreads);
  }, []);

  // A run goes on when its page is left, and nothing else would tell us that it has ended.
  const anyBusy = list?.some((thread) => thread.status === "busy");
  useEffect(() => {
    const timer = anyBusy ? setInterval(refreshThreads, 4000) : undefined;
    return () => clearInterval(timer);
  }, [anyBusy]);

  const titleOf = (thread: Thread): string => thread.values.title || t.threads.untitled;
  const wanted = query.trim().toLowerCase();
  const found = list?.filter((thread) => titleOf(thread).toLowerCase().includes(wanted)) ?? [];

  // One flat list, so that a row keeps its state and focus when it moves to another day.
  const rows = found.slice(0, count).map((thread, i) => {
    const previous = found[i - 1];
    const status = { busy: t.threads.busy, interrupted: t.threads.waiting }[thread.status as string];
    return (
      <li key={thread.thread_id}>
        {(!previous || age(previous) !== age(thread)) && <h2>{t.threads[age(thread)]}</h2>}
        <div className="thread">
          <NavLink
            href={pages.chat(thread.thread_id)}
            icon={status && <span className={`dot ${thread.status}`} role="img" aria-label={status} title={status} />}
          >
            {titleOf(thread)}
          </NavLink>
          <ThreadMenu thread={thread} />
        </div>
      </li>
    );
  });

  return (
    <section className="threads" aria-label={t.threads.title}>
      <label className="thread-search">
        <Search />
        <input
          type="search"
          aria-label={t.threads.search}
          placeholder={t.threads.search}
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
      </label>
      <div className="thread-rows">
        {!list && (error ? <Failure error={error} retry={refreshThreads} /> : <Loading />)}
        {list && !found.length && <p className="muted">{list.length ? t.threads.noMatch : t.threads.none}</p>}
        <ul>{rows}</ul>
        {found.length > count && (
          <Button variant="ghost" onClick={() => setCount(count + 4 * batch)}>
            {t.threads.showMore}
          </Button>
        )}
      </div>
    </section>
  );
}
