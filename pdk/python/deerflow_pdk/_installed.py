"""Runs a plugin's install and its handlers, in the sandbox and under testing.Host alike."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from deerflow_extension_api import (
    API_VERSION,
    ActionContext,
    BrowserAssets,
    BrowserModule,
    ExtensionInstall,
    ExtensionPrincipal,
    PluginContribution,
    SettingsField,
    ToolContext,
)

from . import _host

_WATCHES = "it would see every user's conversation. Use middleware in a Go program that embeds the agent, or the audit log and traces"

# What to use for each part of DeerFlow's registry that deerflow lacks.
UNSUPPORTED = {
    "routers": "a route would see the request's cookies. Declare a BackendAction for each one",
    "service": "a plugin runs only during a call. Do the work in a handler, or call an action from a program of your own",
    "middlewares": _WATCHES,
    "task_lifecycle": _WATCHES,
    "system_model_observer": _WATCHES,
    "agent_assembly_observer": _WATCHES,
    "context_compaction_observer": _WATCHES,
}


class Unsupported(Exception):
    """The plugin uses a part of DeerFlow that deerflow lacks."""


class _Registry:
    def __init__(self) -> None:
        self.contribution: PluginContribution | None = None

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

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)

        def refuse(*args: object, **options: object) -> None:
            instead = UNSUPPORTED.get(name, "the registry has only plugin. Offer the same as a ModelTool or a BackendAction")
            raise Unsupported(f"deerflow has no registry.{name}: {instead}")

        return refuse


class Installed:
    """A plugin that has taken the operator's config."""

    def __init__(self, install: ExtensionInstall, config: Mapping[str, Any]) -> None:
        wanted = getattr(install, "__deerflow_api__", API_VERSION)
        if str(wanted).split(".")[:2] not in (["0", "1"], ["0", "2"]):
            raise Unsupported(f"it was written for deerflow_extension_api {wanted}, and deerflow has {API_VERSION}")
        if inspect.iscoroutinefunction(install):
            raise TypeError("install must be a plain function; define it with def, not async def")
        registry = _Registry()
        install(registry, config)
        if registry.contribution is None:
            raise Unsupported("install did not call registry.plugin, so there is no plugin to load")
        self.contribution = c = registry.contribution
        self.handlers: dict[str, Callable[..., Any]] = {}
        for action in c.backend:
            self.handlers[f"action/{action.name}"] = action.handler
        for tool in c.tools:
            self.handlers[f"tool/{tool.name}"] = tool.handler

    def declaration(self) -> dict[str, Any]:
        """Gives the JSON that docs/abi.md specifies, with the root of any assets as the plugin wrote it. The host checks it."""
        c = self.contribution
        return {
            "api_version": c.api_version,
            "namespace": c.namespace,
            "title": c.title,
            "description": c.description,
            "enabled": c.enabled,
            "fields": [_field(field) for field in c.fields],
            "frontend": _frontend(c.frontend),
            "backend": [{"name": action.name} for action in c.backend],
            "tools": [{"name": t.name, "description": t.description, "input_schema": t.input_schema, "group": t.group} for t in c.tools],
        }

    def start(self, data: bytes) -> Any:
        """Gives the coroutine of the handler that the host names."""
        name = _host.ask("deerflow_handler").decode()
        who = _host.decode(_host.ask("deerflow_principal"))
        principal = ExtensionPrincipal(who["user_id"], who["is_admin"], who["is_internal"], tuple(who["roles"]))
        settings = MappingProxyType(_host.decode(_host.ask("deerflow_settings")))
        if name.startswith("tool/"):
            context: ActionContext = ToolContext(principal, settings, _host.decode(_host.ask("deerflow_call")).get("thread_id"))
        else:
            context = ActionContext(principal, settings)
        return self.handlers[name](MappingProxyType(_host.decode(data)), context)


def _field(field: SettingsField) -> dict[str, Any]:
    declared = {key: value for key, value in vars(field).items() if value is not None}
    if field.kind != "string" and field.max_length == SettingsField.max_length:
        del declared["max_length"]
    return declared


def _frontend(frontend: object) -> dict[str, Any] | None:
    if isinstance(frontend, BrowserModule):
        return {"module": frontend.module, "code": frontend.code, "public_fields": list(frontend.public_fields)}
    if isinstance(frontend, BrowserAssets):
        return {"module": frontend.module, "root": str(frontend.root), "manifest": frontend.manifest, "public_fields": list(frontend.public_fields)}
    if frontend is not None:
        raise ValueError("Unsupported browser transport: frontend must be a BrowserModule, BrowserAssets or None")
    return None
