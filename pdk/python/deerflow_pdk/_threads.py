"""The calling user's conversations. They need the permission threads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from . import _host


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool."""

    id: str
    name: str
    args: Mapping[str, Any]


@dataclass(frozen=True)
class Message:
    """The part of a message that plugins see. One that a hook returns with its id keeps the rest, such as images and reasoning."""

    type: Literal["human", "ai", "tool", "system"]
    content: str
    id: str = ""
    tool_calls: Sequence[ToolCall] = ()
    name: str = ""
    tool_call_id: str = ""
    is_error: bool = False


def messages_of(given: Mapping[str, Any]) -> list[Message]:
    return [
        Message(
            m["type"],
            m["content"],
            m.get("id", ""),
            [ToolCall(call["id"], call["name"], call["args"]) for call in m.get("tool_calls", ())],
            m.get("name", ""),
            m.get("tool_call_id", ""),
            m.get("is_error", False),
        )
        for m in given.get("messages") or ()
    ]


@dataclass(frozen=True)
class Thread:
    """A conversation. Its messages are oldest first, and more means that there are earlier ones. outputs are the files presented in it."""

    id: str
    title: str
    status: Literal["idle", "busy", "interrupted", "error"]
    created_at: datetime
    updated_at: datetime
    messages: Sequence[Message]
    more: bool
    outputs: Sequence[str]


def _thread(t: Mapping[str, Any]) -> Thread:
    created, updated = datetime.fromisoformat(t["created_at"]), datetime.fromisoformat(t["updated_at"])
    return Thread(t["thread_id"], t["title"], t["status"], created, updated, messages_of(t), t.get("more", False), t.get("outputs", []))


class Threads:
    """Reads conversations, and raises NotFound for what the user does not have. context.agent_runs starts runs in them."""

    def get(self, thread_id: str, *, limit: int = 100, before: str = "") -> Thread:
        """Gives one with its newest messages, or with those before the one that has that id."""
        return _thread(_host.decode(_host.ask("deerflow_thread_get", thread_id.encode(), _host.encode({"limit": limit, "before": before}))))

    def read_file(self, thread_id: str, path: str) -> bytes:
        """Reads a file under /mnt/user-data/outputs, of at most 8 MiB."""
        return _host.ask("deerflow_thread_file", thread_id.encode(), path.encode())

    def list(self, *, limit: int = 100, offset: int = 0) -> list[Thread]:
        """Gives up to 1,000 without their messages, the most recently changed first."""
        return [_thread(t) for t in _host.decode(_host.ask("deerflow_thread_list", _host.encode({"limit": limit, "offset": offset})))]


threads = Threads()
