"""Runs a plugin that is written for the Python kit. install makes the snapshot that all plugins share, and load goes on from it."""

import asyncio
import gc
import importlib
import inspect
import logging
import os
import posixpath
import sys
from collections.abc import Coroutine
from typing import Any

import _deerflow_files
import _deerflow_host as host
import _deerflow_libraries
import _deerflow_sqlite
import _host  # type: ignore[import-not-found]
from _deerflow_errors import (
    DEPENDENCIES,
    ROOT,
    NeedsSettings,
    Worded,
    describe,
    lacks_setting,
    shown,
)
from _deerflow_state import lost_changes

sys.path.append("/opt/deerflow")
from deerflow_pdk import _host as kit
from deerflow_pdk import secret
from deerflow_pdk._installed import Installed

__all__ = ["describe", "install", "invoke", "load"]

installed: Installed
loop = asyncio.new_event_loop()


class Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = (b"debug", b"info", b"warn", b"error")[min(max(record.levelno // 10 - 1, 0), 3)]
        host.ask("deerflow_log", level, self.format(record).encode(errors="replace"))


def install(_: bytes) -> bytes:
    sys.dont_write_bytecode = True
    kit.call = lambda function, *args: _host.call(kit.join_frames(function.encode(), *args))
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[Log()])
    logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs each URL, which may hold a user's words.
    _deerflow_sqlite.fit()
    # Most plugins use these, and what is imported here costs none of them memory or time.
    for name in ("base64", "csv", "datetime", "hashlib", "importlib.resources", "sqlite3", "urllib.parse", "uuid"):
        importlib.import_module(name)
    for _round in range(20):  # The interpreter adapts code as it first runs, which every call would otherwise repeat.
        finish(asyncio.sleep(0))
    return b"{}"


def load(data: bytes) -> bytes:
    global installed
    request = kit.decode(data)
    with open(ROOT + "ENTRY.json", "rb") as file:
        entry = kit.decode(file.read())
    asked = entry.get("permissions")
    # A user secret has its placeholder even before it is granted, since a request then says what is missing.
    names = request["secrets"] if asked is None else [*set(request["secrets"]).intersection(asked.get("secrets", ())), *asked.get("user_secrets", ())]
    for name in names:
        os.environ[name] = os.environ[name.upper()] = secret(name)
    sys.path.insert(0, DEPENDENCIES.rstrip("/"))
    sys.path += [posixpath.normpath(ROOT + folder) for folder in entry["path"]]

    config, entry_point = request["install"]["config"], None
    try:
        entry_point = find(entry["module"], entry["attribute"])
        installed = Installed(entry_point, config, finish)
    except Exception as error:  # noqa: BLE001
        given_none = config.keys() <= {"enabled"} and not request["secrets"]
        raise (NeedsSettings if given_none and lacks_setting(error, entry_point is not None) else Worded)(describe(error)) from None
    if request["check"] and (findings := lost_changes(entrances())):
        raise Worded(findings)

    declaration = installed.declaration()
    declaration.update(version=entry["version"], reseeds=True, permissions="granted" if asked is None else asked)
    if "root" in (frontend := declaration["frontend"] or {}):
        root = posixpath.normpath(frontend["root"])
        if not f"{root}/".startswith(ROOT):
            raise Worded(f"BrowserAssets has the root {root}, which is outside the plugin; use Path(__file__).parent")
        frontend["root"] = posixpath.relpath(root, ROOT)
    flush()
    _deerflow_libraries.close_files()
    _deerflow_sqlite.opened.clear()
    gc.collect()
    _deerflow_files.from_start_up += _deerflow_files.listed()
    _deerflow_files.flush_all()
    gc.freeze()
    return kit.encode(declaration)


def entrances() -> list[tuple[Any, dict[str, object]]]:
    """Lists each function at which a call enters the plugin, with those of its first arguments that start-up made."""
    registry = installed.registry
    handlers: list[tuple[Any, dict[str, object]]] = [(handler, {}) for handler in installed.handlers.values()]
    for observer in registry.observers:
        handlers.append((observer.on_task_stop, {"app_store": registry.app_store}))
    return handlers


def find(name: str, attribute: str) -> Any:
    found: Any = importlib.import_module(name)
    if not (file := getattr(found, "__file__", None) or ROOT).startswith(ROOT):
        raise Worded(f"the module {name} has the name of a library, {posixpath.basename(file)}; rename it")
    for part in attribute.split("."):
        if not hasattr(found, part):
            raise Worded(f"{name} has no {attribute}; correct the entry point in pyproject.toml")
        found = getattr(found, part)
    return found


def invoke(data: bytes) -> bytes:
    try:
        result = encode(finish(installed.start(data)))
        _deerflow_files.flush_all()
        return result
    except kit.Refusal as refusal:
        kit.ask("deerflow_refuse", str(refusal).encode(errors="replace"))
        raise
    finally:
        _deerflow_sqlite.close_all()
        flush()


def encode(result: object) -> bytes:
    """The handler has returned, so no traceback has its place."""
    try:
        return kit.encode(result)
    except TypeError as error:
        name = kit.ask("deerflow_handler").decode()
        code = getattr(inspect.unwrap(installed.handlers[name]), "__code__", None)
        place = f"{shown(code.co_filename)}:{code.co_firstlineno}: " if code else ""
        raise Worded(f"{place}TypeError: in the handler's result: {error}") from None


def flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def finish(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Runs a handler to its end. Most never wait, and those take no turn of the event loop."""
    state: Any = loop
    state._thread_id = 1  # The loop then counts as running, which an eager task needs.
    asyncio._set_running_loop(loop)
    try:
        task = asyncio.Task(coroutine, loop=loop, eager_start=True)  # type: ignore[call-arg]
        # A task that the handler started and did not await runs too, for as long as it has work that is ready.
        while not task.done() or state._ready:
            state._run_once()
        if state._scheduled and asyncio.all_tasks(loop):
            logging.getLogger("deerflow").warning("a task was still waiting when its handler returned, and is dropped; await it")
        return task.result()
    finally:
        asyncio._set_running_loop(None)
        state._thread_id = None
