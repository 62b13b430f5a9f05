"""Sends the requests of http.client, and so of urllib and requests, and those of httpx, through the host."""

import functools
import io
import json
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import _deerflow_host as host

# The host blanks a secret out of a Location, so only it can follow a redirect that may repeat the query.
SECRET_IN_QUERY = re.compile(r"\?.*(\{|%7[Bb]){2}secret(:|%3[Aa])")

# A script may set these: the words that follow the reason for a denial, and the reason to refuse every request.
denial_hint = ""
no_network = ""


@dataclass
class Response:
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes


def text_of(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def fetch(method: str, url: str, headers: Iterable[tuple[bytes, bytes]], body: bytes, timeout: object) -> Response:
    """Makes one request. It raises TimeoutError, or ConnectionError with the host's reason."""
    if no_network:
        raise ConnectionError(no_network)
    fields: dict[str, list[str]] = {}
    for name, value in headers:
        fields.setdefault(text_of(name), []).append(text_of(value))
    head = {"method": method, "url": url, "headers": fields, "no_redirect": not SECRET_IN_QUERY.search(url)}
    if isinstance(timeout, (int, float)):
        head["timeout_ms"] = max(1, int(min(timeout, 86400) * 1000))
    try:
        reply = host.ask("deerflow_fetch", host.frames(json.dumps(head).encode(), body))
        end = 4 + int.from_bytes(reply[:4], "little")
        if reply[4]:
            raise host.HostError(reply[4], text_of(reply[5:end]))
    except host.HostError as error:
        if error.status == host.TIMED_OUT:
            raise TimeoutError("timed out") from None
        raise ConnectionError(f"{error}{denial_hint if error.status == host.DENIED else ''}") from None
    answer, body = json.loads(reply[5:end]), reply[end + 4 :]
    # Blanking a secret changes the length of a body.
    lines = answer["headers"] or {}
    if method != "HEAD":
        lines["Content-Length"] = [str(len(body))]
    return Response(answer["status"], [(name.encode(), value.encode()) for name in lines for value in lines[name]], body)


class Answer(io.RawIOBase):
    """Makes the request when it is first read, which is when http.client expects a failure."""

    def __init__(self, exchange: Callable[[], bytes]) -> None:
        self.content = functools.cache(lambda: io.BytesIO(exchange()))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.content().readinto(buffer)


class Socket:
    """Takes one request as http.client writes it, and gives the host's answer as a server would."""

    def __init__(self, address: tuple[str, int], timeout: object = None, *args: object, **options: object) -> None:
        self.address, self.scheme = address, "http"
        self.timeout = timeout if timeout is None or isinstance(timeout, (int, float)) else sys.modules["socket"].getdefaulttimeout()
        self.sent = io.BytesIO()

    def sendall(self, data: bytes) -> None:
        self.sent.write(data)

    def settimeout(self, timeout: float | None) -> None:
        self.timeout = timeout

    def setsockopt(self, *args: object) -> None:
        pass

    def close(self) -> None:
        pass

    def getpeercert(self, binary_form: bool = False) -> None:
        return None

    def makefile(self, *args: object) -> "io.BufferedReader[Answer]":
        return io.BufferedReader(Answer(self.exchange))

    def exchange(self) -> bytes:
        from http.client import responses

        method, target, headers, body = self.request()
        name, port = self.address
        origin = f"[{name}]" if ":" in name else name
        if port != {"http": 80, "https": 443}[self.scheme]:
            origin += f":{port}"
        response = fetch(method, f"{self.scheme}://{origin}{target}", headers, body, self.timeout)
        lines = [f"HTTP/1.1 {response.status} {responses.get(response.status, '')}".encode(), b"Connection: close"]
        lines += [b": ".join(field) for field in response.headers if field[0] != b"Connection"]
        return b"\r\n".join([*lines, b"", response.body])

    def request(self) -> tuple[str, str, list[tuple[bytes, bytes]], bytes]:
        sent, self.sent = self.sent, io.BytesIO()
        sent.seek(0)
        method, target, _ = text_of(sent.readline()).split(" ")
        headers = [(name, value.strip()) for name, _, value in (line.partition(b":") for line in iter(sent.readline, b"\r\n"))]
        if not any(name.lower() == b"transfer-encoding" for name, _ in headers):
            return method, target, headers, sent.read()
        chunks = []
        while size := int(sent.readline(), 16):
            chunks.append(sent.read(size))
            sent.readline()
        return method, target, headers, b"".join(chunks)


def fit() -> None:
    sys.modules["ssl"] = __import__("_deerflow_ssl")
    host.after_import("http.client", fit_client)
    host.after_import("urllib.request", fit_urllib)
    host.after_import("urllib3.util.connection", lambda module: setattr(module, "create_connection", Socket))
    host.after_import("httpx", fit_httpx)


def fit_client(client: Any) -> None:
    def init(self: Any, *args: Any, **options: Any) -> None:
        original(self, *args, **options)
        self._create_connection = Socket

    original = client.HTTPConnection.__init__
    client.HTTPConnection.__init__ = init


def fit_urllib(request: Any) -> None:
    def do_open(*args: Any, **options: Any) -> Any:
        try:
            return original(*args, **options)
        except ConnectionError as error:  # which comes with the response here, where urllib does not expect it
            raise request.URLError(error) from None

    original = request.AbstractHTTPHandler.do_open
    request.AbstractHTTPHandler.do_open = do_open
    # The host uses the server's proxy, whatever the guest's environment says.
    request.getproxies = request.getproxies_environment = dict


def fit_httpx(httpx: Any) -> None:
    def send(request: Any, body: bytes) -> Any:
        timeout = request.extensions.get("timeout", {}).get("read")
        url = str(request.url.copy_with(userinfo=b"", fragment=None))
        try:
            response = fetch(request.method, url, request.headers.raw, body, timeout)
        except TimeoutError as error:
            raise httpx.ReadTimeout(str(error)) from None
        except ConnectionError as error:
            raise httpx.ConnectError(str(error)) from None
        return httpx.Response(response.status, headers=response.headers, stream=httpx.ByteStream(response.body))

    async def send_async(self: object, request: Any) -> Any:
        return send(request, await request.aread())

    httpx.HTTPTransport.handle_request = lambda self, request: send(request, request.read())
    httpx.AsyncHTTPTransport.handle_async_request = send_async
    # A transport has no pool of connections here, so it has only what its base class does.
    for transport, names in (httpx.HTTPTransport, "__enter__ __exit__ close"), (httpx.AsyncHTTPTransport, "__aenter__ __aexit__ aclose"):
        transport.__init__ = lambda self, *args, **options: None
        for name in names.split():
            delattr(transport, name)
