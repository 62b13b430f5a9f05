"""DeerFlow's contract for full-stack plugins, so that one written for DeerFlow runs in deerflow as it is."""

from .agent_runs import AgentRun, AgentRunError, AgentRuns
from .auth import ExtensionPrincipal
from .contracts import (
    ExtensionInstall,
    ExtensionRegistry,
    ExtensionRuntimeDeps,
    ExtensionService,
    TaskInfo,
    TaskLifecycleContributor,
    TaskOutcome,
    extension,
)
from .model_invocation import (
    ModelInvocationError,
    ModelInvocationFailed,
    ModelInvocationRequest,
    ModelInvocationResult,
    ModelInvocationUnauthorized,
    ModelInvocationUnavailable,
    ModelInvoker,
    ModelMessage,
    ModelOutputValidationError,
    ModelUsage,
)
from .plugins import (
    ActionContext,
    BackendAction,
    BrowserAssets,
    BrowserModule,
    ModelTool,
    PluginContribution,
    ToolContext,
)
from .settings import SettingsField
from .state import ExtensionData

API_VERSION = "0.2.4"

__all__ = [
    "API_VERSION",
    "ActionContext",
    "AgentRun",
    "AgentRunError",
    "AgentRuns",
    "BackendAction",
    "BrowserAssets",
    "BrowserModule",
    "ExtensionData",
    "ExtensionInstall",
    "ExtensionPrincipal",
    "ExtensionRegistry",
    "ExtensionRuntimeDeps",
    "ExtensionService",
    "ModelInvocationError",
    "ModelInvocationFailed",
    "ModelInvocationRequest",
    "ModelInvocationResult",
    "ModelInvocationUnauthorized",
    "ModelInvocationUnavailable",
    "ModelInvoker",
    "ModelMessage",
    "ModelOutputValidationError",
    "ModelTool",
    "ModelUsage",
    "PluginContribution",
    "SettingsField",
    "TaskInfo",
    "TaskLifecycleContributor",
    "TaskOutcome",
    "ToolContext",
    "extension",
]
