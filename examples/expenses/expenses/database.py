"""The user's SQLite database. /data is the caller's own folder, so no table needs an owner column."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from deerflow_pdk import path

# A release only ever adds to this list. The database remembers how many it has had.
MIGRATIONS = [
    """CREATE TABLE expenses (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        day TEXT NOT NULL,
        cents INTEGER NOT NULL,
        category TEXT NOT NULL,
        note TEXT NOT NULL
    )""",
    "CREATE INDEX expenses_by_day ON expenses (day)",
]


@contextmanager
def connect() -> Iterator[sqlite3.Connection]:
    """Commits at the end. deerflow keeps the file's changes only if the whole call then succeeds."""
    with closing(sqlite3.connect(path("/data/expenses.db"))) as db, db:
        db.row_factory = sqlite3.Row
        yield db


def migrate() -> None:
    with connect() as db:
        (done,) = db.execute("PRAGMA user_version").fetchone()
        for number, statement in enumerate(MIGRATIONS[done:], done + 1):
            db.execute(statement)
            db.execute(f"PRAGMA user_version = {number}")
