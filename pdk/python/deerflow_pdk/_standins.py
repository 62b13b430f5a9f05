"""What testing.Host keeps for a user besides storage, and its answers to the host functions that use that."""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from deerflow_extension_api import ModelInvocationRequest, ModelMessage, ModelUsage

from . import _host

Model = Callable[[ModelInvocationRequest], str | Mapping[str, Any]]


@dataclass
class StartedRun:
    """A run that a handler has started. No agent takes it up, so a test sets its status."""

    thread_id: str
    run_id: str
    prompt: str
    title: str = ""
    agent: str = ""
    status: str = "pending"


@dataclass
class Records:
    """Each public method is the host function of that name, and raises its errors."""

    jobs: dict[str, dict[str, Any]] = field(default_factory=dict)
    urls: dict[str, str] = field(default_factory=dict)
    runs: list[StartedRun] = field(default_factory=list)

    def job_schedule(self, request: bytes) -> object:
        job = _host.decode(request)
        due = job.get("at") or (datetime.now(UTC) + timedelta(milliseconds=job.get("after_ms", 0))).isoformat()
        job.update(key=job["key"] or job["handler"], payload=job["payload"] or {}, zone=job["zone"] or job["cron"] and "UTC", due=due)
        self.jobs[job["key"]] = job
        return job

    def job_cancel(self, key: bytes) -> object:
        self.jobs.pop(key.decode(), None)
        return b""

    def job_list(self) -> object:
        return [self.jobs[key] for key in sorted(self.jobs)]

    def webhook_url(self, handler: bytes) -> object:
        name = handler.decode()
        return self.urls.setdefault(name, f"https://deerflow.test/api/webhooks/{name}/{uuid.uuid4().hex}").encode()

    def webhook_revoke(self, handler: bytes) -> object:
        self.urls.pop(handler.decode(), None)
        return b""

    def run_start(self, request: bytes) -> object:
        asked = _host.decode(request)
        if not asked["new_thread"]:
            self._runs_in(asked["thread_id"])
        run_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{asked['thread_id']}/{asked['key']}") if asked["key"] else uuid.uuid4())
        if not any(run.run_id == run_id for run in self.runs):
            self.runs.append(StartedRun(asked["thread_id"], run_id, asked["prompt"], asked["title"], asked["agent"]))
        return self.run_get(asked["thread_id"].encode(), run_id.encode())

    def run_get(self, thread: bytes, run_id: bytes) -> object:
        for run in self._runs_in(thread.decode()):
            if run.run_id == run_id.decode():
                return run
        raise _host.NotFound("there is no such run")

    def thread_list(self, options: bytes) -> object:
        page = _host.decode(options)
        newest_first = list(dict.fromkeys(run.thread_id for run in reversed(self.runs)))
        return [self._thread(thread) | {"messages": []} for thread in newest_first[page["offset"] :][: page["limit"]]]

    def thread_get(self, thread: bytes, options: bytes) -> object:
        return self._thread(thread.decode())

    def _thread(self, thread: str) -> dict[str, Any]:
        runs, now = self._runs_in(thread), datetime.now(UTC)
        messages = [{"id": run.run_id, "type": "human", "content": run.prompt} for run in runs]
        return {"thread_id": thread, "title": runs[0].title, "status": "idle", "created_at": now, "updated_at": now, "messages": messages}

    def _runs_in(self, thread: str) -> list[StartedRun]:
        runs = [run for run in self.runs if run.thread_id == thread]
        if not runs:
            raise _host.NotFound("there is no such conversation")
        return runs


def ask(model: Model | None, request: bytes) -> object:
    if model is None:
        raise _host.Denied("give the Host a model function to answer requests")
    asked = _host.decode(request)
    reply = model(ModelInvocationRequest([ModelMessage(**message) for message in asked["messages"]], response_schema=asked["schema"]))
    if isinstance(reply, str) != (asked["schema"] is None):
        raise TypeError("the Host's model must return a mapping for a request with a schema, and text for any other")
    said = {"text": reply} if isinstance(reply, str) else {"text": _host.encode(reply).decode(), "json": reply}
    return {**said, "model": "test", "usage": ModelUsage()}
