"""Run these with pytest, after `pip install ../../pdk/python`."""

from pathlib import Path

import pytest
from deerflow_pdk.testing import Host
from expenses import database, plugin

MAY = {"first_day": "2026-05-01", "last_day": "2026-05-31"}


def test_a_later_release_migrates_what_is_stored(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    Host(plugin, tmp_path).tool("add_expense", {"day": "2026-05-02", "amount": 4.2, "category": "Food"})
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, "UPDATE expenses SET category = 'meals' WHERE category = 'food'"])
    assert Host(plugin, tmp_path).tool("report_expenses", MAY)["totals"] == {"meals": 4.2}
