"""The plugin behind the shell's python3: one call is one command, with the shell's streams."""

import builtins
import io
import json
import os
import sys
from typing import Any, NoReturn

import _deerflow_command as command
import _deerflow_host as host
import _deerflow_http
import _deerflow_integers
import _deerflow_zone

# What scripts often import is in every snapshot.
STANDARD = (
    "argparse ast asyncio base64 calendar collections concurrent.futures.thread copy csv dataclasses datetime decimal encodings.gbk "
    "encodings.idna encodings.utf_8_sig fractions glob gzip hashlib heapq html.parser itertools json linecache logging math pathlib pickle pkgutil pprint "
    "random re runpy shutil sqlite3 statistics string subprocess tempfile textwrap traceback typing unicodedata urllib.request uuid warnings "
    "xml.etree.ElementTree zipfile zoneinfo _strptime"
)
# These are in the second one, which a script gets if it imports any of command.LIBRARIES.
LIBRARIES = (
    "numpy numpy.random pandas pandas.io.formats.excel pandas.io.formats.csvs pandas.io.formats.string pandas.plotting._matplotlib "
    "matplotlib.pyplot matplotlib.backends.backend_agg PIL.Image PIL.ImageDraw PIL.ImageFont openpyxl xlsxwriter docx pptx pptx.chart.data "
    "reportlab.pdfgen.canvas reportlab.platypus reportlab.pdfbase.ttfonts pypdf bs4 lxml.html requests httpx"
)

has_libraries = False
real_exit = os._exit


def install(data: bytes) -> bytes:
    global has_libraries
    config = json.loads(data)["config"]
    has_libraries = config["libraries"]
    _deerflow_integers.fit()
    for name in (STANDARD + " " + LIBRARIES * has_libraries).split():
        __import__(name)
    host.after_import("traceback", fit_traceback)
    rehearse()
    vars(os)["_exit"] = exit_now
    sys.executable = "/usr/bin/python3"
    vars(builtins).update(exit=sys.exit, quit=sys.exit)
    # Lines keep their order among errors, and none is lost if the command is stopped.
    for fd, name, errors in (0, "stdin", "surrogateescape"), (1, "stdout", "surrogateescape"), (2, "stderr", "backslashreplace"):
        stream = getattr(sys, name)
        stream.reconfigure(encoding="utf-8", errors=errors, line_buffering=fd > 0, write_through=False)
    tool = {"name": "run", "export": "run", "description": "Runs Python for the shell.", "input_schema": {"type": "object"}}
    permissions = {"files": "write", "http": ["*"] if config["network"] else [], "secrets": config["secrets"] or []}
    return json.dumps(
        {"namespace": config["namespace"], "title": "Python", "enabled": True, "reseeds": True, "tools": [tool], "permissions": permissions}
    ).encode()


def fit_traceback(traceback: Any) -> None:
    """Replaces Python's advice on a missing module, which is to look for a virtual environment."""

    def init(self: Any, *args: Any, **options: Any) -> None:
        original(self, *args, **options)
        text, advised, _ = self._str.partition(". Site initialization is disabled")
        if advised:
            self._str = text + ". Nothing can be installed in this sandbox; `pip list` shows what it has"

    original = traceback.TracebackException.__init__
    traceback.TracebackException.__init__ = init


def rehearse() -> None:
    """Does the work that modules leave for their first use, so that no command repeats it."""
    command.parse(["-u", "-c", ""])
    try:
        json.loads("")
    except ValueError:
        sys.modules["traceback"].format_exc()
    if not has_libraries:
        return
    pandas, pyplot = sys.modules["pandas"], sys.modules["matplotlib.pyplot"]
    table = pandas.read_csv(io.StringIO("name,count\na,1\nb,2"))
    str(table.describe())
    table.groupby("name")["count"].sum().plot.bar(title="title")
    pyplot.savefig(io.BytesIO())
    pyplot.close("all")


def run(data: bytes) -> bytes:
    """Gives the command's status, or null if it should be run again on the snapshot with the libraries."""
    vars(_deerflow_http).update(json.loads(data))
    folder, count, *texts = os.fsdecode(command.ask_shell(b"b")).split("\0")[:-1]
    arguments, environment = texts[: int(count)], texts[int(count) :]
    os.environ.update(pair.split("=", 1) for pair in environment)  # type: ignore[misc]
    try:
        os.chdir(folder)
    except OSError as error:
        print(f"{arguments[0]}: can't enter {folder}: {error.strerror}", file=sys.stderr)
        return b"1"
    _deerflow_zone.fit(os.environ.get("TZ", ""))
    return json.dumps(command.main(arguments, has_libraries)).encode()


def exit_now(status: int) -> NoReturn:
    host.end(0, str(status & 0xFF).encode())
    real_exit(0)
