"""Run these with pytest. They use your own Python, so its debugger works."""

from pathlib import Path

import pytest
from deerflow_pdk.testing import Host
from main import plugin


def test_each_user_has_a_list_of_their_own(tmp_path: Path) -> None:
    host = Host(plugin, tmp_path)
    host.tool("add_item", {"text": " Buy tea "}, user="ann")
    assert host.action("list", user="ann") == {"items": [{"id": 1, "text": "Buy tea", "done": False}]}
    assert host.action("list", user="bob") == {"items": []}


def test_a_full_list_takes_no_more(tmp_path: Path) -> None:
    host = Host(plugin, tmp_path, config={"max_items": 1})
    host.action("add", {"text": "One"})
    with pytest.raises(ValueError, match="full"):
        host.action("add", {"text": "Two"})
