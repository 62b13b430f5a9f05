"""What a plugin declares, and what its handlers are given."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .agent_runs import AgentRuns
from .auth import ExtensionPrincipal
from .settings import SettingsField, SettingValue

__all__ = [
    "ActionContext",
    "BackendAction",
    "BrowserAssets",
    "BrowserModule",
    "ExtensionPrincipal",
    "ModelTool",
    "PluginContribution",
    "SettingValue",
    "SettingsField",
    "ToolContext",
]


@dataclass(frozen=True)
class ActionContext:
    """The caller, and the values of the plugin's fields with "enabled". A handler is always given agent_runs."""

    principal: ExtensionPrincipal
    settings: Mapping[str, SettingValue]
    agent_runs: AgentRuns | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class ToolContext(ActionContext):
    """Adds the conversation in which a tool or a hook was called, if there is one."""

    thread_id: str | None


@dataclass(frozen=True)
class BackendAction:
    """A handler that the plugin's page calls. It checks its own payload, and a ValueError answers 422."""

    name: str
    handler: Callable[[Mapping[str, Any], ActionContext], Awaitable[Any]]


@dataclass(frozen=True)
class ModelTool:
    """A handler that the model calls. The host holds its input to the schema."""

    name: str
    description: str
    input_schema: Mapping[str, Any]
    handler: Callable[[Mapping[str, Any], ToolContext], Awaitable[Any]]
    group: str = "extensions"


@dataclass(frozen=True)
class BrowserModule:
    """Browser code that is the text of one ES module."""

    module: str
    code: str
    public_fields: Sequence[str] = ()


@dataclass(frozen=True)
class BrowserAssets:
    """Browser code that is the files which a manifest lists, in a folder of the plugin's."""

    module: str
    root: str | Path
    manifest: str = "ui_manifest.json"
    public_fields: Sequence[str] = ()


@dataclass(frozen=True)
class PluginContribution:
    """A whole plugin. It needs browser code or a handler, and its handlers run only if it is enabled."""

    namespace: str
    title: str
    description: str = ""
    enabled: bool = False
    fields: Sequence[SettingsField] = ()
    frontend: BrowserModule | BrowserAssets | None = None
    backend: Sequence[BackendAction] = ()
    api_version: int = 1
    tools: Sequence[ModelTool] = ()
