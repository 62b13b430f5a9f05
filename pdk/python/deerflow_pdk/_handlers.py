"""Makes handlers from typed functions, and declares the kinds that DeerFlow's contract has no place for."""

import functools
import inspect
import typing
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from deerflow_extension_api import ActionContext, ExtensionRegistry, ToolContext

from ._jobs import NAME_MARK, JobContext
from ._model import usage_of
from ._shape import parameters
from ._threads import messages_of
from ._webhooks import Verify, request_of

Function = TypeVar("Function", bound=Callable[..., Any])
Handler = Callable[[Mapping[str, Any], Any], Awaitable[Any]]
HookPoint = Literal["before_model", "before_tool", "after_tool", "after_run"]

# A kind of handler with a fixed input has a reader for each parameter that its function may name.
_Readers = Mapping[str, Callable[[Mapping[str, Any]], Any]]
_TOOL_USE: _Readers = {"tool": lambda given: given["tool"], "args": lambda given: given["args"]}
_HOOK_INPUTS: Mapping[str, _Readers] = {
    "before_model": {"messages": messages_of},
    "before_tool": _TOOL_USE,
    "after_tool": {**_TOOL_USE, "text": lambda given: given["text"], "is_error": lambda given: given.get("is_error", False)},
    "after_run": {
        "status": lambda given: given["status"],
        "run_id": lambda given: given["run_id"],
        "usage": lambda given: usage_of(given.get("usage") or {}),
        "messages": messages_of,
    },
}


@dataclass(frozen=True)
class Declared:
    """A handler, with its entry in the declaration."""

    kind: Literal["hook", "job", "webhook", "migrate"]
    entry: Mapping[str, Any]
    handler: Handler


class Handlers:
    """Hooks, jobs, webhooks and a migration. A Plugin has these; a DeerFlow install makes one, and calls add_to."""

    def __init__(self) -> None:
        self._further: list[Declared] = []

    def hook(self, on: HookPoint, name: str | None = None) -> Callable[[Function], Function]:
        """Runs a function at a point of the agent's loop. It names the parameters that it wants, and returns None to change nothing.

        before_model  messages                             {"context": text} or {"messages": [Message]}
        before_tool   tool, args                           {"deny": why}, {"ask": question} or {"args": {...}}
        after_tool    tool, args, text, is_error           {"text": text}
        after_run     status, run_id, usage, messages
        """
        if on not in _HOOK_INPUTS:
            raise TypeError(f"write @plugin.hook(POINT), with one of {', '.join(_HOOK_INPUTS)}")
        return self._declarer("hook", name, {"on": on}, lambda function: _fixed(function, ToolContext, _HOOK_INPUTS[on], f"a hook at {on}"))

    def job(self, name: str | None = None) -> Callable[[Function], Function]:
        """Makes a function a job, for jobs.schedule. Its parameters are the payload. The start of its result is shown on the plugin's card."""
        return self._declarer("job", name, {}, lambda function: typed(function, JobContext, "a job")[0])

    def webhook(self, name: str | None = None, *, verify: Verify | None = None) -> Callable[[Function], Function]:
        """Makes a function a webhook. It may take request, a WebhookRequest. It returns None, or {"status": 200} with "json" or "text"."""
        return self._declarer("webhook", name, {"verify": verify}, lambda function: _fixed(function, ActionContext, {"request": request_of}, "a webhook"))

    def migrate(self, data_version: int) -> Callable[[Function], Function]:
        """Sets the version of what the plugin stores. The function may take from_version and to_version, and runs once for each user who has older data."""
        if type(data_version) is not int or data_version < 2:
            raise TypeError("write @plugin.migrate(data_version=2); the first version is 1, and needs no migration")
        readers: _Readers = {"from_version": lambda given: given["from"], "to_version": lambda given: given["to"]}
        return self._declarer("migrate", "migrate", {"version": data_version}, lambda function: _fixed(function, ActionContext, readers, "a migration"))

    def add_to(self, registry: ExtensionRegistry) -> None:
        """Declares these handlers beside those of registry.plugin."""
        if self._further:
            typing.cast(Any, registry).further_handlers(self._further)

    def _declarer(
        self, kind: Any, name: str | None, entry: Mapping[str, Any], make: Callable[[Callable[..., Any]], Handler]
    ) -> Callable[[Function], Function]:
        check_called(name, kind)

        def declare(function: Function) -> Function:
            declared = name or function.__name__
            self._further.append(Declared(kind, {"name": declared, **entry}, make(function)))
            # A bound method takes no attributes, and shows those of its function.
            vars(getattr(function, "__func__", function)).setdefault(NAME_MARK, {})[kind] = declared
            return function

        return declare


def check_called(name: object, kind: str) -> None:
    if callable(name):
        raise TypeError(f"write @plugin.{kind}(), with the parentheses")


def typed(function: Callable[..., Any], given: type[ActionContext], what: str) -> tuple[Handler, dict[str, Any]]:
    """Gives the handler of a function whose parameters say what its input is, and that input's schema."""
    hints = typing.get_type_hints(function, include_extras=True)
    listed, contexts = _split(function, hints, given, what)
    shape = parameters(listed, hints)
    return _handler(function, shape.read, contexts), shape.schema


def _fixed(function: Callable[..., Any], given: type[ActionContext], readers: _Readers, what: str) -> Handler:
    listed, contexts = _split(function, typing.get_type_hints(function), given, what)
    for name in listed.keys() - readers.keys():
        raise TypeError(f"{name}: {what} may take {', '.join(readers)}, and a parameter of the type {given.__name__}")
    return _handler(function, lambda payload: {name: readers[name](payload) for name in listed}, contexts)


def _split(function: Callable[..., Any], hints: Mapping[str, Any], given: type[ActionContext], what: str) -> tuple[dict[str, inspect.Parameter], list[str]]:
    """Gives the parameters that take input, and the names of those that take the context."""
    listed = dict(inspect.signature(function).parameters)
    contexts = [name for name in listed if hints.get(name) in (ActionContext, ToolContext, JobContext)]
    for name in contexts:
        if not issubclass(given, hints[name]):
            raise TypeError(f"{name}: {what} has no {hints[name].__name__}; ask for {'an' if given is ActionContext else 'a'} {given.__name__}")
        del listed[name]
    return listed, contexts


def _handler(function: Callable[..., Any], read: Callable[[Mapping[str, Any]], dict[str, Any]], contexts: list[str]) -> Handler:
    # The search for lost changes reaches the author's function through __wrapped__.
    @functools.wraps(function)
    async def handle(payload: Mapping[str, Any], context: ActionContext) -> Any:
        arguments = read(payload)
        for name in contexts:
            arguments[name] = context
        result = function(**arguments)
        return await result if inspect.isawaitable(result) else result

    return handle
