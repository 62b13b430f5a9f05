"""Run these with pytest, after `pip install ../../pdk/python`."""

from pathlib import Path

from deerflow_pdk.testing import Host
from scheduled_prompts import plugin


def test_a_task_keeps_its_latest_runs(tmp_path: Path) -> None:
    host = Host(plugin, tmp_path)
    host.tool("create_task", {"title": "News", "prompt": "Sum up the news.", "cron": "0 9 * * *", "zone": "UTC"})
    for _ in range(7):
        host.run_job("1")
    host.runs()[-1].status = "success"
    assert {run.prompt for run in host.runs()} == {"Sum up the news."}
    assert [run["status"] for run in host.tool("get_task", {"id": "1"})["runs"]] == ["success"] + ["pending"] * 4
