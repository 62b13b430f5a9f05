"""Fits sqlite3 to calls that each start from one snapshot."""

import os
from typing import Any

from _deerflow_host import after_import

opened: list[Any] = []


def fit() -> None:
    after_import("sqlite3", fit_module)


def fit_module(sqlite3: Any) -> None:
    def connect(*args: Any, **options: Any) -> Any:
        db = original(*args, **options)
        # SQLite seeds its generator once, so every call would get the numbers that follow those of start-up.
        db.create_function("random", 0, lambda: int.from_bytes(os.urandom(8), signed=True))
        db.create_function("randomblob", 1, lambda size: os.urandom(max(1, int(size or 0))))
        opened.append(db)
        return db

    original = sqlite3.connect
    sqlite3.connect = sqlite3.dbapi2.connect = connect


def close_all() -> None:
    """Closes what `with connect(…)` leaves open. An open file would cost the call its instance."""
    while opened:
        opened.pop().close()
