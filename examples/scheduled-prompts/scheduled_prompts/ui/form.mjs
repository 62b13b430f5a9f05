// @ts-check

import { element } from "./element.mjs";
import { browserZone, cronOf, dayName, patternOf } from "./schedule.mjs";

/** @type {(time: Date) => string} Gives the value of a datetime-local input. */
const localValue = (time) => new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/**
 * The form that makes a task, or edits one. save gives what went wrong, or "".
 *
 * @param {import("./schedule.mjs").Task | undefined} task
 * @param {import("./words.mjs").Words} t
 * @param {string} locale
 * @param {{save: (values: object) => Promise<string>, cancel: () => void}} on
 */
export function taskForm(task, t, locale, on) {
  const pattern = patternOf(task?.cron ?? "0 9 * * *");
  /** @type {(choices: [string, string][], value: string) => HTMLSelectElement} */
  const select = (choices, value) =>
    Object.assign(element("select", {}, ...choices.map(([key, text]) => new Option(text, key))), { value });
  const days = [..."1234560"].map((day) => /** @type {[string, string]} */ ([day, dayName(day, locale)]));
  const inAnHour = Date.now() + 3600_000;

  const title = element("input", { value: task?.title ?? "", maxLength: 80, required: true });
  const prompt = element("textarea", { value: task?.prompt ?? "", maxLength: 4000, rows: 4, required: true });
  const repeat = select(Object.entries(t.repeats), pattern.repeat);
  const day = select(days, pattern.day);
  const time = element("input", { type: "time", value: pattern.time, required: true });
  const at = element("input", {
    type: "datetime-local",
    value: localValue(new Date(task?.at || inAnHour)),
    required: true,
  });
  const cron = element("input", { value: task?.cron ?? "", placeholder: "30 9 * * MON-FRI", required: true });
  const zone = element("small", {});
  const problem = element("p", { role: "alert" });
  const save = element("button", { className: "primary" }, t.save);

  /** @type {(label: string, control: HTMLElement) => HTMLElement} */
  const field = (label, control) => element("label", {}, element("span", {}, label), control);
  const fields = { day: field(t.day, day), time: field(t.time, time), at: field(t.at, at), cron: field(t.cron, cron) };
  /** @type {Record<string, HTMLElement[]>} */
  const needed = { once: [fields.at], weekly: [fields.day, fields.time], cron: [fields.cron] };
  const when = element("div", { className: "when" });

  function schedule() {
    if (repeat.value === "once") return { at: at.value };
    const chosen = /** @type {typeof pattern} */ ({ repeat: repeat.value, time: time.value, day: day.value });
    return { cron: repeat.value === "cron" ? cron.value.trim() : cronOf(chosen) };
  }
  const original = JSON.stringify(schedule());
  // A task that repeats keeps its zone. A single time is shown and read in the browser's.
  const zoneNow = () => (task?.cron && repeat.value !== "once" ? task.zone : browserZone);

  function showFields() {
    when.replaceChildren(...(needed[repeat.value] ?? [fields.time]));
    zone.textContent = t.zone + zoneNow();
  }
  repeat.onchange = showFields;
  showFields();

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    // An untouched schedule is left out, so that a task whose time has passed can still be reworded.
    const changed = !task || JSON.stringify(schedule()) !== original;
    if (changed && repeat.value === "once" && new Date(at.value) <= new Date()) {
      problem.textContent = t.passed;
      return;
    }
    save.disabled = true;
    const timing = changed ? { ...schedule(), zone: zoneNow() } : {};
    problem.textContent = await on.save({ title: title.value, prompt: prompt.value, ...timing });
    save.disabled = false;
  }

  return element(
    "form",
    { onsubmit: submit, ariaLabel: task ? t.edit : t.create },
    field(t.title, title),
    field(t.prompt, prompt),
    element("div", { className: "when" }, field(t.repeat, repeat), when),
    zone,
    problem,
    element("div", { className: "buttons" }, save, element("button", { type: "button", onclick: on.cancel }, t.cancel)),
  );
}
