"""Tests what the conformance suite can't reach: the stand-in host, and the schemas that types make."""

import enum
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import deerflow_pdk as pdk
import pytest
from deerflow_pdk.testing import Host


def test_a_handler_that_raises_changes_neither_storage_nor_data(tmp_path: Path) -> None:
    plugin = pdk.Plugin("t", "T")

    @plugin.action()
    def write(text: str) -> Any:
        pdk.storage.put(text, 1)
        pdk.shared_storage.put(text, 1)
        (pdk.path("/data") / text).touch()
        if text == "bad":
            raise ValueError(text)
        return [list(pdk.storage.keys()), list(pdk.shared_storage.keys()), sorted(file.name for file in pdk.path("/data").iterdir())]

    host = Host(plugin, tmp_path)
    host.action("write", {"text": "a"})
    with pytest.raises(ValueError, match="bad"):
        host.action("write", {"text": "bad"})
    assert host.action("write", {"text": "b"}) == [["a", "b"]] * 3
    assert host.action("write", {"text": "c"}, user="other") == [["c"], ["a", "b", "c"], ["c"]]


def test_a_path_in_the_config_is_each_users_own(tmp_path: Path) -> None:
    from clippings import install

    host = Host(install, tmp_path, config={"storage_path": "/data/rows.sqlite"})
    host.action("keep", {"text": "tea"}, user="ann")
    assert [host.action("all", user=user) for user in ("ann", "bob")] == [["tea"], []]


def test_requests_go_to_the_tests_function(tmp_path: Path) -> None:
    plugin = pdk.Plugin("t", "T")

    @plugin.action()
    def ask() -> Any:
        good, slow = pdk.fetch_all([pdk.Request("https://a.test/", headers={"Key": pdk.secret("key")}), pdk.Request("https://slow.test/")])
        return [isinstance(good, pdk.Response) and good.body.decode(), type(slow).__name__]

    def answer(request: pdk.Request) -> pdk.Response:
        if "slow" in request.url:
            raise pdk.TimedOut("timed out")
        return pdk.Response(body=str(request.headers["Key"]).encode())

    assert Host(plugin, tmp_path, http=answer).action("ask") == ["{{secret:key}}", "TimedOut"]


class Size(enum.Enum):
    SMALL = "s"


@dataclass
class Cup:
    size: Size
    notes: dict[str, float] = field(default_factory=dict)


def test_types_make_the_schema_and_the_arguments(tmp_path: Path) -> None:
    plugin, declared = pdk.Plugin("t", "T"), []

    @plugin.tool()
    def order(cups: Annotated[list[Cup], pdk.Bounds(1), "What to pour."], context: pdk.ToolContext) -> Any:
        """Pours."""
        assert cups == [Cup(Size.SMALL, {"sugar": 1.0})]
        return context.thread_id

    plugin(type("Registry", (), {"plugin": staticmethod(declared.append)})(), {})
    cup = {"size": {"type": "string", "enum": ["s"]}, "notes": {"type": "object", "properties": {}, "additionalProperties": {"type": "number"}}}
    assert declared[0].tools[0].input_schema["properties"] == {
        "cups": {
            "type": "array",
            "items": {"type": "object", "properties": cup, "required": ["size"], "additionalProperties": False},
            "minItems": 1,
            "description": "What to pour.",
        }
    }
    assert Host(plugin, tmp_path).tool("order", {"cups": [{"size": "s", "notes": {"sugar": 1}}]}, thread="tea") == "tea"


@pytest.mark.parametrize("hint", [set[str], int | str, Annotated[int, range(3)], Annotated[bool, pdk.Bounds(1)]])
def test_a_rule_that_would_go_unchecked_is_refused(hint: Any) -> None:
    def handler(value: hint) -> None: ...

    with pytest.raises(TypeError, match="value: "):
        pdk.Plugin("t", "T").action()(handler)
