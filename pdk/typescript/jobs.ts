import { engine } from "./engine.js";
import { must } from "./errors.js";
import { type Action, action, type Definition, type Nothing, nameOf } from "./handler.js";
import { toRequest } from "./json.js";

/** A handler that runs in the background, for the user whose call scheduled it. In is its payload. */
export type Job<In = unknown> = Action<In>;

/** The start of what `run` returns is shown on the plugin's card, as is a Refusal. A job that throws is tried again later. */
export function job<Checked = Nothing, In = Checked>(definition: Definition<In, Checked, unknown>): Job<In> {
  return action(definition);
}

/** With no time, a job runs as soon as the call has been committed. */
type When =
  | { at?: Date; afterMs?: never; cron?: never; zone?: never }
  | { afterMs: number; at?: never; cron?: never; zone?: never }
  | {
      /** Five fields, such as "30 9 * * MON-FRI". */
      cron: string;
      /** Such as "Europe/Paris". The default is UTC. */
      zone?: string;
      at?: never;
      afterMs?: never;
    };

export type Schedule<In = unknown> = When & {
  /** It replaces the user's job that has this key. The default is the handler's name. */
  key?: string;
  /** For the user, on the plugin's card. */
  title?: string;
} & (Nothing extends In ? { payload?: In } : { payload: In });

export interface ScheduledJob {
  key: string;
  handler: string;
  title?: string;
  payload: Record<string, unknown>;
  cron?: string;
  zone?: string;
  /** When it runs next, unless it is paused. */
  due: Date;
  /** The user has paused it, or it has failed too often. Scheduling its key again leaves it so. */
  paused: boolean;
  /** How many attempts have failed since the last that did not. */
  failures: number;
  last?: { at: Date; ok: boolean; text?: string };
}

type HostJob = Omit<ScheduledJob, "due" | "last"> & { due: string; last?: { at: string; ok: boolean; text?: string } };

function jobFrom({ due, last, paused = false, failures = 0, ...rest }: HostJob): ScheduledJob {
  return { ...rest, due: new Date(due), paused, failures, last: last && { ...last, at: new Date(last.at) } };
}

/** The calling user's jobs. They need `permissions.jobs`. Changes are kept only if the call succeeds, and take storage's lock. */
export const jobs = {
  /** The handler is one of the plugin's `jobs`, or its name there. A bad cron line or zone is a "malformed" HostError. */
  schedule<In = unknown>(
    handler: Job<In> | string,
    ...[schedule]: Nothing extends In ? [schedule?: Schedule<NoInfer<In>>] : [schedule: Schedule<NoInfer<In>>]
  ): ScheduledJob {
    const { at, afterMs, ...rest } = (schedule ?? {}) as Schedule;
    // JSON would write a date that is not valid as null, which means now.
    const time = at instanceof Date ? at.toISOString() : at;
    const request = { ...rest, handler: nameOf(handler, "jobs"), at: time, after_ms: afterMs && Math.ceil(afterMs) };
    return jobFrom(JSON.parse(must(engine.text("deerflow_job_schedule", toRequest(request)))));
  },
  /** Does nothing if there is no such job. */
  cancel(key: string): void {
    must(engine.text("deerflow_job_cancel", key));
  },
  /** Gives those that wait, in the order of their keys. */
  list(): ScheduledJob[] {
    return JSON.parse(must(engine.text("deerflow_job_list"))).map(jobFrom);
  },
};
