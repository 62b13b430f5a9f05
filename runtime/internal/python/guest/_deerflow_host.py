"""Calls the host's functions, and runs code around the import of a module."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import _host  # type: ignore[import-not-found]

DENIED, TIMED_OUT = 3, 6


class HostError(Exception):
    """A host function's failure, with its status."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


def frames(*parts: bytes) -> bytes:
    return b"".join(len(part).to_bytes(4, "little") + part for part in parts)


def ask(function: str, *args: bytes) -> bytes:
    reply: bytes = _host.call(frames(function.encode(), *args))
    if reply[0]:
        raise HostError(reply[0], reply[1:].decode(errors="replace"))
    return reply[1:]


def end(code: int, output: bytes) -> None:
    """Gives the call its result."""
    ask("end", bytes([code]), output)


Around = Callable[[Any], AbstractContextManager[None]]
_waiting: dict[str, Around] = {}


class _Importer:
    """Stands in for the loader of a module that something waits for, until that module runs."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in _waiting:
            return None
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:
            if spec := finder.find_spec(name, path, target):
                # A script's own module may have a library's name.
                if (spec.origin or "").startswith(("/usr/", "/plugin/site-packages/")):
                    spec.loader = cls(spec.loader)  # type: ignore[assignment]
                return spec
        return None

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        with _waiting[module.__name__](module):
            self.loader.exec_module(module)


sys.meta_path.insert(0, _Importer)


def around_import(name: str, generator: Callable[[Any], Any]) -> None:
    """Runs a generator up to its yield before the module's code, and the rest after it."""
    _waiting[name] = contextmanager(generator)


def after_import(name: str, change: Callable[[Any], None]) -> None:
    """Changes a module when it is imported, or now if it has been."""

    def around(module: ModuleType) -> Any:
        yield
        change(module)

    if name in sys.modules:
        change(sys.modules[name])
    else:
        around_import(name, around)
