"""What a deerflow plugin has besides DeerFlow's contract: storage, HTTP in batches, typed handlers, hooks, jobs and webhooks.

These work in any handler, whether it was declared with Plugin or with deerflow_extension_api.
"""

from deerflow_extension_api import (
    ActionContext,
    BrowserAssets,
    BrowserModule,
    ModelMessage,
    ModelUsage,
    SettingsField,
    ToolContext,
)

from ._call import Grants, grants, path, present, remaining, user_secrets
from ._fetch import Request, Response, fetch, fetch_all, secret
from ._handlers import Handlers
from ._host import Denied, HostError, Malformed, NotFound, OverLimit, Refusal, TimedOut
from ._jobs import Job, JobContext, JobResult, jobs
from ._model import ModelReply, ask_model, model_invoker
from ._plugin import Plugin, UserField
from ._shape import Bounds
from ._storage import Storage, shared_storage, storage
from ._threads import Message, Thread, ToolCall, threads
from ._webhooks import Verify, WebhookRequest, webhooks

__all__ = [
    "ActionContext",
    "Bounds",
    "BrowserAssets",
    "BrowserModule",
    "Denied",
    "Grants",
    "Handlers",
    "HostError",
    "Job",
    "JobContext",
    "JobResult",
    "Malformed",
    "Message",
    "ModelMessage",
    "ModelReply",
    "ModelUsage",
    "NotFound",
    "OverLimit",
    "Plugin",
    "Refusal",
    "Request",
    "Response",
    "SettingsField",
    "Storage",
    "Thread",
    "TimedOut",
    "ToolCall",
    "ToolContext",
    "UserField",
    "Verify",
    "WebhookRequest",
    "ask_model",
    "fetch",
    "fetch_all",
    "grants",
    "jobs",
    "model_invoker",
    "path",
    "present",
    "remaining",
    "secret",
    "shared_storage",
    "storage",
    "threads",
    "user_secrets",
    "webhooks",
]
