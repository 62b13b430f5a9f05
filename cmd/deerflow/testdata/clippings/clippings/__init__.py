"""Is written for DeerFlow, as its bookmarks example is. It forgets to check whose a row is."""

import asyncio
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from deerflow_extension_api import ExtensionRegistry, extension
from deerflow_extension_api.plugins import (
    ActionContext,
    BackendAction,
    BrowserAssets,
    PluginContribution,
)


class Shelf:
    def __init__(self, file: Path) -> None:
        self.file = file
        file.parent.mkdir(parents=True, exist_ok=True)
        self.run("CREATE TABLE IF NOT EXISTS clippings (owner TEXT, text TEXT)")

    def run(self, statement: str, *values: str) -> list[Any]:
        with closing(sqlite3.connect(self.file, timeout=10)) as db, db:
            return db.execute(statement, values).fetchall()

    async def keep(self, payload: Mapping[str, Any], context: ActionContext) -> None:
        await asyncio.to_thread(self.run, "INSERT INTO clippings VALUES (?, ?)", context.principal.user_id, payload["text"])
        if payload["text"] == "refused":
            raise ValueError("it is refused, after SQLite has committed it")

    async def everything(self, payload: Mapping[str, Any], context: ActionContext) -> list[str]:
        return [text for (text,) in await asyncio.to_thread(self.run, "SELECT text FROM clippings")]


@extension(api="0.2.3", name="clippings")
def install(registry: ExtensionRegistry, config: Mapping[str, Any]) -> None:
    if "storage_path" not in config:
        raise ValueError("set storage_path")
    shelf = Shelf(Path(config["storage_path"]))
    registry.plugin(
        PluginContribution(
            namespace="acme.clippings",
            title="Clippings",
            enabled=config.get("enabled") is True,
            frontend=BrowserAssets("clippings.v1", Path(__file__).parent),
            backend=(BackendAction("keep", shelf.keep), BackendAction("all", shelf.everything)),
        )
    )
