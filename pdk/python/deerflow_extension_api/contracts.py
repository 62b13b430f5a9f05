"""The entry point of a plugin, and the registry that it is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, Protocol, TypeVar, runtime_checkable

from .model_invocation import ModelInvoker
from .plugins import PluginContribution
from .state import ExtensionData

_Function = TypeVar("_Function", bound=Callable[..., Any])


class TaskOutcome(StrEnum):
    """How a run ended. One that was stopped, or that waits for the user, is aborted."""

    COMPLETED = "completed"
    ABORTED = "aborted"
    FAILED = "failed"


@dataclass(frozen=True)
class TaskInfo:
    """A run of the agent. deerflow fills in the first four, with the run's id as task_id."""

    task_id: str
    run_id: str
    thread_id: str
    kind: Literal["lead", "subagent"]
    parent_task_id: str | None = None
    agent_name: str | None = None
    resumed: bool = False


class TaskLifecycleContributor(Protocol):
    """Is told of the end of each run, in a call as that run's user. It needs the permission hooks, with after_run."""

    async def on_task_start(self, app_store: ExtensionData, task_store: ExtensionData, info: TaskInfo) -> None:
        """Is never called, so a plugin whose own does anything is refused."""

    async def on_task_stop(self, app_store: ExtensionData, task_store: ExtensionData, info: TaskInfo, outcome: TaskOutcome) -> None:
        """Is called after the run. If it raises, that is logged."""


@dataclass(frozen=True)
class ExtensionRuntimeDeps:
    """What a service may keep for the plugin's handlers."""

    app_store: ExtensionData | None = None
    model_invoker: ModelInvoker | None = None


class ExtensionService(Protocol):
    """A part of a plugin that wants ExtensionRuntimeDeps. It can't work in the background, as a job can."""

    async def start(self, deps: ExtensionRuntimeDeps) -> None:
        """Is called as the plugin loads, after install."""

    async def stop(self) -> None:
        """Is never called, since nothing of a plugin runs between calls."""


@runtime_checkable
class ExtensionRegistry(Protocol):
    """Takes the plugin's declaration."""

    def plugin(self, contribution: PluginContribution) -> bool:
        """Declares the plugin, and returns True."""
        ...

    def service(self, service: ExtensionService) -> None:
        """Has a service started."""

    def task_lifecycle(self, contributor: TaskLifecycleContributor) -> None:
        """Has a contributor told of the end of each run."""


ExtensionInstall = Callable[[ExtensionRegistry, Mapping[str, Any]], None]


def extension(*, api: str, name: str | None = None) -> Callable[[_Function], _Function]:
    """Marks an install function with the version of this package that it was written for."""

    def mark(install: _Function) -> _Function:
        vars(install).update(__deerflow_api__=api, __deerflow_name__=name)
        return install

    return mark
