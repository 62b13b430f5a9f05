"""A request to the model that the operator has granted, and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol


class ModelInvocationError(RuntimeError):
    """The base of an invoker's errors."""


class ModelInvocationUnavailable(ModelInvocationError):
    """There is no model to ask, as outside a server."""


class ModelInvocationUnauthorized(ModelInvocationError):
    """The plugin may not use a model, or not the one that it named."""


class ModelInvocationFailed(ModelInvocationError):
    """The request was malformed or over the budget, or the model gave no whole reply."""


class ModelOutputValidationError(ModelInvocationFailed):
    """The reply does not fit response_schema."""


@dataclass(frozen=True)
class ModelMessage:
    """One message of a request, the last of which must be a user's."""

    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class ModelInvocationRequest:
    """Every role gets the one model that is granted, and the call's own deadline stands for timeout_seconds."""

    messages: Sequence[ModelMessage]
    model_role: str | None = None
    purpose: str | None = None
    response_schema: Mapping[str, object] | None = None
    timeout_seconds: float | None = None
    model_name: str | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class ModelUsage:
    """Counts of tokens."""

    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0


@dataclass(frozen=True)
class ModelInvocationResult:
    """A whole reply. structured_output is the object that response_schema asks for."""

    content: str
    structured_output: Mapping[str, Any] | None = None
    resolved_model: str | None = None
    usage: ModelUsage | None = None


class ModelInvoker(Protocol):
    """It spends the daily budget of the user whose call is under way, so it works only in a handler."""

    async def invoke(self, request: ModelInvocationRequest) -> ModelInvocationResult:
        """Asks once, and raises a ModelInvocationError for anything but a whole reply that fits."""
        ...
