"""Facts about the call that is under way."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from . import _host


@dataclass(frozen=True)
class Grants:
    """The permissions that the plugin both asked for and was granted."""

    http: Sequence[str] = ()
    secrets: Sequence[str] = ()
    files: Literal["", "read", "write"] = ""
    shared_storage: bool = False


def grants() -> Grants:
    """Says what this call may use."""
    given = _host.decode(_host.ask("deerflow_grants"))
    return Grants(tuple(given.get("http", ())), tuple(given.get("secrets", ())), given.get("files", ""), given.get("shared_storage", False))


def remaining() -> float:
    """Gives the seconds that are left before the host stops the call."""
    return int(_host.ask("deerflow_remaining_ms")) / 1000


def path(name: str) -> Path:
    """Gives the path of a file under /data, /mnt/user-data or /mnt/skills. A relative name starts at /mnt/user-data.

    Those are the real names in the sandbox. Going through this function lets testing.Host put its own folders there.
    """
    return _host.locate(posixpath.normpath(posixpath.join("/mnt/user-data", name)))
