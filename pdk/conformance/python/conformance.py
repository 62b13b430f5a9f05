"""This is the Python guest of the conformance suite. ../go is its twin."""

import errno
import logging
import os
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import background
import deerflow_pdk as pdk
import services
from deerflow_extension_api import ExtensionRegistry
from deerflow_pdk import Bounds, SettingsField
from store import fault, store

plugin = pdk.Plugin(
    "test.conformance",
    "Conformance",
    "Uses all of a PDK.",
    fields=[
        SettingsField("loud", "Loud", "boolean", False),
        SettingsField("size", "Size", "integer", 3, "How many.", minimum=1, maximum=9),
        SettingsField("word", "Word", "string", "茶", max_length=4),
        pdk.UserField("cups", "Cups", "integer", 1, maximum=5),
    ],
    frontend=pdk.BrowserModule("conformance.v1", 'export default {apiVersion: 1, module: "conformance.v1"};', ["size"]),
)
for function in (store, background.jobs, background.url, services.mine, services.refuse, services.model, services.threads):
    plugin.action()(function)
plugin.tool()(services.refuse)
plugin.tool()(services.present)

motto = ""
calls = 0  # deerflow: cache


def install(registry: ExtensionRegistry, config: Mapping[str, Any]) -> None:
    plugin(registry, config)
    background.handlers.add_to(registry)


@plugin.on_install
def configure(config: Mapping[str, Any]) -> None:
    global motto
    motto = config.get("motto", "")
    if motto == "refuse":
        raise ValueError("the motto is refused")


@plugin.action()
def echo(**payload: Any) -> dict[str, Any]:
    return payload


@dataclass
class Cup:
    size: Annotated[int, Bounds(0, 3)]


@plugin.action()
@plugin.tool()
def order(
    name: Annotated[str, Bounds(1, 4), "Who it is for."],
    count: Annotated[int | None, Bounds(1, 9)] = None,
    state: Literal["open", "closed"] = "open",
    tags: Annotated[list[str] | None, Bounds(max=2)] = None,
    cups: list[Cup] | None = None,
) -> str:
    """Checks an order."""
    return name


@plugin.action()
@plugin.tool()
async def about(context: pdk.ActionContext) -> dict[str, Any]:
    """Describes the call."""
    global calls
    calls += 1
    grants = pdk.grants()
    return {
        "principal": context.principal,
        "thread": context.thread_id if isinstance(context, pdk.ToolContext) else "",
        "motto": motto,
        "calls": calls,
        "settings": [context.settings[key] for key in ("loud", "size", "word")],
        "grants": [" ".join(grants.http), " ".join(grants.secrets), grants.files, grants.shared_storage],
        "minutes_left": int(pdk.remaining() / 60),
    }


@plugin.action()
def system(sleep_ms: int) -> dict[str, bool]:
    began = time.monotonic()
    time.sleep(sleep_ms / 1000)
    logging.getLogger(__name__).warning("slept %d ms", sleep_ms)
    drawn = secrets.token_hex()
    repeated = pdk.storage.get(drawn, False)
    pdk.storage.put(drawn, True)
    return {"clock": time.gmtime().tm_year > 2020 and time.monotonic() - began >= sleep_ms / 1000, "repeated": repeated}


@plugin.tool(group="letters", schema={"type": "object", "properties": {"times": {"type": "integer", "multipleOf": 2}}})
def repeat(times: int) -> str:
    """Repeats a letter."""
    return "x" * times


@dataclass
class Wanted:
    url: str
    post: str = ""
    token: bool = False
    account: bool = False
    no_redirect: bool = False

    def request(self) -> pdk.Request:
        headers = {"Accept": ["a", "b"]} | ({"Authorization": ["Bearer " + pdk.secret("token")]} if self.token else {})
        if self.account:
            headers["Authorization"] = ["Bearer " + os.environ["ACCOUNT"]]
        return pdk.Request(self.url, "POST" if self.post else "GET", headers, self.post.encode(), 20, not self.no_redirect)


@plugin.action()
def fetch(requests: list[Wanted]) -> list[dict[str, Any]]:
    return [
        fault(r) if isinstance(r, pdk.HostError) else {"status": r.status, "url": r.url, "tag": r.header("x-tag"), "body": r.body.decode()}
        for r in pdk.fetch_all([wanted.request() for wanted in requests])
    ]


@plugin.tool()
def file(do: str, path: str, text: str = "") -> Any:
    """Works on a file."""
    try:
        return work(do, path, text)
    except OSError as error:
        return {"error": {errno.ENOENT: "not found", errno.EPERM: "denied", errno.EROFS: "read-only"}[error.errno or 0]}


def work(do: str, name: str, text: str) -> Any:
    path = pdk.path(name)
    match do:
        case "write" | "append":
            with path.open(do[0]) as opened:
                opened.write(text)
        case "mkdir":
            path.mkdir(parents=True, exist_ok=True)
        case "rename":
            path.rename(pdk.path(text))
        case "remove":
            (path.rmdir if path.is_dir() else path.unlink)()
        case "size":
            return path.stat().st_size
        case "crowd":  # It makes more names than one read of a folder gives.
            for i in range(200):
                (path / (text + chr(ord("一") + i))).write_text("")
            return len(list(path.iterdir()))
        case "list":
            return sorted(entry.name for entry in path.iterdir())
        case _:
            return path.read_text()
    return None
