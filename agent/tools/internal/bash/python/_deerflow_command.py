"""Does what CPython's own main does with a command line, in an interpreter that has already started."""

import _io
import atexit
import builtins
import gc
import getopt
import importlib.machinery
import linecache
import os
import re
import runpy
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

import _deerflow_host as host

USAGE = "usage: python3 [-u] [-O] [-W warning] [-c command | -m module | file | -] [argument ...]"

# A script that imports one of these starts sooner from the snapshot with the libraries.
LIBRARIES = {
    "numpy", "pandas", "matplotlib", "mpl_toolkits", "pylab", "seaborn", "scipy", "sklearn", "statsmodels", "PIL",
    "openpyxl", "xlsxwriter", "docx", "pptx", "reportlab", "pypdf", "bs4", "requests", "urllib3", "httpx",
}  # fmt: skip
# This finds more than imports, which costs only time.
IMPORT = re.compile(rb"(?:from|import)[ \t]+([\w., \t]+)")
MOST_NAMES = 200


class NeedsLibraries(Exception):
    """Comes before any of the script has run."""


def ask_shell(kind: bytes, data: bytes = b"") -> bytes:
    """Makes a request that Go's package relay describes."""
    return host.ask("deerflow_relay", kind + bytes(9) + data)[1:]


def main(arguments: list[str], has_libraries: bool) -> int | None:
    known = set(sys.modules)
    sys.modules["__main__"] = ModuleType("__main__")
    vars(sys.modules["__main__"]).update(__builtins__=builtins)
    vars(sys).update(orig_argv=arguments)
    if arguments[0].startswith("pip"):
        arguments = ["python3", "-m", "pip", *arguments[1:]]
    try:
        status = status_of(lambda: start(arguments[1:], has_libraries))
    except NeedsLibraries:
        return None
    finish(known)
    return status


def start(arguments: list[str], has_libraries: bool) -> None:
    options, mode, target, arguments = parse(arguments)
    if options.keys() & {"-V", "--version"}:
        return print("Python", sys.version.split()[0])
    if options.keys() & {"-h", "--help"}:
        return print(USAGE)
    if mode == "-m" and target == "pip":
        sys.exit(__import__("_deerflow_pip").main(arguments))

    scope, isolated = vars(sys.modules["__main__"]), "-I" in options
    source, name, folder = b"", "<string>", ""
    sys.argv = [mode or target, *arguments]
    if mode == "-c":
        source = os.fsencode(target)
    elif mode == "-m":
        source, folder = b"import " + os.fsencode(target), os.getcwd()
    elif target in ("", "-"):
        source, name = sys.stdin.buffer.read(), "<stdin>"
    elif os.path.isdir(target) or target.endswith((".zip", ".pyz")):
        mode, source, folder = "folder", b"import __main__", os.path.abspath(target)
    else:
        name = os.path.abspath(target)
        source, folder = read_script(name), os.path.dirname(name)

    folders = [] if isolated or "-P" in options else [folder]
    if not isolated and "-E" not in options:
        folders += [os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(":") if entry]
        options["-W"] = [entry for entry in os.environ.get("PYTHONWARNINGS", "").split(",") if entry] + options.get("-W", [])
    # What was read from a device can't be read again, though the shell can take back standard input.
    if survey(source, folders) and not has_libraries and not name.startswith("/dev/"):
        if name == "<stdin>":
            ask_shell(b"u", source)
        raise NeedsLibraries
    sys.path[:0] = folders
    vars(warnings)["_processoptions"](options.get("-W", []))
    if "-u" in options or os.environ.get("PYTHONUNBUFFERED"):
        for stream in sys.stdout, sys.stderr:
            stream.reconfigure(write_through=True)  # type: ignore[union-attr]

    if mode in ("-m", "folder"):
        return vars(runpy)["_run_module_as_main"](target if mode == "-m" else "__main__", mode == "-m")  # type: ignore[no-any-return]
    if mode != "-c":
        scope.update(__file__=name, __loader__=importlib.machinery.SourceFileLoader("__main__", name))
    if name.startswith(("<", "/dev/")):
        linecache.cache[name] = (len(source), None, source.decode(errors="replace").splitlines(keepends=True), name)
    text = target if mode == "-c" else source
    exec(compile(text, name, "exec", dont_inherit=True, optimize=len(options.get("-O", []))), scope)  # noqa: S102


