"""A handler's way to its caller's conversations, and to runs of the agent in them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol


class AgentRunError(Exception):
    """A refusal, with the HTTP status nearest to it: 403, 404, 409, 422, 429 or 503."""

    def __init__(self, status_code: int, message: str) -> None:
        super().__init__(message)
        self.status_code = status_code


@dataclass(frozen=True)
class AgentRun:
    """One turn of the agent. Its status is pending, running, success, interrupted, timeout or error."""

    thread_id: str
    run_id: str
    status: str
    assistant_id: str | None = None
    stop_reason: str | None = None


class AgentRuns(Protocol):
    """It lasts for one call, and needs the permission threads: "read" to read, and "run" to start."""

    def for_plugin(self, namespace: str) -> "AgentRuns":
        """Gives the same object, whose idempotency keys are the plugin's own already."""
        ...

    async def create_thread(self, *, assistant_id: str = "lead_agent", thread_id: str | None = None, metadata: Mapping[str, Any] | None = None) -> str:
        """Gives a conversation's id. A new one is made by its first run, so start that in the same call. Of metadata, it keeps "title"."""
        ...

    async def start(
        self, *, thread_id: str, input: Mapping[str, Any], context: Mapping[str, Any] | None = None, idempotency_key: str | None = None
    ) -> AgentRun:
        """Starts a run once this call has been committed. input has one user message, and context may have "agent_name"."""
        ...

    async def get(self, *, thread_id: str, run_id: str) -> AgentRun:
        """Gives a run with its status now."""
        ...

    async def get_state(self, *, thread_id: str) -> dict[str, Any]:
        """Gives "values", with the title, messages and artifacts; and "next" and "interrupts", which are empty once the agent is done."""
        ...

    async def read_artifact(self, *, thread_id: str, path: str) -> bytes:
        """Reads a file under /mnt/user-data/outputs, of at most 8 MiB."""
        ...

    async def wait(self, *, thread_id: str, run_id: str, timeout: float = 60) -> AgentRun:
        """Waits for a run that an earlier call started. It raises TimeoutError after the timeout, or when this call's time is nearly up."""
        ...

    async def resume(self, *, thread_id: str, resume: Any, idempotency_key: str | None = None) -> AgentRun:
        """Always raises: only the user answers an approval."""
        ...

    async def cancel(self, *, thread_id: str, run_id: str) -> None:
        """Raises unless the run has ended: only the user stops one."""
        ...
