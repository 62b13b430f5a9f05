"""Runs a plugin's handlers in ordinary Python, for unit tests.

    def test_each_user_has_a_count(tmp_path):
        host = Host(plugin, tmp_path)
        assert host.tool("tally", {"name": "tea"}, user="ann") == 1

It is not the sandbox: memory is not reset, nothing is limited or denied, and only a typed handler's own check holds
a tool's input to its schema. `deerflow plugin test` runs cases with all of that.
"""

import asyncio
import base64
import contextlib
import copy
import dataclasses
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote

from deerflow_extension_api import ExtensionInstall, ExtensionPrincipal

from . import _host, _standins
from ._call import Grants
from ._fetch import Request, Response
from ._installed import Installed
from ._jobs import Job, job_of
from ._standins import StartedRun

__all__ = ["Host", "StartedRun"]


class Host:
    """Stands in for deerflow. Each user has their own storage and /data, and a handler that raises changes neither.

    install runs once for each user, with any text of config that is a path under /data moved to that user's folder.
    http answers deerflow_pdk.fetch. For httpx or requests, use that library's own mock.
    model answers with text, or with a mapping if the request has a response_schema.
    """

    def __init__(
        self,
        install: ExtensionInstall,
        folder: str | os.PathLike[str],
        *,
        config: Mapping[str, Any] | None = None,
        grants: Grants | None = None,
        http: Callable[[Request], Response] | None = None,
        model: _standins.Model | None = None,
    ) -> None:
        self._install, self._folder, self._http, self._model = install, Path(folder), http, model
        self._config, self._grants = {"enabled": True, **(config or {})}, grants or Grants()
        self._installed: dict[str, Installed] = {}
        self._scopes: dict[str | None, dict[bytes, bytes]] = {}
        self._records: dict[str, _standins.Records] = {}
        self._cards: dict[str, tuple[Mapping[str, Any], Sequence[str]]] = {}
        self.presented: list[Path] = []
        """The files that the latest call presented."""

    def action(self, name: str, payload: Mapping[str, Any] | None = None, *, user: str | ExtensionPrincipal = "user") -> Any:
        """Calls an action, and gives its result as JSON would carry it. It raises what the handler raises."""
        return self._run("action", name, payload, ExtensionPrincipal(user) if isinstance(user, str) else user, None)

    def tool(self, name: str, payload: Mapping[str, Any] | None = None, *, user: str = "user", thread: str | None = "thread") -> Any:
        """Calls a tool, as action calls an action."""
        return self._run("tool", name, payload, ExtensionPrincipal(user), thread)

    def hook(self, name: str, given: Mapping[str, Any], *, user: str = "user", thread: str | None = "thread") -> Any:
        """Calls a hook with the keys of its point, such as tool and args."""
        return self._run("hook", name, given, ExtensionPrincipal(user), thread)

    def webhook(
        self, name: str, body: bytes = b"", *, user: str = "user", method: str = "POST", headers: Mapping[str, str] | None = None, query: str = ""
    ) -> Any:
        """Calls a webhook, and checks no signature."""
        fields = {key.lower(): [value] for key, value in (headers or {}).items()}
        request = {"method": method, "query": parse_qs(query, keep_blank_values=True), "headers": fields, "body_base64": base64.b64encode(body).decode()}
        return self._run("webhook", name, request, ExtensionPrincipal(user), None)

    def migrate(self, from_version: int, *, user: str = "user") -> None:
        """Runs the migration, on whatever the user has stored."""
        self._run("migrate", "migrate", {"from": from_version, "to": self._installed_for(user).data_version}, ExtensionPrincipal(user), None)

    def jobs(self, *, user: str = "user") -> list[Job]:
        """Gives the user's jobs. None runs by itself, and a cron line is not read."""
        return [job_of(job) for _, job in sorted(self._records_of(user).jobs.items())]

    def run_job(self, key: str, *, user: str = "user") -> Any:
        """Runs one of the user's jobs now. One with no cron line is then gone, unless it failed or scheduled itself again."""
        job = self._records_of(user).jobs[key]
        return self._run("job", job["handler"], job["payload"], ExtensionPrincipal(user), None, job)

    def runs(self, *, user: str = "user") -> list[StartedRun]:
        """Gives the runs that the user's calls have started. Their conversations are the only ones that the user has."""
        return self._records_of(user).runs

    def fill_card(self, *, user: str = "user", settings: Mapping[str, Any] | None = None, secrets: Sequence[str] = ()) -> None:
        """Sets a user's own settings, and the names of the secrets that they have given. Grants lists those that there are."""
        self._cards[user] = settings or {}, secrets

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

    def _records_of(self, user: str) -> _standins.Records:
        return self._records.setdefault(user, _standins.Records())

    def _run(
        self, kind: str, name: str, payload: Mapping[str, Any] | None, principal: ExtensionPrincipal, thread: str | None, job: Mapping[str, Any] | None = None
    ) -> Any:
        user = principal.user_id
        installed = self._installed_for(user)
        if f"{kind}/{name}" not in installed.handlers:
            raise LookupError(f"the plugin has no {kind} {name!r}")
        c = installed.contribution
        if not c.enabled:
            raise PermissionError("the plugin is not enabled")
        scopes = copy.deepcopy(self._scopes)
        before = self._records_of(user)
        records = _standins.Records(dict(before.jobs), dict(before.urls), list(before.runs))
        settings, secrets = self._cards.get(user, ({}, ()))
        presented: list[Path] = []
        facts = {
            "handler": f"{kind}/{name}".encode(),
            "call": _host.encode({"kind": kind, "name": name, "thread_id": thread, "job": job and {"key": job["key"], "due": job["due"], "attempt": 1}}),
            "principal": _host.encode(principal),
            "settings": _host.encode({"enabled": c.enabled} | {field.key: field.default for field in c.fields} | dict(settings)),
            "user_secrets": _host.encode({secret: secret in secrets for secret in (*self._grants.user_secrets, *secrets)}),
            "grants": _host.encode(self._grants),
            "remaining_ms": b"30000",
        }

        def present(name: bytes) -> bytes:
            presented.append(self._output(name.decode(), user, thread))
            return b""

        powers: dict[str, Callable[..., object]] = {
            "present": present,
            "model": lambda request: _standins.ask(self._model, request),
            "thread_file": lambda where, name: self._output(name.decode(), user, where.decode()).read_bytes(),
        }

        def call(function: str, *args: bytes) -> bytes:
            function = function.removeprefix("deerflow_")
            if function in facts:
                return bytes([_host.OK]) + facts[function]
            if function == "fetch":
                return self._fetch(args[0])
            if power := powers.get(function) or getattr(records, function, None):
                return _reply(power, *args)
            scope, _, operation = function.partition("_")
            return _store(scopes.setdefault(user if scope == "storage" else None, {}), operation, *args)

        with self._connected(call, user, thread), _undone_on_error(self.path("/data", user=user)):
            result = _host.decode(_host.encode(asyncio.run(installed.start(_host.encode(payload or {})))))
        if job and not job["cron"]:
            records.jobs = {key: waiting for key, waiting in records.jobs.items() if waiting is not job}
        self._scopes, self._records[user], self.presented = scopes, records, presented
        return result

    def _output(self, name: str, user: str, thread: str | None) -> Path:
        """Finds an output by its name in the sandbox, or by the one that deerflow_pdk.path gave."""
        file = self.path(name, user=user, thread=thread) if name.startswith("/mnt/") else Path(name)
        if not file.is_file() or not file.resolve().is_relative_to(self.path("outputs", user=user, thread=thread).resolve()):
            raise _host.NotFound(f"there is no output at {name}")
        return file

    def _installed_for(self, user: str) -> Installed:
        def moved(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {key: moved(member) for key, member in value.items()}
            return str(self.path(value, user=user)) if isinstance(value, str) and f"{value}/".startswith("/data/") else value

        if user not in self._installed:
            with self._connected(lambda *_: bytes([_host.DENIED]) + b"this can't be used during start-up", user, None):
                self._installed[user] = Installed(self._install, moved(self._config), asyncio.run)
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
                reply += _host.join_frames(_failure(error), b"")
                continue
            response = dataclasses.replace(response, url=response.url or request.url)
            answer = _host.encode({"status": response.status, "url": response.url, "headers": response.headers})
            reply += _host.join_frames(bytes([_host.OK]) + answer, response.body)
        return reply


def _failure(error: _host.HostError) -> bytes:
    status = next((status for status, kind in _host.ERRORS.items() if isinstance(error, kind)), _host.FAILED)
    return bytes([status]) + str(error).encode()


def _reply(function: Callable[..., object], *args: bytes) -> bytes:
    try:
        value = function(*args)
    except _host.HostError as error:
        return _failure(error)
    return bytes([_host.OK]) + (value if isinstance(value, bytes) else _host.encode(value))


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
