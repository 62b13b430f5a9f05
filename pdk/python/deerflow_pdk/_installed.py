"""Runs a plugin's install and its handlers, in the sandbox and under testing.Host alike."""

import inspect
from collections.abc import Callable, Coroutine, Mapping
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

from deerflow_extension_api import (
    API_VERSION,
    ActionContext,
    BrowserAssets,
    BrowserModule,
    ExtensionInstall,
    ExtensionPrincipal,
    SettingsField,
    ToolContext,
)

from . import _host
from ._agent_runs import Runs
from ._jobs import JobContext
from ._plugin import UserField
from ._registry import Registry, Unsupported


class Installed:
    """A plugin that has taken the operator's config. finish runs a coroutine to its end."""

    def __init__(self, install: ExtensionInstall, config: Mapping[str, Any], finish: Callable[[Coroutine[Any, Any, None]], None]) -> None:
        wanted = getattr(install, "__deerflow_api__", API_VERSION)
        if str(wanted).split(".")[:2] not in (["0", "1"], ["0", "2"]):
            raise Unsupported(f"it was written for deerflow_extension_api {wanted}, and deerflow has {API_VERSION}")
        if inspect.iscoroutinefunction(install):
            raise TypeError("install must be a plain function; define it with def, not async def")
        self.registry = registry = Registry()
        install(registry, config)
        if registry.contribution is None:
            raise Unsupported("install did not call registry.plugin, so there is no plugin to load. One with only hooks needs that too, for its namespace and title")
        if registry.services:
            finish(registry.start_services())
        self.contribution = c = registry.contribution
        self.handlers: dict[str, Callable[..., Any]] = {}
        for action in c.backend:
            self.handlers[f"action/{action.name}"] = action.handler
        for tool in c.tools:
            self.handlers[f"tool/{tool.name}"] = tool.handler
        self.data_version = 1
        for further in registry.further:
            self.handlers[f"{further.kind}/{further.entry['name']}"] = further.handler
            if further.kind == "migrate":
                self.data_version = further.entry["version"]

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
            "data_version": self.data_version,
            **{f"{kind}s": [h.entry for h in self.registry.further if h.kind == kind] for kind in ("hook", "job", "webhook")},
        }

    def start(self, data: bytes) -> Any:
        """Gives the coroutine of the handler that the host names."""
        name = _host.ask("deerflow_handler").decode()
        who = _host.decode(_host.ask("deerflow_principal"))
        principal = ExtensionPrincipal(who["user_id"], who["is_admin"], who["is_internal"], tuple(who["roles"]))
        settings = MappingProxyType(_host.decode(_host.ask("deerflow_settings")))
        if name.startswith(("tool/", "hook/")):
            context: ActionContext = ToolContext(principal, settings, _host.decode(_host.ask("deerflow_call")).get("thread_id"), agent_runs=Runs())
        elif name.startswith("job/"):
            job = _host.decode(_host.ask("deerflow_call")).get("job")
            # A test may call the handler by itself, with no job behind it.
            job = job or {"key": "", "due": datetime.now(UTC).isoformat(), "attempt": 1}
            context = JobContext(principal, settings, job["key"], datetime.fromisoformat(job["due"]), job["attempt"], agent_runs=Runs())
        else:
            context = ActionContext(principal, settings, agent_runs=Runs())
        return self.handlers[name](MappingProxyType(_host.decode(data)), context)


def _field(field: SettingsField) -> dict[str, Any]:
    declared = {key: value for key, value in vars(field).items() if value is not None}
    if field.kind != "string" and field.max_length == SettingsField.max_length:
        del declared["max_length"]
    if isinstance(field, UserField):
        declared["scope"] = "user"
    return declared


def _frontend(frontend: object) -> dict[str, Any] | None:
    if isinstance(frontend, BrowserModule):
        return {"module": frontend.module, "code": frontend.code, "public_fields": list(frontend.public_fields)}
    if isinstance(frontend, BrowserAssets):
        return {"module": frontend.module, "root": str(frontend.root), "manifest": frontend.manifest, "public_fields": list(frontend.public_fields)}
    if frontend is not None:
        raise ValueError("Unsupported browser transport: frontend must be a BrowserModule, BrowserAssets or None")
    return None
