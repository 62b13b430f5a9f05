"""A user's tasks. Each is a record in storage and, while it is active, a job with the same id as its key."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from deerflow_extension_api import AgentRunError, AgentRuns
from deerflow_pdk import Job, Malformed, Refusal, jobs, storage

MOST_TASKS = 50
MOST_RUNS = 5


@dataclass
class Task:
    id: str
    title: str
    prompt: str
    zone: str
    # A task has one of these two. at is a time with its offset.
    cron: str = ""
    at: str = ""
    done: bool = False
    # These are the latest, newest first, each with its thread_id, run_id and time.
    runs: list[dict[str, str]] = field(default_factory=list)


def load(task_id: str) -> Task:
    stored = storage.get(f"task/{task_id}")
    if stored is None:
        raise Refusal(f"There is no task {task_id}.")
    return Task(**stored)


def load_all() -> list[Task]:
    return sorted((Task(**stored) for _, stored in storage.scan("task/")), key=lambda task: int(task.id))


def save(task: Task) -> None:
    storage.put(f"task/{task.id}", task)


def next_id() -> str:
    if len(list(storage.keys("task/"))) >= MOST_TASKS:
        raise Refusal(f"You have {MOST_TASKS} tasks already. Delete one first.")
    number = storage.get("last_id", 0) + 1
    storage.put("last_id", number)
    return str(number)


def job_of(task: Task) -> Job | None:
    return next((job for job in jobs.list() if job.key == task.id), None)


def state_of(task: Task, job: Job | None) -> str:
    """Goes by the job, since the user can also pause or delete that on the plugin's card."""
    if task.done:
        return "done"
    return "active" if job and not job.paused else "paused"


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refusal(f"The time zone {name} is unknown. Give one such as Europe/Paris.") from None


def set_time(task: Task, cron: str, at: str) -> None:
    """Reads an at with no offset in the task's zone."""
    zone = zone_named(task.zone)
    if bool(cron) == bool(at):
        raise Refusal("Give either at, to run once, or cron, to repeat.")
    if at:
        try:
            time = datetime.fromisoformat(at)
        except ValueError:
            raise Refusal("Write at as a date and a time, such as 2030-05-17T09:30.") from None
        at = (time if time.tzinfo else time.replace(tzinfo=zone)).isoformat()
        check_ahead(at)
    task.cron, task.at, task.done = cron, at, False


def check_ahead(at: str) -> None:
    if datetime.fromisoformat(at) <= datetime.now(UTC):
        raise Refusal("That time has passed. Choose a later one.")


def schedule(task: Task) -> None:
    """Replaces the task's job. Like the task's record, that is kept only if the call succeeds."""
    try:
        if task.cron:
            jobs.schedule("run_task", {"id": task.id}, key=task.id, title=task.title, cron=task.cron, zone=task.zone)
        else:
            jobs.schedule("run_task", {"id": task.id}, key=task.id, title=task.title, at=datetime.fromisoformat(task.at))
    except Malformed as error:
        raise Refusal(f"That schedule can't be used: {error}.") from None


async def start(task: Task, agent_runs: AgentRuns | None) -> None:
    """Gives the prompt to the agent, in a new conversation. The run starts once this call has been committed."""
    assert agent_runs is not None
    now = datetime.now(zone_named(task.zone))
    try:
        thread_id = await agent_runs.create_thread(metadata={"title": f"{task.title} · {now:%Y-%m-%d %H:%M}"})
        run = await agent_runs.start(thread_id=thread_id, input={"messages": [{"role": "user", "content": task.prompt}]})
    except AgentRunError as error:
        raise Refusal(f"The task could not be started: {error}.") from None
    task.runs = [{"thread_id": thread_id, "run_id": run.run_id, "at": now.isoformat(timespec="seconds")}, *task.runs][:MOST_RUNS]


async def status_of(run: dict[str, str], agent_runs: AgentRuns | None) -> str:
    assert agent_runs is not None
    try:
        return (await agent_runs.get(thread_id=run["thread_id"], run_id=run["run_id"])).status
    except AgentRunError as error:
        if error.status_code == 404:  # as when the user has deleted the conversation
            return "gone"
        raise
