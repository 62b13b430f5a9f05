"""Uses only DeerFlow's shapes to reach the model and the agent, and names no permissions."""

import os
from collections.abc import Mapping
from typing import Any

from deerflow_extension_api import (
    ActionContext,
    AgentRunError,
    BackendAction,
    ExtensionData,
    ExtensionRegistry,
    ExtensionRuntimeDeps,
    ModelInvocationError,
    ModelInvocationRequest,
    ModelInvoker,
    ModelMessage,
    PluginContribution,
    TaskInfo,
    TaskOutcome,
)
from deerflow_pdk import storage


class Service:
    invoker: ModelInvoker | None = None

    async def start(self, deps: ExtensionRuntimeDeps) -> None:
        self.invoker = deps.model_invoker
        if deps.app_store:
            deps.app_store.set("from start-up")

    async def stop(self) -> None:
        self.invoker = None

    async def on_task_start(self, app_store: ExtensionData, task_store: ExtensionData, info: TaskInfo) -> None:
        """Does nothing, so it is allowed."""

    async def on_task_stop(self, app_store: ExtensionData, task_store: ExtensionData, info: TaskInfo, outcome: TaskOutcome) -> None:
        storage.put("last", [app_store.get(str), info.run_id, info.thread_id, outcome])

    async def ask(self, payload: Mapping[str, Any], context: ActionContext) -> Any:
        assert self.invoker
        try:
            result = await self.invoker.invoke(ModelInvocationRequest([ModelMessage("user", "Rate it.")], **payload))
        except ModelInvocationError as error:
            return type(error).__name__
        return [result.content, result.structured_output, result.resolved_model]


async def runs(payload: Mapping[str, Any], context: ActionContext) -> Any:
    """Calls each method in turn, and gives the last result. "$run" stands for the id of the latest run."""
    result: Any = None
    try:
        for method, arguments in payload["calls"]:
            filled = {key: result.run_id if value == "$run" else value for key, value in arguments.items()}
            result = await getattr(context.agent_runs, method)(**filled)
    except AgentRunError as error:
        return [error.status_code, payload.get("says", "") in str(error)]
    return result


async def facts(payload: Mapping[str, Any], context: ActionContext) -> Any:
    return {"last": storage.get("last"), "token": os.environ.get("TOKEN")}


def install(registry: ExtensionRegistry, config: Mapping[str, Any]) -> None:
    service = Service()
    registry.service(service)
    registry.task_lifecycle(service)
    actions = [BackendAction("ask", service.ask), BackendAction("runs", runs), BackendAction("facts", facts)]
    registry.plugin(PluginContribution("t", "T", enabled=True, backend=actions))
