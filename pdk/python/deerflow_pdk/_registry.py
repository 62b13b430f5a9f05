"""The registry that a plugin's install is given, with the parts of DeerFlow's that fit a plugin which runs only during a call."""

import asyncio
import dataclasses
import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from deerflow_extension_api import (
    ExtensionData,
    ExtensionRuntimeDeps,
    ExtensionService,
    PluginContribution,
    TaskInfo,
    TaskLifecycleContributor,
    TaskOutcome,
    ToolContext,
)

from ._handlers import Declared
from ._model import model_invoker

_WATCHES = "use a hook of deerflow_pdk at before_model or after_run, or the audit log and traces"

# What to use for each part of DeerFlow's registry that deerflow lacks.
UNSUPPORTED = {
    "routers": "a route would see the request's cookies. Declare a BackendAction for each one that a page calls, and a webhook of deerflow_pdk for another service",
    "middlewares": "one would see every user's conversation. Use hooks of deerflow_pdk, at before_model, before_tool and after_tool",
    "system_model_observer": _WATCHES,
    "agent_assembly_observer": _WATCHES,
    "context_compaction_observer": _WATCHES,
}

_OUTCOMES = {"success": TaskOutcome.COMPLETED, "interrupted": TaskOutcome.ABORTED}


class Unsupported(Exception):
    """The plugin uses a part of DeerFlow that deerflow lacks."""


class Registry:
    def __init__(self) -> None:
        self.contribution: PluginContribution | None = None
        self.further: list[Declared] = []
        self.services: list[ExtensionService] = []
        self.observers: list[TaskLifecycleContributor] = []
        self.app_store = ExtensionData("app")

    def plugin(self, contribution: PluginContribution) -> bool:
        if not isinstance(contribution, PluginContribution):
            raise TypeError(f"registry.plugin takes a PluginContribution, not a {type(contribution).__name__}")
        if self.contribution is not None:
            raise Unsupported("a bundle holds one plugin, so call registry.plugin once; build each other one from a folder of its own")
        # The parts may be generators, and are read again later.
        self.contribution = dataclasses.replace(
            contribution, fields=tuple(contribution.fields), backend=tuple(contribution.backend), tools=tuple(contribution.tools)
        )
        for action in self.contribution.backend:
            if not inspect.iscoroutinefunction(action.handler):
                raise ValueError(f"Backend actions require unique names and async handlers: define that of {action.name!r} with async def")
        for tool in self.contribution.tools:
            if not inspect.iscoroutinefunction(tool.handler):
                raise ValueError(f"Model tools require unique names, descriptions and async handlers: define that of {tool.name!r} with async def")
        return True

    def further_handlers(self, handlers: Iterable[Declared]) -> None:
        self.further += handlers
        if sum(handler.kind == "migrate" for handler in self.further) > 1:
            raise TypeError("a plugin has one migration; raise its data_version, and let it go by from_version")

    def service(self, service: ExtensionService) -> None:
        self.services.append(service)

    def task_lifecycle(self, contributor: TaskLifecycleContributor) -> None:
        # A function that uses no name but its own parameters has no effect.
        code = getattr(getattr(contributor, "on_task_start", None), "__code__", None)
        if code and (code.co_names or code.co_freevars):
            raise Unsupported(
                f"deerflow never calls {type(contributor).__name__}.on_task_start, since no hook runs at the start of a run. "
                "Do its work in on_task_stop, or in a hook of deerflow_pdk at before_model"
            )
        if not self.observers:
            self.further.append(Declared("hook", {"name": "task_lifecycle", "on": "after_run"}, self._stop_task))
        self.observers.append(contributor)

    async def _stop_task(self, payload: Mapping[str, Any], context: ToolContext) -> None:
        info = TaskInfo(payload["run_id"], payload["run_id"], context.thread_id or "", "lead")
        task_store = ExtensionData(info.task_id)
        for observer in self.observers:
            await observer.on_task_stop(self.app_store, task_store, info, _OUTCOMES.get(payload["status"], TaskOutcome.FAILED))

    async def start_services(self) -> None:
        """Lets each service take what it needs for later calls. One that leaves work running is refused, since that would never run."""
        for service in self.services:
            await service.start(ExtensionRuntimeDeps(self.app_store, model_invoker))
            left = asyncio.all_tasks() - {asyncio.current_task()}
            timers = [timer for timer in getattr(asyncio.get_running_loop(), "_scheduled", ()) if not timer.cancelled()]
            if left or timers:
                for work in (*left, *timers):
                    work.cancel()
                raise Unsupported(
                    f"{type(service).__name__}.start leaves work running, and a plugin runs only during a call. "
                    "Make that work a job of deerflow_pdk, and schedule it from a handler"
                )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)

        def refuse(*args: object, **options: object) -> None:
            instead = UNSUPPORTED.get(name, "the registry has plugin, service and task_lifecycle. Offer the same as a ModelTool, a BackendAction, a hook or a job")
            raise Unsupported(f"deerflow has no registry.{name}: {instead}")

        return refuse
