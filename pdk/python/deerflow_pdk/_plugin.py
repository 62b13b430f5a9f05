"""Declares a plugin from typed functions."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from deerflow_extension_api import (
    ActionContext,
    BackendAction,
    BrowserAssets,
    BrowserModule,
    ExtensionRegistry,
    ModelTool,
    PluginContribution,
    SettingsField,
    ToolContext,
)

from ._handlers import Function, Handlers, check_called, typed

_KINDS = {"boolean": bool, "integer": int, "string": str}


class UserField(SettingsField):
    """A setting of which each user can set their own value, on the plugin's card."""


class Plugin(Handlers):
    """A plugin whose handlers are ordinary functions, async or not. Name it as the entry point, in place of an install.

    A handler's parameters are its input: their types make a tool's schema, and input is held to them before it runs.
    A parameter of the type ActionContext or ToolContext gets the context. The operator's config sets "enabled",
    and any field that it names.
    """

    def __init__(
        self,
        namespace: str,
        title: str,
        description: str = "",
        *,
        fields: Sequence[SettingsField] = (),
        frontend: BrowserModule | BrowserAssets | None = None,
    ) -> None:
        super().__init__()
        self._declared = PluginContribution(namespace, title, description, fields=fields, frontend=frontend)
        self._actions: list[BackendAction] = []
        self._tools: list[ModelTool] = []
        self._installers: list[Callable[[Mapping[str, Any]], None]] = []

    def action(self, name: str | None = None) -> Callable[[Function], Function]:
        """Makes a function an action, for the page to call. By default it has the function's name."""
        check_called(name, "action")

        def declare(function: Function) -> Function:
            self._actions.append(BackendAction(name or function.__name__, typed(function, ActionContext, "an action")[0]))
            return function

        return declare

    def tool(
        self, name: str | None = None, *, description: str | None = None, group: str = "extensions", schema: Mapping[str, Any] | None = None
    ) -> Callable[[Function], Function]:
        """Makes a function a tool, for the model to call. By default it has the function's name and docstring."""
        check_called(name, "tool")

        def declare(function: Function) -> Function:
            handler, derived = typed(function, ToolContext, "a tool")
            self._tools.append(ModelTool(name or function.__name__, description or inspect.getdoc(function) or "", schema or derived, handler, group))
            return function

        return declare

    def on_install(self, function: Callable[[Mapping[str, Any]], None]) -> Callable[[Mapping[str, Any]], None]:
        """Runs a function with the operator's config as the plugin loads. It may make tables in /data, or raise to refuse."""
        self._installers.append(function)
        return function

    def __call__(self, registry: ExtensionRegistry, config: Mapping[str, Any]) -> None:
        """Is the plugin's install."""
        enabled = _configured(config, "enabled", "boolean", False)
        fields = [dataclasses.replace(f, default=_configured(config, f.key, f.kind, f.default)) for f in self._declared.fields]
        for install in self._installers:
            install(config)
        registry.plugin(dataclasses.replace(self._declared, enabled=enabled, fields=fields, backend=self._actions, tools=self._tools))
        self.add_to(registry)


def _configured(config: Mapping[str, Any], key: str, kind: str, default: Any) -> Any:
    if key in config and type(config[key]) is not _KINDS.get(kind):
        raise ValueError(f"{key}: expected {kind}, in the plugin's config")
    return config.get(key, default)
