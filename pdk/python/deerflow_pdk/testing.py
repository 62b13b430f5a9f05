"""Runs a plugin's handlers in ordinary Python, for unit tests.

    def test_each_user_has_a_count(tmp_path):
        host = Host(plugin, tmp_path)
        assert host.tool("tally", {"name": "tea"}, user="ann") == 1

It is not the sandbox: memory is not reset, nothing is limited or denied, and only a typed handler's own check holds
a tool's input to its schema. `deerflow plugin test` runs cases with all of that.
"""

import asyncio
import contextlib
import copy
import dataclasses
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from deerflow_extension_api import ExtensionInstall, ExtensionPrincipal

from . import _host
from ._call import Grants
from ._fetch import Request, Response
from ._installed import Installed

__all__ = ["Host"]


class Host:
    """Stands in for deerflow. Each user has their own storage and /data, and a handler that raises changes neither.

    install runs once for each user, with any text of config that is a path under /data moved to that user's folder.
    http answers deerflow_pdk.fetch. For httpx or requests, use that library's own mock.
    """

    def __init__(
        self,
        install: ExtensionInstall,
        folder: str | os.PathLike[str],
        *,
        config: Mapping[str, Any] | None = None,
        grants: Grants | None = None,
        http: Callable[[Request], Response] | None = None,
    ) -> None:
        self._install, self._folder, self._http = install, Path(folder), http
        self._config, self._grants = {"enabled": True, **(config or {})}, grants or Grants()
        self._installed: dict[str, Installed] = {}
        self._scopes: dict[str | None, dict[bytes, bytes]] = {}

    def action(self, name: str, payload: Mapping[str, Any] | None = None, *, user: str | ExtensionPrincipal = "user") -> Any:
        """Calls an action, and gives its result as JSON would carry it. It raises what the handler raises."""
        return self._run("action", name, payload, ExtensionPrincipal(user) if isinstance(user, str) else user, None)

    def tool(self, name: str, payload: Mapping[str, Any] | None = None, *, user: str = "user", thread: str | None = "thread") -> Any:
        """Calls a tool, as action calls an action."""
        return self._run("tool", name, payload, ExtensionPrincipal(user), thread)

    def path(self, name: str, *, user: str = "user", thread: str | None = "thread") -> Path:
        """Gives the file that a handler reaches with deerflow_pdk.path(name)."""
        home = self._folder / f"user-{quote(user, safe='')}"
        roots = {"/data": home / "data", "/mnt/skills": self._folder / "skills"}
        if thread is not None:
            roots["/mnt/user-data"] = home / f"thread-{quote(thread, safe='')}"
        name = name if name.startswith("/") else f"/mnt/user-data/{name}"
        for mount, root in roots.items():
            if f"{name}/".startswith(f"{mount}/"):
                for inside in ("uploads", "workspace", "outputs") if mount == "/mnt/user-data" else ("",):
                    (root / inside).mkdir(parents=True, exist_ok=True)
                return root / name[len(mount) + 1 :]
        raise FileNotFoundError(f"{name} is not under {' or '.join(roots)}")

    def _run(self, kind: str, name: str, payload: Mapping[str, Any] | None, principal: ExtensionPrincipal, thread: str | None) -> Any:
        user = principal.user_id
        installed = self._installed_for(user)
        if f"{kind}/{name}" not in installed.handlers:
            raise LookupError(f"the plugin has no {kind} {name!r}")
        c = installed.contribution
        if not c.enabled:
            raise PermissionError("the plugin is not enabled")
        scopes = copy.deepcopy(self._scopes)
        facts = {
            "handler": f"{kind}/{name}".encode(),
            "call": _host.encode({"kind": kind, "name": name, "thread_id": thread}),
            "principal": _host.encode(principal),
            "settings": _host.encode({"enabled": c.enabled} | {field.key: field.default for field in c.fields}),
            "grants": _host.encode(self._grants),
            "remaining_ms": b"30000",
        }

        def call(function: str, *args: bytes) -> bytes:
            function = function.removeprefix("deerflow_")
            if function in facts:
                return bytes([_host.OK]) + facts[function]
            if function == "fetch":
                return self._fetch(args[0])
            scope, _, operation = function.partition("_")
            return _store(scopes.setdefault(user if scope == "storage" else None, {}), operation, *args)

        with self._connected(call, user, thread), _undone_on_error(self.path("/data", user=user)):
            result = _host.decode(_host.encode(asyncio.run(installed.start(_host.encode(payload or {})))))
        self._scopes = scopes
        return result

    def _installed_for(self, user: str) -> Installed:
        def moved(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {key: moved(member) for key, member in value.items()}
            return str(self.path(value, user=user)) if isinstance(value, str) and f"{value}/".startswith("/data/") else value

        if user not in self._installed:
            with self._connected(lambda *_: bytes([_host.DENIED]) + b"this can't be used during start-up", user, None):
                self._installed[user] = Installed(self._install, moved(self._config))
        return self._installed[user]

    @contextlib.contextmanager
    def _connected(self, call: Callable[..., bytes], user: str, thread: str | None) -> Iterator[None]:
        before = _host.call, _host.locate
        _host.call, _host.locate = call, lambda name: self.path(name, user=user, thread=thread)
        try:
            yield
        finally:
            _host.call, _host.locate = before

    def _fetch(self, batch: bytes) -> bytes:
        if self._http is None:
            return bytes([_host.DENIED]) + b"give the Host an http function to answer requests"
        reply, frames = bytes([_host.OK]), _host.split_frames(batch)
        for head in map(_host.decode, frames):
            timeout = head["timeout_ms"] / 1000 if "timeout_ms" in head else None
            headers = {name: values[0] if len(values) == 1 else values for name, values in head["headers"].items()}
            request = Request(head["url"], head["method"], headers, next(frames), timeout, not head["no_redirect"])
            try:
                response = self._http(request)
            except _host.HostError as error:
                statuses = {_host.Denied: _host.DENIED, _host.OverLimit: _host.OVER_LIMIT, _host.TimedOut: _host.TIMED_OUT}
                reply += _host.join_frames(bytes([statuses.get(type(error), _host.FAILED)]) + str(error).encode(), b"")
                continue
            response = dataclasses.replace(response, url=response.url or request.url)
            answer = _host.encode({"status": response.status, "url": response.url, "headers": response.headers})
            reply += _host.join_frames(bytes([_host.OK]) + answer, response.body)
        return reply


def _store(scope: dict[bytes, bytes], operation: str, key: bytes, *args: bytes) -> bytes:
    done = bytes([_host.OK])
    if operation == "scan":
        entries = [_host.join_frames(found, scope[found]) for found in sorted(scope) if found.startswith(key) and found > args[0]]
        return done + b"\0" + b"".join(entries)
    if not 1 <= len(key) <= 1024:
        return bytes([_host.MALFORMED]) + b"a key has 1 to 1,024 bytes"
    if operation == "put":
        scope[key] = args[0]
    elif operation == "delete":
        scope.pop(key, None)
    else:
        return done + scope[key] if key in scope else bytes([_host.NOT_FOUND])
    return done


@contextlib.contextmanager
def _undone_on_error(folder: Path) -> Iterator[None]:
    saved = folder.with_name("data-before")
    shutil.copytree(folder, saved)
    try:
        yield
    except BaseException:
        shutil.rmtree(folder)
        saved.rename(folder)
        raise
    shutil.rmtree(saved)
