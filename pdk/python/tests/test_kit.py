"""Tests what the conformance suite can't reach: the stand-in host, and the schemas that types make."""

import enum
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import deerflow_pdk as pdk
import pytest
from deerflow_extension_api import ModelInvocationRequest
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


def test_jobs_webhooks_and_the_model_under_the_stand_in(tmp_path: Path) -> None:
    plugin = pdk.Plugin("t", "T", fields=[pdk.UserField("tone", "Tone", "string", "plain")])

    @plugin.job()
    def name_cup(text: str, context: pdk.JobContext) -> Any:
        return [context.key, pdk.ask_model(text, system=str(context.settings["tone"]), schema=Cup).json == Cup(Size.SMALL)]

    @plugin.webhook()
    def order(request: pdk.WebhookRequest) -> None:
        pdk.jobs.schedule(name_cup, request.json(), key=request.header("X-Key"))
        if not pdk.user_secrets().get("token"):
            raise pdk.Refusal("connect first")

    def model(request: ModelInvocationRequest) -> dict[str, str]:
        assert [message.content for message in request.messages] == ["warm", "tea"]
        return {"size": "s"}

    host = Host(plugin, tmp_path, model=model)
    with pytest.raises(pdk.Refusal, match="connect first"):
        host.webhook("order", b'{"text": "tea"}')
    assert host.jobs() == []
    host.fill_card(settings={"tone": "warm"}, secrets=["token"])
    host.webhook("order", b'{"text": "tea"}', headers={"x-key": "one"})
    assert host.jobs(user="other") == []
    assert host.run_job("one") == ["one", True]
    assert host.jobs() == []


def test_hooks_present_and_migrate_under_the_stand_in(tmp_path: Path) -> None:
    plugin = pdk.Plugin("t", "T")

    @plugin.hook("before_model")
    def shout(messages: list[pdk.Message]) -> Any:
        return {"context": messages[-1].content.upper()}

    @plugin.migrate(data_version=3)
    def upgrade(from_version: int) -> None:
        pdk.storage.put("was", from_version)

    @plugin.tool()
    def report() -> None:
        """Reports."""
        pdk.path("outputs/was.txt").write_text(str(pdk.storage.get("was")))
        pdk.present("outputs/was.txt")

    host = Host(plugin, tmp_path)
    assert host.hook("shout", {"messages": [pdk.Message("human", "tea")]}) == {"context": "TEA"}
    host.migrate(2)
    host.tool("report")
    assert [file.read_text() for file in host.presented] == ["2"]


def test_only_the_kits_own_words_about_input_are_public(tmp_path: Path) -> None:
    plugin = pdk.Plugin("t", "T")

    @dataclass
    class Pot:
        litres: int

        def __post_init__(self) -> None:
            raise ValueError("a private detail")

    @plugin.action()
    def fill(pot: Pot) -> None: ...

    with pytest.raises(pdk.Refusal, match="pot: litres: must be an integer"):
        Host(plugin, tmp_path).action("fill", {"pot": {"litres": "2"}})
    with pytest.raises(ValueError, match="private") as raised:
        Host(plugin, tmp_path).action("fill", {"pot": {"litres": 2}})
    assert not isinstance(raised.value, pdk.Refusal)
