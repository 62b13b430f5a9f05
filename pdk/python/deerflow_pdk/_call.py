"""Facts about the call that is under way."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from . import _host


@dataclass(frozen=True)
class Grants:
    """The permissions that the plugin both asked for and was granted."""

    http: Sequence[str] = ()
    secrets: Sequence[str] = ()
    files: Literal["", "read", "write"] = ""
    shared_storage: bool = False
    user_secrets: Sequence[str] = ()
    hooks: Sequence[str] = ()
    jobs: bool = False
    webhooks: bool = False
    model: bool = False
    threads: Literal["", "read", "run"] = ""


def grants() -> Grants:
    """Says what this call may use."""
    given = _host.decode(_host.ask("deerflow_grants"))
    known: dict[str, Any] = {key: given[key] for key in given.keys() & vars(Grants()).keys()}
    for key in ("http", "secrets", "user_secrets", "hooks"):
        known[key] = tuple(known.get(key, ()))
    return Grants(**known)


def user_secrets() -> dict[str, bool]:
    """Says whether the caller has given each of the granted user secrets."""
    return dict(_host.decode(_host.ask("deerflow_user_secrets")))


def remaining() -> float:
    """Gives the seconds that are left before the host stops the call."""
    return int(_host.ask("deerflow_remaining_ms")) / 1000


def path(name: str) -> Path:
    """Gives the path of a file under /data, /mnt/user-data or /mnt/skills. A relative name starts at /mnt/user-data.

    Those are the real names in the sandbox. Going through this function lets testing.Host put its own folders there.
    """
    return _host.locate(posixpath.normpath(posixpath.join("/mnt/user-data", name)))


def present(name: str | os.PathLike[str]) -> None:
    """Shows the user a file of /mnt/user-data/outputs, if the tool then succeeds. It needs the permission files = "write"."""
    _host.ask("deerflow_present", posixpath.join("/mnt/user-data", name).encode())
