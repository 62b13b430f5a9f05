"""HTTP in concurrent batches. httpx, requests and urllib work too, one request at a time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _host


def secret(name: str) -> str:
    """Gives the placeholder for a secret, to put in a header or a query. The host fills it in, only toward its own hosts."""
    return "{{secret:" + name + "}}"


@dataclass(frozen=True)
class Request:
    """A request to a granted host. Its timeout is in seconds, and by default is the rest of the call."""

    url: str
    method: str = "GET"
    headers: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    body: bytes = b""
    timeout: float | None = None
    follow_redirects: bool = True


@dataclass(frozen=True)
class Response:
    """A response, read whole and decompressed. Its url is the one that answered, after any redirects."""

    status: int = 200
    body: bytes = b""
    headers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    url: str = ""

    def header(self, name: str) -> str:
        """Gives the first value of a field, whatever the case of its name, or ""."""
        return next((values[0] for key, values in self.headers.items() if key.lower() == name.lower() and values), "")

    def json(self) -> Any:
        """Decodes the body. It raises HostError if that is not JSON, since the caller's input is not to blame."""
        try:
            return _host.decode(self.body)
        except ValueError as error:
            raise _host.HostError(f"the response is not JSON: {error}") from None


def fetch(request: Request) -> Response:
    """Sends a request. A status such as 404 is not an error. A request is not undone if the handler then fails."""
    (outcome,) = fetch_all([request])
    if isinstance(outcome, _host.HostError):
        raise outcome
    return outcome


def fetch_all(requests: Sequence[Request]) -> list[Response | _host.HostError]:
    """Sends up to 32 requests concurrently, and gives each one's response or error, in order."""
    reply = _host.call("deerflow_fetch", b"".join(_host.join_frames(_head(request), request.body) for request in requests))
    if reply[0] != _host.OK:
        return [_host.error_of(reply) for _ in requests]
    frames = _host.split_frames(reply[1:])
    return [_outcome(head, next(frames)) for head in frames]


def _head(request: Request) -> bytes:
    headers = {name: [value] if isinstance(value, str) else list(value) for name, value in request.headers.items()}
    head: dict[str, object] = {"method": request.method, "url": request.url, "headers": headers, "no_redirect": not request.follow_redirects}
    if request.timeout is not None:
        head["timeout_ms"] = max(1, math.ceil(request.timeout * 1000))
    return _host.encode(head)


def _outcome(head: bytes, body: bytes) -> Response | _host.HostError:
    if head[0] != _host.OK:
        return _host.error_of(head)
    answer = _host.decode(head[1:])
    return Response(answer["status"], body, answer["headers"] or {}, answer["url"])
