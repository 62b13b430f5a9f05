"""What a deerflow plugin has besides DeerFlow's contract: storage, HTTP in batches, and typed handlers.

These work in any handler, whether it was declared with Plugin or with deerflow_extension_api.
"""

from deerflow_extension_api import (
    ActionContext,
    BrowserAssets,
    BrowserModule,
    SettingsField,
    ToolContext,
)

from ._call import Grants, grants, path, remaining
from ._fetch import Request, Response, fetch, fetch_all, secret
from ._host import Denied, HostError, OverLimit, TimedOut
from ._plugin import Plugin
from ._shape import Bounds
from ._storage import Storage, shared_storage, storage

__all__ = [
    "ActionContext",
    "Bounds",
    "BrowserAssets",
    "BrowserModule",
    "Denied",
    "Grants",
    "HostError",
    "OverLimit",
    "Plugin",
    "Request",
    "Response",
    "SettingsField",
    "Storage",
    "TimedOut",
    "ToolContext",
    "fetch",
    "fetch_all",
    "grants",
    "path",
    "remaining",
    "secret",
    "shared_storage",
    "storage",
]
