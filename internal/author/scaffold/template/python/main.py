"""This plugin keeps a to-do list for each user. Its page (ui/) calls the actions, and the model calls the tools."""

from pathlib import Path
from typing import Annotated, TypedDict

from deerflow_pdk import (
    ActionContext,
    Bounds,
    BrowserAssets,
    Plugin,
    SettingsField,
    storage,
)

plugin = Plugin(
    "my-plugin",  # Stored data belongs to this name, so settle it before you ship.
    "My plugin",
    "A to-do list that you share with the agent.",
    fields=[SettingsField("max_items", "Maximum items", "integer", 50, minimum=1, maximum=50)],
    frontend=BrowserAssets("my-plugin.v1", Path(__file__).parent, public_fields=["max_items"]),
)


class Item(TypedDict):
    id: int
    text: str
    done: bool


class Todo(TypedDict):
    items: list[Item]


@plugin.action("list")
@plugin.tool()
def list_items() -> Todo:
    """Returns the user's to-do list. Changes nothing."""
    return {"items": storage.get("items", [])}  # The host gives each user a storage of their own.


# The annotations make the tool's schema, and input is held to them before add runs.
@plugin.action()
@plugin.tool("add_item")
def add(text: Annotated[str, Bounds(1, 200), "What is to be done."], context: ActionContext) -> Todo:
    """Adds an item to the user's to-do list, and returns the list."""
    items = list_items()["items"]
    if not text.strip():
        raise ValueError("the item is blank")
    if len(items) >= int(context.settings["max_items"]):
        raise ValueError("the list is full")
    # A call's writes are kept together, and only if it succeeds.
    last_id = storage.get("last_id", 0) + 1
    storage.put("last_id", last_id)
    return save([*items, {"id": last_id, "text": text.strip(), "done": False}])


@plugin.action()
def mark(id: int, done: bool) -> Todo:
    items = list_items()["items"]
    for item in items:
        if item["id"] == id:
            item["done"] = done
            return save(items)
    raise ValueError(f"there is no item {id}")


@plugin.action()
def remove(id: int) -> Todo:
    return save([item for item in list_items()["items"] if item["id"] != id])


def save(items: list[Item]) -> Todo:
    storage.put("items", items)
    return {"items": items}
