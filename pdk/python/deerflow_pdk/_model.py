"""The model that the operator names. It needs the permission model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

from deerflow_extension_api import (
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

from . import _host
from ._shape import shape_of

_Object = TypeVar("_Object")
_Prompt = str | Sequence[ModelMessage]


@dataclass(frozen=True)
class ModelReply(Generic[_Object]):
    """A whole reply. json is the object that the schema asks for, and model is the configured name of the one that answered."""

    text: str
    json: _Object
    model: str
    usage: ModelUsage


def usage_of(given: Mapping[str, int]) -> ModelUsage:
    return ModelUsage(given.get("input_tokens", 0), given.get("output_tokens", 0), given.get("total_tokens", 0))


@overload
def ask_model(prompt: _Prompt, *, system: str = "", schema: type[_Object], max_tokens: int = 0) -> ModelReply[_Object]: ...
@overload
def ask_model(prompt: _Prompt, *, system: str = "", schema: Mapping[str, Any] | None = None, max_tokens: int = 0) -> ModelReply[Any]: ...
def ask_model(prompt: _Prompt, *, system: str = "", schema: type | Mapping[str, Any] | None = None, max_tokens: int = 0) -> ModelReply[Any]:
    """Sends a user's message, or a list that ends with one. schema is a dataclass or a JSON Schema.

    It raises OverLimit past the user's daily budget, and HostError for a reply that is cut off or does not fit.
    """
    messages = [ModelMessage("system", system)] if system else []
    messages += [ModelMessage("user", prompt)] if isinstance(prompt, str) else prompt
    shape = shape_of(schema) if isinstance(schema, type) else None
    request = {"messages": messages, "schema": shape.schema if shape else schema, "max_tokens": max_tokens}
    reply = _host.decode(_host.ask("deerflow_model", _host.encode(request)))
    try:
        value = shape.read(reply["json"]) if shape else reply.get("json")
    except ValueError as error:  # The caller's input is not to blame.
        raise _host.HostError(f"the model's reply does not fit the schema: {error}") from None
    return ModelReply(reply["text"], value, reply["model"], usage_of(reply["usage"]))


class _Invoker:
    async def invoke(self, request: ModelInvocationRequest) -> ModelInvocationResult:
        if request.model_name is not None:
            raise ModelInvocationUnauthorized("the operator chooses the model, in grant.model.name; leave model_name out")
        try:
            reply = ask_model(request.messages, schema=request.response_schema)
        except _host.Denied as error:
            raise ModelInvocationUnauthorized(str(error)) from None
        except _host.HostError as error:
            # The host has one status for these failures, so only its text tells them apart.
            text = str(error)
            if text.startswith("the model's reply") and ("schema" in text or "JSON" in text):
                raise ModelOutputValidationError(text) from None
            if text.startswith(("only a server", "the server has no model")) or text.endswith("is unavailable"):
                raise ModelInvocationUnavailable(text) from None
            raise ModelInvocationFailed(text) from None
        return ModelInvocationResult(reply.text, reply.json, reply.model, reply.usage)


model_invoker: ModelInvoker = _Invoker()
"""The same model in DeerFlow's shape. A service gets this object as deps.model_invoker."""
