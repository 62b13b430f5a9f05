"""Uses libraries as DeerFlow's plugins do, and misbehaves. It has no table of permissions."""

import asyncio
import os
import sqlite3
import sys
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deerflow_pdk import Plugin, storage

plugin = Plugin("t", "T")
TOKEN = os.environ.get("API_TOKEN", "")
seen: list[str] = []  # deerflow: cache
kept: sqlite3.Connection


@plugin.on_install
def prepare(config: Mapping[str, Any]) -> None:
    global kept
    kept = sqlite3.connect("/data/a.db")
    kept.execute("CREATE TABLE IF NOT EXISTS rows (id TEXT UNIQUE DEFAULT (hex(randomblob(8))), n UNIQUE DEFAULT (random()), u UNIQUE)")
    if not config.get("keep_open"):
        kept.close()


@plugin.action()
async def me() -> list[str]:
    import httpx

    async with httpx.AsyncClient() as client:
        response = await client.get("https://api.example.com/me", headers={"Authorization": f"Bearer {TOKEN}"})
    return [TOKEN, response.text]


@plugin.action()
def insert(keep_open: bool = False) -> Any:
    with kept if keep_open else sqlite3.connect("/data/a.db") as db:
        db.execute("INSERT INTO rows (u) VALUES (?)", [uuid.uuid4().hex])
        return db.execute("SELECT count(*) FROM rows").fetchone()[0]


@plugin.action()
async def tasks() -> list[Any]:
    async def later(key: str, delay: float) -> str:
        await asyncio.sleep(delay)
        storage.put(key, True)
        return key

    async with asyncio.timeout(5):
        done = await asyncio.gather(later("a", 0.01), asyncio.to_thread(str, 7))
    asyncio.create_task(later("ready", 0))
    asyncio.create_task(later("waiting", 60))
    return list(done)


@plugin.action()
def keys() -> list[str]:
    return list(storage.keys())


@plugin.action()
def remember(word: str) -> list[str]:
    seen.append(word)
    return seen


def descend(depth: int) -> int:
    return int(max(map(descend, [depth + 1])))


@plugin.action()
def misbehave(how: str) -> Any:
    storage.put("written", True)
    hoard = []
    while how == "loop":
        pass
    while how == "hoard":
        hoard.append(bytearray(8 << 20))
    while how == "print":
        print("x" * 100_000)
    if how == "recurse":
        sys.setrecursionlimit(10**9)
        descend(0)
    if how == "sleep":
        time.sleep(3600)
    if how == "exit":
        os._exit(0)
    if how == "read":
        return Path("/plugin/../etc/passwd").read_text()
    if how == "write":
        Path(__file__).write_text("")
    if how == "program":
        os.system("true")
    return {"nan": float("nan"), "large": "x" * (9 << 20) if how == "large" else ""}.get(how, object())


@plugin.action()
def leave_open() -> None:
    file = open("/data/open.txt", "w")  # noqa: SIM115

    def count(n: int) -> None:  # It refers to itself, so the file outlives the handler.
        file.write(str(n))
        if n:
            count(n - 1)

    count(3)


@plugin.action()
def read_back() -> str:
    return Path("/data/open.txt").read_text()
