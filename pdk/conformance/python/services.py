"""The conformance guest's use of what a server provides."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import deerflow_pdk as pdk
from deerflow_extension_api import AgentRunError
from store import fault, or_fault


def mine(context: pdk.ActionContext) -> dict[str, Any]:
    """Gives what is the caller's own, and the grants that about leaves out."""
    g = pdk.grants()
    return {"cups": context.settings["cups"], "given": pdk.user_secrets(), "grants": [g.hooks, g.jobs, g.webhooks, g.model, g.threads, g.user_secrets]}


def refuse(text: str) -> None:
    """Refuses."""
    pdk.storage.put("refused", True)
    raise pdk.Refusal(text)


def present(path: str, fail: bool = False) -> Any:
    """Presents a file."""
    outcome = or_fault(lambda: pdk.present(path))
    if fail:
        raise RuntimeError("failed on purpose")
    return outcome


@dataclass
class Rating:
    mood: Literal["good", "bad"]
    stars: Annotated[int, pdk.Bounds(1, 5)]


def model(prompt: str, max_tokens: int = 0, typed: bool = False) -> Any:
    try:
        if typed:
            rating = pdk.ask_model(prompt, system="Be brief.", schema=Rating).json
            return [rating.mood, rating.stars]
        reply = pdk.ask_model([pdk.ModelMessage("user", prompt)], system="Be brief.", max_tokens=max_tokens)
    except pdk.HostError as error:
        return fault(error)
    return [reply.text, reply.model, reply.usage.input_tokens, reply.usage.output_tokens, reply.usage.total_tokens]


def read(thread: str, limit: int, before: str) -> dict[str, Any]:
    found = pdk.threads.get(thread, limit=limit, before=before)
    messages = [[m.id, m.type, m.content, [[c.id, c.name, c.args] for c in m.tool_calls], m.name, m.tool_call_id, m.is_error] for m in found.messages]
    return {"messages": messages, "more": found.more, "outputs": found.outputs}


async def threads(context: pdk.ActionContext, do: str, thread: str = "", limit: int = 100, offset: int = 0, **text: str) -> Any:
    runs = context.agent_runs
    assert runs
    try:
        match do:
            case "list":
                listed = pdk.threads.list(limit=limit, offset=offset)
                return [[t.id, t.title, t.status, int(t.created_at.timestamp()), int(t.updated_at.timestamp())] for t in listed]
            case "get":
                return read(thread, limit, text.get("before", ""))
            case "file":
                return (await runs.read_artifact(thread_id=thread, path=text["path"])).decode()
            case "status":
                return (await runs.get(thread_id=thread, run_id=text["run"])).status
        thread = thread or await runs.create_thread(assistant_id=text.get("agent", "lead_agent"), metadata={"title": text.get("title")})
        run = await runs.start(thread_id=thread, input={"messages": [{"role": "user", "content": text["prompt"]}]})
    except pdk.HostError as error:
        return fault(error)
    except AgentRunError as error:
        return {"error": {403: "denied", 404: "not found", 422: "malformed", 429: "limit"}.get(error.status_code, "failed")}
    if do == "abandon":
        raise RuntimeError("failed on purpose")
    return {"thread": run.thread_id, "run": run.run_id, "status": run.status}
