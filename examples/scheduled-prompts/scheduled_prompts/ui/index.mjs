// @ts-check

import { element } from "./element.mjs";
import { taskForm } from "./form.mjs";
import { browserZone, describe, shownTime } from "./schedule.mjs";
import { words } from "./words.mjs";

/** @typedef {import("./schedule.mjs").Task} Task */

/** @type {import("../../../../pdk/browser.js").Surface["mount"]} */
function mount(root, { locale, signal, callBackend, openConversation }) {
  const t = words[locale];
  const create = element("button", { className: "primary", onclick: () => edit(undefined) }, t.create);
  const editor = element("div", {});
  const status = element("p", { role: "status" });
  const empty = element("p", { className: "empty", hidden: true }, t.empty);
  const list = element("div", { className: "tasks" });
  let drawn = "";
  let timer = 0;
  let loads = 0;

  async function load() {
    const ticket = ++loads;
    /** @type {Promise<Task[]>} */
    const asked = callBackend("overview", { zone: browserZone });
    const tasks = await asked.catch(() => undefined);
    if (signal.aborted || ticket !== loads) return;
    if (!tasks) status.textContent = t.loadFailed;
    else if (status.textContent === t.loadFailed) status.textContent = "";
    if (tasks && JSON.stringify(tasks) !== drawn) draw(tasks);
    // Jobs and the agent change tasks too, so the page looks again: soon if something is about to happen.
    const isLively = tasks?.some(
      ({ next, runs }) =>
        (next && Date.parse(next) < Date.now() + 15_000) ||
        runs.some((run) => run.status === "pending" || run.status === "running"),
    );
    clearTimeout(timer);
    timer = window.setTimeout(load, isLively ? 1000 : 15_000);
  }

  /** @param {Task[]} tasks */
  function draw(tasks) {
    const focused = list.querySelector(":focus")?.id;
    drawn = JSON.stringify(tasks);
    empty.hidden = tasks.length > 0;
    list.replaceChildren(...tasks.map(card));
    if (focused) ([...list.querySelectorAll("button")].find(({ id }) => id === focused) ?? create).focus();
  }

  /** @type {(action: string, payload: object) => Promise<string>} Gives what went wrong, or "". */
  async function change(action, payload) {
    try {
      await callBackend(action, payload);
    } catch (error) {
      // The message of a 422 is the text of the handler's Refusal.
      const { status, message } = /** @type {import("../../../../pdk/browser.js").BackendError} */ (error);
      return status === 422 ? message : t.failed;
    }
    await load();
    return "";
  }

  /** @param {Task | undefined} task */
  function edit(task) {
    const cancel = () => {
      editor.replaceChildren();
      create.focus();
    };
    /** @param {object} values */
    const save = async (values) => {
      const problem = await (task ? change("update_task", { id: task.id, ...values }) : change("create_task", values));
      if (!problem) cancel();
      return problem;
    };
    editor.replaceChildren(taskForm(task, t, locale, { save, cancel }));
    editor.querySelector("input")?.focus();
  }

  /** @param {Task} task */
  function card(task) {
    const { id, state } = task;
    const problem = element("p", { role: "alert" }, task.problem);
    /** @type {(name: string, label: string, action: string, payload?: object) => HTMLButtonElement} */
    const button = (name, label, action, payload) => {
      let busy = false;
      const onclick = async () => {
        if (busy) return;
        busy = true;
        problem.textContent = await change(action, { id, ...payload });
        busy = false;
      };
      return element("button", { id: `${name}-${id}`, onclick }, label);
    };
    const confirm = Object.assign(button("remove", t.confirmRemove, "delete_task"), { className: "danger" });
    const remove = element("button", { id: `remove-${id}` }, t.remove);
    remove.onclick = () => {
      remove.replaceWith(confirm);
      confirm.focus();
    };
    const pause = button("pause", state === "active" ? t.pause : t.resume, "pause_task", {
      paused: state === "active",
    });
    const runs = task.runs.map((run) => {
      const time = shownTime(run.at, locale);
      const onclick = () => openConversation(run.thread_id).catch(() => problem.replaceChildren(t.failed));
      const exists = run.status !== "gone" && run.status !== "pending";
      const link = exists ? element("button", { id: `run-${run.thread_id}`, role: "link", onclick }, time) : time;
      return element("li", {}, link, " ", element("small", { className: run.status }, t.statuses[run.status]));
    });
    return element(
      "article",
      { ariaLabel: task.title },
      element("header", {}, element("h2", {}, task.title), element("span", { className: state }, t.states[state])),
      element(
        "small",
        {},
        describe(task, t, locale),
        task.next && task.cron ? ` · ${t.next}${shownTime(task.next, locale)}` : "",
      ),
      element("p", { className: "prompt" }, task.prompt),
      problem,
      element(
        "div",
        { className: "buttons" },
        button("now", t.runNow, "run_task_now"),
        state === "done" ? "" : pause,
        element("button", { id: `edit-${id}`, onclick: () => edit(task) }, t.edit),
        remove,
      ),
      ...(runs.length ? [element("h3", {}, t.runs), element("ul", {}, ...runs)] : []),
    );
  }

  const styles = element("link", { rel: "stylesheet", href: new URL("page.css", import.meta.url).href });
  const header = element("header", {}, element("p", {}, t.intro), create);
  root.append(styles, element("div", { className: "page" }, header, editor, status, empty, list));
  load();
  return { dispose: () => clearTimeout(timer) };
}

/** @type {import("../../../../pdk/browser.js").PluginModule} */
export default {
  apiVersion: 1,
  module: "scheduled-prompts.v1",
  icon: "bell",
  surfaces: [
    {
      id: "tasks",
      slot: "page",
      title: "Scheduled prompts",
      navigation: { label: "Scheduled prompts", labelZh: "定时任务" },
      mount,
    },
  ],
};
