"""DeerFlow's AgentRuns, for a call whose runs start only after it has been committed."""

import asyncio
import contextlib
import dataclasses
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from deerflow_extension_api import AgentRun, AgentRunError

from . import _host
from ._call import remaining
from ._threads import Message, threads

_LEAD = "lead_agent"
_UNFINISHED = ("pending", "running")
_STATUSES = {_host.Denied: 403, _host.NotFound: 404, _host.Malformed: 422, _host.OverLimit: 429}
_POLL_SECONDS = 0.25
# A handler that asks this often about a run that it has just started is waiting for it.
_MOST_POLLS = 20
_NOT_YET = "a run starts only after the call that asked for it has ended, so that call can't wait for it. Store its ids, and use get in a later call, a job or an after_run hook"


@contextlib.contextmanager
def _translated(if_not_found: str = "") -> Iterator[None]:
    try:
        yield
    except _host.HostError as error:
        status = _STATUSES.get(type(error), 503)
        raise AgentRunError(status, f"{error}{if_not_found if status == 404 else ''}") from None


class Runs:
    """Each call has its own, and most never use it, so the state is made at the first use."""

    # created has the agent and the title of each conversation that create_thread has named. polls counts the gets of each run started here.
    _created: Mapping[str, tuple[str, str]] = {}
    _polls: Mapping[str, int] = {}

    def for_plugin(self, namespace: str) -> "Runs":
        return self

    async def create_thread(self, *, assistant_id: str = _LEAD, thread_id: str | None = None, metadata: Mapping[str, Any] | None = None) -> str:
        if thread_id:
            with _translated(), contextlib.suppress(_host.NotFound):
                return threads.get(thread_id, limit=1).id
        thread_id = thread_id or str(uuid.uuid4())
        self._created = {**self._created, thread_id: (assistant_id, str((metadata or {}).get("title") or ""))}
        return thread_id

    async def start(
        self, *, thread_id: str, input: Mapping[str, Any], context: Mapping[str, Any] | None = None, idempotency_key: str | None = None
    ) -> AgentRun:
        options = dict(context or {})
        assistant, title = self._created.get(thread_id, (_LEAD, ""))
        assistant = options.pop("agent_name", None) or assistant
        if options:
            raise AgentRunError(422, f"a plugin's run has the server's own settings; of context, keep only agent_name, and remove {', '.join(options)}")
        request = {"thread_id": thread_id, "prompt": _prompt_of(input), "agent": "" if assistant == _LEAD else assistant}
        more = {"new_thread": thread_id in self._created, "title": title, "key": idempotency_key or ""}
        with _translated("; a new one is made by its first run, so call create_thread and start in the same handler"):
            run = _run_of(_host.ask("deerflow_run_start", _host.encode(request | more)))
        if run.status == "pending":
            self._polls = {**self._polls, run.run_id: 0}
        return dataclasses.replace(run, assistant_id=assistant)

    async def get(self, *, thread_id: str, run_id: str) -> AgentRun:
        if run_id in self._polls:
            if self._polls[run_id] == _MOST_POLLS:
                raise AgentRunError(409, _NOT_YET)
            self._polls = {**self._polls, run_id: self._polls[run_id] + 1}
        with _translated():
            return _run_of(_host.ask("deerflow_run_get", thread_id.encode(), run_id.encode()))

    async def get_state(self, *, thread_id: str) -> dict[str, Any]:
        with _translated():
            try:
                page = thread = threads.get(thread_id, limit=1000)
            except _host.NotFound:
                if thread_id not in self._created:
                    raise
                return {"values": {"title": self._created[thread_id][1], "messages": [], "artifacts": []}, "next": [], "interrupts": []}
            pages = [page.messages]
            while page.more and page.messages:
                page = threads.get(thread_id, limit=1000, before=page.messages[0].id)
                pages.append(page.messages)
        messages = [_langchain_form(message) for part in reversed(pages) for message in part]
        return {
            "values": {"title": thread.title, "messages": messages, "artifacts": list(thread.outputs)},
            "next": ["agent"] if thread.status in ("busy", "interrupted") else [],
            "interrupts": [{"value": "The agent is waiting for the user."}] if thread.status == "interrupted" else [],
        }

    async def read_artifact(self, *, thread_id: str, path: str) -> bytes:
        with _translated():
            return threads.read_file(thread_id, path)

    async def wait(self, *, thread_id: str, run_id: str, timeout: float = 60) -> AgentRun:
        if run_id in self._polls:
            raise AgentRunError(409, _NOT_YET)
        # A second is left for the handler to deal with the TimeoutError.
        deadline = time.monotonic() + min(timeout, remaining() - 1)
        while (run := await self.get(thread_id=thread_id, run_id=run_id)).status in _UNFINISHED:
            left = deadline - time.monotonic()
            if left <= 0:
                raise TimeoutError(f"the run is still {run.status}")
            await asyncio.sleep(min(left, _POLL_SECONDS))
        return run

    async def resume(self, *, thread_id: str, resume: Any, idempotency_key: str | None = None) -> AgentRun:
        raise AgentRunError(403, "only the user answers an approval. Take them to the conversation, with openConversation in the plugin's page")

    async def cancel(self, *, thread_id: str, run_id: str) -> None:
        if (await self.get(thread_id=thread_id, run_id=run_id)).status in _UNFINISHED:
            raise AgentRunError(403, "only the user stops a run. Take them to the conversation, with openConversation in the plugin's page")


def _run_of(reply: bytes) -> AgentRun:
    run = _host.decode(reply)
    return AgentRun(run["thread_id"], run["run_id"], run["status"])


def _prompt_of(given: Mapping[str, Any]) -> str:
    match given:
        case {"messages": [{"content": content} as message], **others} if not others and message.get("role", message.get("type")) in ("user", "human"):
            if isinstance(content, str):
                return content
            if isinstance(content, Sequence) and all(isinstance(part, Mapping) and part.get("type") == "text" for part in content):
                return "\n\n".join(part["text"] for part in content)
    raise AgentRunError(422, 'a plugin\'s run starts from one message of text; write input={"messages": [{"role": "user", "content": TEXT}]}')


def _langchain_form(message: Message) -> dict[str, Any]:
    form: dict[str, Any] = {"type": message.type, "id": message.id, "content": message.content, "additional_kwargs": {}}
    if message.type == "ai":
        form["tool_calls"] = [dict(vars(call)) for call in message.tool_calls]
    if message.type == "tool":
        form.update(name=message.name, tool_call_id=message.tool_call_id, status="error" if message.is_error else "success")
    return form
