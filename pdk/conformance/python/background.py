"""The conformance guest's hooks, jobs, webhooks and migration."""

import dataclasses
import json
import time
from datetime import UTC, datetime, timedelta
from typing import Any

import deerflow_pdk as pdk
from store import or_fault

handlers = pdk.Handlers()


@handlers.hook("before_model")
def prompt(messages: list[pdk.Message], context: pdk.ToolContext) -> Any:
    """Does what the last message says."""
    match messages and messages[-1].content:
        case "context":
            return {"context": f"{len(messages)} in {context.thread_id}"}
        case "shout":
            return {"messages": [*messages[:-1], dataclasses.replace(messages[-1], content="SHOUT")]}
        case "fail":
            raise RuntimeError("failed on purpose")
    return None


@handlers.hook("before_tool")
async def guard(tool: str, args: dict[str, Any]) -> Any:
    """Does what the argument "name" says."""
    verdicts = {"deny": {"deny": f"no {tool}"}, "mute": {"deny": ""}, "ask": {"ask": "Sure?"}, "swap": {"args": args | {"name": "茶"}}}
    return verdicts.get(args.get("name", ""))


@handlers.hook("after_tool")
def redact(tool: str, args: dict[str, Any], text: str, is_error: bool) -> Any:
    if text == "erase":
        return {"text": ""}
    if text == "describe":
        return {"text": f"{tool} {json.dumps(args, separators=(',', ':'))} {json.dumps(is_error)}"}
    return {"text": text.replace("1234", "****")} if "1234" in text else None


@handlers.hook("after_run")
def tally(status: str, run_id: str, usage: pdk.ModelUsage, messages: list[pdk.Message]) -> None:
    pdk.storage.put("run", [status, run_id, usage.input_tokens, usage.output_tokens, usage.total_tokens, [m.content for m in messages]])


@handlers.job()
def tick(context: pdk.JobContext, say: str = "", refuse: int = 0) -> str:
    """Stores what it knows under "tick", before any refusal."""
    attempt = [context.key, int(context.due.timestamp()), context.attempt] if context.key else None
    pdk.storage.put("tick", {"attempt": attempt, "now": int(time.time()), "user": context.principal.user_id})
    if context.key and context.attempt <= refuse:
        raise pdk.Refusal("not yet")
    return say


def shown(job: pdk.Job) -> dict[str, Any]:
    return vars(job) | {"due": int(job.due.timestamp()), "last": job.last and [int(job.last.at.timestamp()), job.last.ok, job.last.text]}


def jobs(do: str, key: str = "", title: str = "", payload: Any = None, at: int = 0, after: int = 0, cron: str = "", zone: str = "") -> Any:
    """Its times are in seconds, since 1970 or from now."""
    if do == "cancel":
        return or_fault(lambda: pdk.jobs.cancel(key))
    if do == "list":
        return or_fault(lambda: [shown(job) for job in pdk.jobs.list()])
    time, delay = datetime.fromtimestamp(at, UTC) if at else None, timedelta(seconds=after) if after else None
    scheduled = or_fault(lambda: shown(pdk.jobs.schedule(tick, payload, key=key, title=title, at=time, after=delay, cron=cron, zone=zone)))
    if do == "abandon":
        raise RuntimeError("failed on purpose")
    return scheduled


def url(handler: str, revoke: bool = False) -> Any:
    return or_fault(lambda: pdk.webhooks.revoke(handler) if revoke else pdk.webhooks.url(handler))


@handlers.webhook("open")
@handlers.webhook("signed", verify=pdk.Verify("signing", "X-Signature", "v1=", "sha512", "base64"))
def receive(request: pdk.WebhookRequest, context: pdk.ActionContext) -> Any:
    """Answers as the body says, or else describes the request."""
    if request.body == b"nothing":
        return None
    if request.body == b"teapot":
        return {"status": 418, "text": "茶"}
    about = {"method": request.method, "q": request.query.get("q", []), "tag": request.header("X-Tag"), "hex": request.body.hex()}
    return {"json": {"user": context.principal.user_id, **about}}


@handlers.migrate(data_version=3)
def migrate(from_version: int, to_version: int) -> None:
    """Moves the value of "old" to "new", with the versions."""
    old = pdk.storage.get("old")
    if old == "damaged":
        raise RuntimeError("failed on purpose")
    pdk.storage.delete("old")
    pdk.storage.put("new", [old, from_version, to_version])
