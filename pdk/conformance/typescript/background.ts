import {
  action,
  call,
  job,
  jobs,
  Refusal,
  type Schedule,
  type ScheduledJob,
  s,
  storage,
  type WebhookRequest,
  webhook,
  webhooks,
} from "deerflow";
import { orFault, seconds } from "./store.js";

const errand = s.object({ say: s.optional(s.string()), refuse: s.optional(s.integer()) });

// It stores what it knows under "tick", before any refusal.
export const tick = job({
  input: errand,
  run({ say = "", refuse = 0 }) {
    const { job } = call;
    const attempt = job ? [job.key, seconds(job.due), job.attempt] : null;
    storage.put("tick", { attempt, now: seconds(new Date()), user: call.principal.userId });
    if (job && job.attempt <= refuse) throw new Refusal("not yet");
    return say;
  },
});

// @ts-expect-error A payload must fit the job's input.
void (() => jobs.schedule(tick, { payload: { say: 1 } }));

function shown({ title = "", cron = "", zone = "", due, last, ...rest }: ScheduledJob) {
  return {
    ...rest,
    title,
    cron,
    zone,
    due: seconds(due),
    last: last ? [seconds(last.at), last.ok, last.text ?? ""] : null,
  };
}

const [text, number] = [s.optional(s.string()), s.optional(s.integer())];

// Its times are in seconds, since 1970 or from now.
export const manageJobs = action({
  input: s.object({
    do: s.string(),
    key: text,
    title: text,
    payload: s.optional(errand),
    at: number,
    after: number,
    cron: text,
    zone: text,
  }),
  run({ do: verb, at, after, ...rest }) {
    if (verb === "cancel") return orFault(() => jobs.cancel(rest.key ?? ""));
    if (verb === "list") return orFault(() => jobs.list().map(shown));
    const schedule = { ...rest, at: at && new Date(at * 1000), afterMs: after && after * 1000 } as Schedule<object>;
    const scheduled = orFault(() => shown(jobs.schedule(tick, schedule)));
    if (verb === "abandon") throw new Error("failed on purpose");
    return scheduled;
  },
});

export const url = action({
  input: s.object({ handler: s.string(), revoke: s.optional(s.boolean()) }),
  run: ({ handler, revoke }) => orFault(() => (revoke ? webhooks.revoke(handler) : webhooks.url(handler))),
});

/** Answers as the body says, or else describes the request. */
function receive(request: WebhookRequest) {
  const body = new TextDecoder().decode(request.bytes());
  if (body === "nothing") return;
  if (body === "teapot") return { status: 418, text: "茶" };
  const hex = Array.from(request.bytes(), (byte) => byte.toString(16).padStart(2, "0")).join("");
  const tag = request.headers.get("X-Tag") ?? "";
  return { json: { user: call.principal.userId, method: request.method, q: request.query.getAll("q"), tag, hex } };
}

export const open = webhook({ run: receive });
export const signed = webhook({
  verify: { secret: "signing", header: "X-Signature", prefix: "v1=", algorithm: "sha512", encoding: "base64" },
  run: receive,
});

/** Moves the value of "old" to "new", with the versions. */
export function migrate({ from, to }: { from: number; to: number }) {
  const old = storage.get("old") ?? null;
  if (old === "damaged") throw new Error("failed on purpose");
  storage.delete("old");
  storage.put("new", [old, from, to]);
}
