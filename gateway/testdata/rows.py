"""A plugin that keeps rows in SQLite, for the benchmark of /data."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

DATABASE = Path("/data/rows.db")
ROW_BYTES = 1000


def install(_: bytes) -> bytes:
    with closing(sqlite3.connect(DATABASE)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS rows (id INTEGER PRIMARY KEY, text TEXT)")
    handlers = [{"name": name, "export": name} for name in ("fill", "write")]
    return json.dumps({"namespace": "test.rows", "title": "Rows", "enabled": True, "reseeds": True, "backend": handlers}).encode()


def fill(data: bytes) -> bytes:
    """Adds rows, and gives the size of the file."""
    with closing(sqlite3.connect(DATABASE)) as db, db:
        db.executemany("INSERT INTO rows (text) VALUES (?)", [("x" * ROW_BYTES,)] * json.loads(data)["rows"])
    return str(DATABASE.stat().st_size).encode()


def write(data: bytes) -> bytes:
    """Replaces the text of one row, anywhere in the file, and gives the number of rows changed."""
    row = random.randint(1, json.loads(data)["rows"])
    with closing(sqlite3.connect(DATABASE)) as db, db:
        changed = db.execute("UPDATE rows SET text = ? WHERE id = ?", (random.randbytes(ROW_BYTES // 2).hex(), row)).rowcount
    return str(changed).encode()
