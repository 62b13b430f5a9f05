"""DeerFlow's contract for full-stack plugins, so that one written for DeerFlow runs in deerflow as it is."""

from .auth import ExtensionPrincipal
from .contracts import ExtensionInstall, ExtensionRegistry, extension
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

API_VERSION = "0.2.3"

__all__ = [
    "API_VERSION",
    "ActionContext",
    "BackendAction",
    "BrowserAssets",
    "BrowserModule",
    "ExtensionInstall",
    "ExtensionPrincipal",
    "ExtensionRegistry",
    "ModelTool",
    "PluginContribution",
    "SettingsField",
    "ToolContext",
    "extension",
]