def parse(arguments: list[str]) -> tuple[dict[str, list[str]], str, str, list[str]]:
    """Gives the options, then "-c", "-m" or "", then the command, module or file, then the script's own arguments."""
    options: dict[str, list[str]] = {}
    while arguments and arguments[0].startswith("-") and arguments[0] != "-":
        if arguments[0] == "--":
            arguments = arguments[1:]
            break
        # All that follows the value of -c or -m is the script's, so options are taken one argument at a time.
        taken = 2 if re.fullmatch(r"-[^-cmWX]*[cmWX]", arguments[0]) else 1
        try:
            found, _ = getopt.getopt(arguments[:taken], "bBEhIOPqsSuVc:m:W:X:", ["help", "version"])
        except getopt.GetoptError as error:
            print(f"python3: {error.msg.replace('not recognized', 'is not supported in this sandbox')}\n{USAGE}", file=sys.stderr)
            sys.exit(2)
        arguments = arguments[taken:]
        for option, value in found:
            if option in ("-c", "-m"):
                return options, option, value, arguments
            options.setdefault(option, []).append(value)
    return options, "", "".join(arguments[:1]), arguments[1:]


def read_script(name: str) -> bytes:
    try:
        with open(name, "rb") as file:
            return file.read()
    except OSError as error:
        print(f"python3: can't open file {name!r}: {error.strerror}", file=sys.stderr)
        sys.exit(2)


def survey(source: bytes, folders: list[str]) -> bool:
    """Says whether a script, or a module of the user's that it imports, imports one of LIBRARIES.

    It also forgets any module of the snapshot's that one of the user's would have hidden.
    """
    sources, seen, found = [source], set[str](), False
    while sources:
        for name in b" ".join(IMPORT.findall(sources.pop())).decode().replace(",", " ").split():
            name = name.strip(".")
            top = name.partition(".")[0]
            found = found or top in LIBRARIES
            if not name or name in seen or len(seen) == MOST_NAMES:
                continue
            seen.add(name)
            stems = [os.path.join(folder, *name.split(".")) for folder in folders]
            for path in filter(os.path.isfile, [stem + ending for stem in stems for ending in (".py", "/__init__.py")]):
                forget(top)
                with suppress(OSError), open(path, "rb") as file:
                    sources.append(file.read())
    return found


def forget(package: str) -> None:
    if getattr(getattr(sys.modules.get(package), "__spec__", None), "has_location", False):
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            del sys.modules[name]


def status_of(action: Callable[[], None]) -> int:
    try:
        action()
    except NeedsLibraries:
        raise
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return (stop.code or 0) & 0xFF
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:  # noqa: BLE001
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals is globals():
            trace = trace.tb_next
        try:
            sys.excepthook(type(error), error.with_traceback(trace), trace)
        finally:
            if isinstance(error, MemoryError):
                host.ask("out_of_memory")
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def finish(known: set[str]) -> None:
    """Ends as the interpreter would: a file that the script left open is written out and closed."""
    atexit._run_exitfuncs()
    # The collector may close a file before the buffer above it, so all are flushed first.
    flush_files()
    del sys.modules["__main__"]
    for name in sys.modules.keys() - known:
        if str(getattr(sys.modules[name], "__dict__", {}).get("__file__")).startswith(("/mnt/", "/tmp/")):
            del sys.modules[name]
    gc.collect()
    flush_files()


def flush_files() -> None:
    """Looks only at what the script has made, since the collector does not list the snapshot's objects."""
    files: list[Any] = [*filter(type.__instancecheck__.__get__(_io._IOBase), gc.get_objects()), sys.__stdout__, sys.__stderr__]
    for file in files:
        with suppress(Exception):
            file.flush()
