"""Gives prompts to the agent at set times. Each user manages their own, on a page or by asking the agent."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from deerflow_pdk import (
    ActionContext,
    Bounds,
    BrowserAssets,
    Job,
    JobContext,
    Plugin,
    Refusal,
    jobs,
    storage,
)

from . import tasks
from .tasks import Task

plugin = Plugin(
    "example.scheduled-prompts",
    "Scheduled prompts",
    "Has the agent do something later, once or again and again.",
    frontend=BrowserAssets("scheduled-prompts.v1", Path(__file__).parent),
)

Id = Annotated[str, Bounds(1, 20), "The task's id, from list_tasks."]
Title = Annotated[str, Bounds(1, 80), "A few words that name the task."]
Prompt = Annotated[str, Bounds(1, 4000), "What to do each time. It is read in a new conversation, so make it complete, and leave the schedule out."]
Cron = Annotated[str, Bounds(max=100), "To repeat: five fields, such as 30 9 * * MON-FRI."]
At = Annotated[str, Bounds(max=40), "To run once: a date and a time in the zone, such as 2030-05-17T09:30."]
Zone = Annotated[str, Bounds(max=64), "Such as Europe/Paris. Leave it out for the user's own."]


def summary(task: Task, job: Job | None) -> dict[str, Any]:
    state = tasks.state_of(task, job)
    return {
        "id": task.id,
        "title": task.title,
        "cron": task.cron,
        "at": task.at,
        "zone": task.zone,
        "state": state,
        "next": job.due.astimezone(tasks.zone_named(task.zone)) if job and state == "active" else None,
        "problem": job.last.text if job and job.last and not job.last.ok else "",
    }


async def details(task: Task, job: Job | None, context: ActionContext) -> dict[str, Any]:
    runs = [run | {"status": await tasks.status_of(run, context.agent_runs)} for run in task.runs]
    return summary(task, job) | {"prompt": task.prompt, "runs": runs}


def written(text: str, what: str) -> str:
    if not text.strip():
        raise Refusal(f"The {what} is blank.")
    return text.strip()


@plugin.job()
async def run_task(id: str, context: JobContext) -> str:
    task = tasks.load(id)
    await tasks.start(task, context.agent_runs)
    task.done = not task.cron
    tasks.save(task)
    return "The agent was given the prompt."


@plugin.action()
async def overview(zone: Zone, context: ActionContext) -> list[dict[str, Any]]:
    """Gives the page all the tasks, and keeps the browser's zone for the agent's tools."""
    if zone != storage.get("zone"):
        storage.put("zone", tasks.zone_named(zone).key)
    waiting = {job.key: job for job in jobs.list()}
    return [await details(task, waiting.get(task.id), context) for task in tasks.load_all()]


@plugin.tool()
def list_tasks() -> dict[str, Any]:
    """Returns the user's scheduled tasks, and their time zone and the time now. Changes nothing."""
    zone, waiting = storage.get("zone"), {job.key: job for job in jobs.list()}
    now = datetime.now(tasks.zone_named(zone or "UTC")).isoformat(timespec="minutes")
    return {"zone": zone, "now": now, "tasks": [summary(task, waiting.get(task.id)) for task in tasks.load_all()]}


@plugin.tool()
async def get_task(id: Id, context: ActionContext) -> dict[str, Any]:
    """Returns a scheduled task with its prompt and its latest runs. Changes nothing."""
    task = tasks.load(id)
    return await details(task, tasks.job_of(task), context)


@plugin.action()
@plugin.tool()
def create_task(title: Title, prompt: Prompt, cron: Cron = "", at: At = "", zone: Zone = "") -> dict[str, Any]:
    """Schedules a prompt that the agent will be given in a new conversation, once or repeatedly. Returns the task, with its next time."""
    if not (zone := zone or storage.get("zone")):
        raise Refusal("The user's time zone is not known yet. Ask them for it, and give it as zone.")
    task = Task(tasks.next_id(), written(title, "title"), written(prompt, "prompt"), zone)
    tasks.set_time(task, cron, at)
    tasks.schedule(task)
    tasks.save(task)
    return summary(task, tasks.job_of(task))


@plugin.action()
@plugin.tool()
def update_task(id: Id, title: Title | None = None, prompt: Prompt | None = None, cron: Cron = "", at: At = "", zone: Zone = "") -> dict[str, Any]:
    """Changes what is given of a scheduled task, and returns it. A paused task stays paused. A new zone needs cron or at too."""
    task = tasks.load(id)
    job = tasks.job_of(task)
    is_held = job is None and not task.done
    task.title, task.prompt = written(title or task.title, "title"), written(prompt or task.prompt, "prompt")
    if cron or at or zone:
        task.zone = zone or task.zone
        tasks.set_time(task, cron, at)
    if not task.done:
        tasks.schedule(task)  # which also checks a cron line
    if is_held:
        jobs.cancel(task.id)
    tasks.save(task)
    return summary(task, tasks.job_of(task))


@plugin.action()
@plugin.tool()
def pause_task(id: Id, paused: Annotated[bool, "False resumes it."] = True) -> dict[str, Any]:
    """Pauses or resumes a scheduled task, and returns it."""
    task = tasks.load(id)
    jobs.cancel(task.id)
    if not paused:
        if task.at:
            tasks.check_ahead(task.at)
        tasks.schedule(task)
    return summary(task, tasks.job_of(task))


@plugin.action()
@plugin.tool()
async def run_task_now(id: Id, context: ActionContext) -> dict[str, str]:
    """Starts a scheduled task now, in a new conversation, and does not wait for it. Its schedule stays as it is."""
    task = tasks.load(id)
    await tasks.start(task, context.agent_runs)
    tasks.save(task)
    return task.runs[0]


@plugin.action()
@plugin.tool()
def delete_task(id: Id) -> dict[str, str]:
    """Deletes a scheduled task. The conversations of its runs stay."""
    task = tasks.load(id)
    jobs.cancel(task.id)
    storage.delete(f"task/{task.id}")
    return {"deleted": task.title}
