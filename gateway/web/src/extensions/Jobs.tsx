import { Pause, Play, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { fill, useLocale, useT } from "../i18n";
import { formatTime } from "../i18n/format";
import { Button, IconButton } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { toastError } from "../ui/toast";
import type { Change, Job, Own } from "./card";

const page = 10;

export function Jobs({ own, change }: { own: Own; change: Change }): ReactNode {
  const t = useT();
  const [shown, setShown] = useState(page);
  const [deleting, setDeleting] = useState<Job>();
  const route = ({ key }: Job): string => `/jobs?${new URLSearchParams({ key })}`;
  const all = [...own.jobs, ...own.finished];
  return (
    <section>
      <h3>{t.card.jobs}</h3>
      <div className="stack">
        {!all.length && <p className="muted">{t.card.noJobs}</p>}
        <ul className="card-rows">
          {all.slice(0, shown).map((job) => {
            const name = job.title || job.key;
            return (
              <li key={job.due ? job.key : `${job.key} ${job.last?.at}`}>
                <JobState job={job} on={own.on} />
                {job.due && (
                  <>
                    <IconButton
                      icon={job.paused ? Play : Pause}
                      label={fill(job.paused ? t.card.resume : t.card.pause, { name })}
                      onClick={() => change("PATCH", route(job), { paused: !job.paused }).catch(toastError)}
                    />
                    <IconButton icon={Trash2} label={fill(t.card.delete, { name })} onClick={() => setDeleting(job)} />
                  </>
                )}
              </li>
            );
          })}
        </ul>
        {all.length > shown && <Button onClick={() => setShown(shown * 4)}>{t.threads.showMore}</Button>}
      </div>
      {deleting && (
        <FormDialog
          title={t.card.deleteTitle}
          submit={t.common.delete}
          danger
          onClose={() => setDeleting(undefined)}
          onSubmit={() => change("DELETE", route(deleting))}
        >
          <p>{fill(t.card.deleteHint, { name: deleting.title || deleting.key })}</p>
        </FormDialog>
      )}
    </section>
  );
}

function JobState({ job: { key, title, cron, zone, due, paused, last }, on }: { job: Job; on: boolean }): ReactNode {
  const t = useT();
  const locale = useLocale();
  let next = t.card.finished;
  if (due) next = paused || !on ? t.card.paused : fill(t.card.next, { time: formatTime(due, locale) });
  return (
    <div className="grow">
      <strong>{title || key}</strong>
      <p className="muted">
        {next}
        {cron && " · "}
        {cron && <code>{`${cron} (${zone})`}</code>}
      </p>
      {last && (
        <p className={last.ok ? "muted" : "failed"}>
          {fill(last.ok ? t.card.succeeded : t.card.failed, { time: formatTime(last.at, locale) })} {last.text}
        </p>
      )}
    </div>
  );
}
