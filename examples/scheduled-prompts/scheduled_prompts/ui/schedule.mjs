// @ts-check

/**
 * A task, as the action overview gives it.
 *
 * @typedef {object} Task
 * @property {string} id
 * @property {string} title
 * @property {string} prompt
 * @property {string} cron
 * @property {string} at
 * @property {string} zone
 * @property {"active" | "paused" | "done"} state
 * @property {string | null} next
 * @property {string} problem
 * @property {{thread_id: string, at: string, status: keyof import("./words.mjs").Words["statuses"]}[]} runs
 */

/** @typedef {{repeat: keyof import("./words.mjs").Words["repeats"], time: string, day: string}} Pattern */

export const browserZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @type {(cron: string) => Pattern} Recognises the cron lines that cronOf writes. */
export function patternOf(cron) {
  const [, minute = "0", hour = "9", days] = /^(\d+) (\d+) \* \* (\*|1-5|MON-FRI|[0-6])$/.exec(cron) ?? [];
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (!days) return { repeat: cron ? "cron" : "once", time, day: "1" };
  if (/^\d$/.test(days)) return { repeat: "weekly", time, day: days };
  return { repeat: days === "*" ? "daily" : "weekdays", time, day: "1" };
}

/** @type {(pattern: Pattern) => string} */
export function cronOf({ repeat, time, day }) {
  const [hour, minute] = time.split(":").map(Number);
  return `${minute} ${hour} * * ${repeat === "daily" ? "*" : repeat === "weekdays" ? "1-5" : day}`;
}

/** @type {(day: string, locale: string) => string} Cron's day 0 is Sunday, as 1 January 2023 was. */
export const dayName = (day, locale) => new Date(2023, 0, 1 + Number(day)).toLocaleString(locale, { weekday: "long" });

/** @type {(time: string, locale: string) => string} */
export const shownTime = (time, locale) =>
  new Date(time).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });

/** @type {(task: Task, t: import("./words.mjs").Words, locale: string) => string} */
export function describe({ cron, at, zone }, t, locale) {
  const { repeat, time, day } = patternOf(cron);
  if (repeat === "once") return `${t.repeats.once} · ${shownTime(at, locale)}`;
  const clock = new Date(`2023-01-01T${time}`).toLocaleString(locale, { timeStyle: "short" });
  const parts = repeat === "cron" ? [cron] : [t.repeats[repeat], repeat === "weekly" && dayName(day, locale), clock];
  return [...parts, zone !== browserZone && zone].filter(Boolean).join(" · ");
}
