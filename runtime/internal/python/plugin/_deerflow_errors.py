"""Words a plugin's failure by the author's own files and lines."""

import errno
import linecache
import os
import traceback

ROOT = "/plugin/"
DEPENDENCIES = ROOT + "site-packages/"
MOST_FRAMES = 8


class Worded(Exception):
    """Its text is the whole message."""


class NeedsSettings(Worded, ValueError):
    """As a ValueError, it reaches the host with a code of its own."""


def raised_in(error: BaseException) -> str:
    return ["", *(frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__))][-1]


def lacks_secret(error: BaseException) -> bool:
    return isinstance(error, KeyError) and raised_in(error).endswith(("<frozen os>", "/os.py"))


def lacks_setting(error: BaseException, in_install: bool) -> bool:
    """Reports whether an error is one by which a plugin refuses to start with no settings."""
    return lacks_secret(error) or in_install and isinstance(error, (ValueError, KeyError, RuntimeError)) and is_authors(raised_in(error))


def is_authors(file: object) -> bool:
    return isinstance(file, str) and file.startswith(ROOT) and not file.startswith(DEPENDENCIES)


def shown(file: str) -> str:
    """Gives a file's path in the author's folder."""
    return file.removeprefix(ROOT)


def describe(error: BaseException) -> str:
    """Gives the innermost of the author's lines and the error, then the calls that led there, then any cause."""
    if isinstance(error, Worded):
        return str(error)
    frames = [(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [frame for frame in reversed(frames) if is_authors(frame[0])]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename and error.filename.startswith(ROOT):
        own, text = [(error.filename, error.lineno or 1, ""), *own], error.msg
    lines = [(f"{type(error).__name__}: {text}" if text else type(error).__name__)[:1000]]
    if own:
        file, line, _ = own[0]
        lines = [f"{shown(file)}:{line}: {lines[0]}", "    " + linecache.getline(file, line).strip()[:120]]
    lines += [f"\tfrom {name} at {shown(file)}:{line}" for file, line, name in own[1:MOST_FRAMES]]
    cause = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
    if cause is not None:
        cause.__cause__ = None  # One cause is enough, and a chain may be a ring.
        lines.append("caused by " + describe(cause))
    elif advice := advise(error):
        lines.append(advice)
    return "\n".join(lines)


def advise(error: BaseException) -> str:
    if isinstance(error, ImportError):
        package = (error.name or "").partition(".")[0]
        if package in ("deerflow_extension_api", "deerflow"):
            return (
                "Of DeerFlow's Python, deerflow has only the names for a full-stack plugin, agent runs, the model invoker and task lifecycle. "
                "In place of routes, use a BackendAction or a webhook; of middleware, hooks; and of background work, jobs. deerflow_pdk has the last three."
            )
        if isinstance(error, ModuleNotFoundError):
            return f"If {package} is a library, list it under [project] dependencies in pyproject.toml. If it is yours, put it in the entry point's package."
    if isinstance(error, AttributeError) and type(error.obj).__name__ == "ExtensionRuntimeDeps":
        return "A service gets only app_store and model_invoker. In a handler, deerflow_pdk.threads reads the caller's conversations, and storage keeps data."
    if lacks_secret(error):
        name = str(error.args[0]).lower()
        return f"os.environ has only the secrets that are granted, as by grant: {{secrets: {{{name}: {{value: ${name.upper()}, hosts: [HOST]}}}}}}, and the user_secrets that are asked for"
    if isinstance(error, OSError) and error.errno in (errno.EROFS, errno.ENOENT) and isinstance(error.filename, (str, os.PathLike)):
        path = os.path.abspath(error.filename) + "/"
        if path.startswith(ROOT) and error.errno == errno.ENOENT:
            return "The bundle has the entry point's package, without its hidden files. Put the file there."
        if not path.startswith(("/data/", "/mnt/")):
            return "The server's own files can't be reached. Keep data under /data, which is each user's own folder."
    if type(error).__module__ == "sqlite3" and "unable to open" in str(error):
        return "Keep the database under /data, which is each user's own folder."
    return ""
