"""Work that runs in the background, for the user whose call scheduled it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from deerflow_extension_api import ActionContext

from . import _host

NAME_MARK = "__deerflow_names__"


def name_of(handler: str | Callable[..., Any], kind: str) -> str:
    """Gives the name under which a function was declared as a job or a webhook."""
    name = handler if isinstance(handler, str) else getattr(handler, NAME_MARK, {}).get(kind)
    if name is None:
        raise TypeError(f"{getattr(handler, '__name__', handler)} is not declared with @plugin.{kind}()")
    return name


@dataclass(frozen=True)
class JobContext(ActionContext):
    """Adds the job that is running. Its first attempt is 1."""

    key: str
    due: datetime
    attempt: int


@dataclass(frozen=True)
class JobResult:
    """How an attempt ended. Its text is the start of the handler's result, or of its Refusal."""

    at: datetime
    ok: bool
    text: str = ""


@dataclass(frozen=True)
class Job:
    """A job that waits. It is paused if the user has paused it, or it has failed too often."""

    key: str
    handler: str
    title: str
    payload: Mapping[str, Any]
    cron: str
    zone: str
    due: datetime
    paused: bool
    failures: int
    last: JobResult | None


def job_of(given: Mapping[str, Any]) -> Job:
    last = given.get("last")
    return Job(
        given["key"],
        given["handler"],
        given.get("title", ""),
        given.get("payload", {}),
        given.get("cron", ""),
        given.get("zone", ""),
        datetime.fromisoformat(given["due"]),
        given.get("paused", False),
        given.get("failures", 0),
        last and JobResult(datetime.fromisoformat(last["at"]), last["ok"], last.get("text", "")),
    )


class Jobs:
    """The calling user's jobs. They need the permission jobs. Changes are kept only if the call succeeds, and take storage's lock."""

    def schedule(
        self,
        handler: str | Callable[..., Any],
        payload: Mapping[str, Any] | None = None,
        *,
        key: str = "",
        title: str = "",
        at: datetime | None = None,
        after: timedelta | None = None,
        cron: str = "",
        zone: str = "",
    ) -> Job:
        """Replaces the job that has the key, which by default is the handler's name. One that is paused stays so.

        It takes one of at, after and cron, and with none runs as soon as the call has been committed. A cron line has
        five fields, and is read in the zone, or in UTC. It raises Malformed for one that is not valid, or for an unknown zone.
        """
        if at is not None and at.utcoffset() is None:
            raise TypeError("at must have a time zone, as datetime.now(UTC) has")
        request: dict[str, object] = {"handler": name_of(handler, "job"), "key": key, "title": title, "payload": payload, "cron": cron, "zone": zone}
        if at is not None:
            request["at"] = at
        if after is not None:
            request["after_ms"] = math.ceil(after / timedelta(milliseconds=1))
        return job_of(_host.decode(_host.ask("deerflow_job_schedule", _host.encode(request))))

    def cancel(self, key: str) -> None:
        """Removes the job, if there is one."""
        _host.ask("deerflow_job_cancel", key.encode())

    def list(self) -> list[Job]:
        """Gives those that wait, in the order of their keys."""
        return [job_of(job) for job in _host.decode(_host.ask("deerflow_job_list"))]


jobs = Jobs()
