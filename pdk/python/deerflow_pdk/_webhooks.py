"""Requests from other services, at a URL that is one user's own."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _host
from ._jobs import name_of


@dataclass(frozen=True)
class Verify:
    """The HMAC of the body that requests must carry, after the prefix. secret is a name in user_secrets or secrets."""

    secret: str
    header: str
    prefix: str = ""
    algorithm: Literal["sha256", "sha1", "sha512"] = "sha256"
    encoding: Literal["hex", "base64"] = "hex"


@dataclass(frozen=True)
class WebhookRequest:
    """A request as it was sent, without its cookies. The names of its headers are in lower case."""

    method: str
    query: Mapping[str, Sequence[str]]
    headers: Mapping[str, Sequence[str]]
    body: bytes

    def header(self, name: str) -> str:
        """Gives the first value of a field, whatever the case of its name, or ""."""
        return next(iter(self.headers.get(name.lower(), ())), "")

    def json(self) -> Any:
        """Decodes the body. It raises Refusal if that is not JSON."""
        try:
            return _host.decode(self.body)
        except ValueError:
            raise _host.Refusal("the body is not JSON") from None


def request_of(given: Mapping[str, Any]) -> WebhookRequest:
    body = base64.b64decode(given["body_base64"]) if "body_base64" in given else given["body"].encode()
    return WebhookRequest(given["method"], given["query"] or {}, given["headers"] or {}, body)


class Webhooks:
    """The calling user's URLs. They need the permission webhooks."""

    def url(self, handler: str | Callable[..., Any]) -> str:
        """Gives the same URL until it is revoked. Whoever has it can call the handler as this user."""
        return _host.ask("deerflow_webhook_url", name_of(handler, "webhook").encode()).decode()

    def revoke(self, handler: str | Callable[..., Any]) -> None:
        """Ends the URL, if there is one."""
        _host.ask("deerflow_webhook_revoke", name_of(handler, "webhook").encode())


webhooks = Webhooks()
