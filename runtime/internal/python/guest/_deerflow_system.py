"""Fits the standard library to a system with one thread, no processes, no sockets and no modes."""

import errno
import os
import re
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn

from _deerflow_host import after_import

NO_PROCESSES = "Python can't start programs in this sandbox; use a library, or run the program from bash and pass data by a pipe or a file"
NO_THREADS = "this sandbox has no threads; call the function directly, or use asyncio or ThreadPoolExecutor, which runs its jobs in turn"
NO_WORKERS = "this sandbox has one process and one core; use a plain loop or map"
NO_SOCKETS = "this sandbox has no sockets, so it can't serve or connect; for HTTP, where that is granted, use requests, httpx or urllib"

# The C library gives no text at all for a format with a directive that it does not know.
DIRECTIVE = re.compile(r"%([-_0^#]?)([EO]?.?)", re.DOTALL)
UNUSUAL = re.compile(r"%(?![-_0]?[aAbBcCdDeFgGhHIjmMnprRsStTuUVwWxXyYzZ])")

_began = time.monotonic_ns()
_strftime = time.strftime


def refuse(text: str) -> Callable[..., NoReturn]:
    """Gives a function that raises OSError, which libraries expect of a program or a socket that is not there."""

    def refused(*args: object, **options: object) -> NoReturn:
        raise OSError(errno.ENOTSUP, text)

    return refused


def no_thread(*args: object, **options: object) -> NoReturn:
    raise RuntimeError(NO_THREADS)


def fit() -> None:
    vars(os).update(system=refuse(NO_PROCESSES), chmod=chmod, cpu_count=lambda: 1, process_cpu_count=lambda: 1)
    vars(time).update(process_time=process_time, process_time_ns=process_time_ns, thread_time=process_time, thread_time_ns=process_time_ns)
    vars(time).update(strftime=strftime)
    after_import("subprocess", lambda module: setattr(module.Popen, "__init__", refuse(NO_PROCESSES)))
    after_import("_thread", lambda module: vars(module).update(start_new_thread=no_thread, start_joinable_thread=no_thread))
    after_import("threading", fit_threading)
    after_import("concurrent.futures.thread", fit_thread_pool)
    after_import("concurrent.futures", fit_futures)
    after_import("multiprocessing", fit_multiprocessing)
    after_import("socket", fit_socket)
    after_import("asyncio", fit_asyncio)


def renew() -> None:
    """Replaces what the snapshot would otherwise repeat in every call."""
    global _began
    _began = time.monotonic_ns()
    modules = sys.modules
    for name in ("random", "numpy.random"):
        if name in modules:
            modules[name].seed()
    if "tempfile" in modules:
        vars(modules["tempfile"]).update(_name_sequence=None, tempdir=None)
    if "logging" in modules:
        vars(modules["logging"]).update(_startTime=time.time_ns())


def process_time_ns() -> int:
    return time.monotonic_ns() - _began


def process_time() -> float:
    return process_time_ns() / 1e9


def strftime(form: str, fields: Any = None, /) -> str:
    """Adds the directives and flags of Linux's usual C library, and like it leaves an unknown one as it is."""
    fields = time.localtime() if fields is None else fields

    def expand(match: re.Match[str]) -> str:
        flag, letter = match.groups()
        padding = flag.strip("^#")
        if letter in ("k", "l"):
            return _strftime(f"%{padding or '_'}{'H' if letter == 'k' else 'I'}", fields)
        if letter == "P":
            return _strftime("%p", fields).lower()
        text = _strftime(f"%{padding}{letter}", fields) if letter and letter.isascii() else ""
        if flag == "#" and letter in ("p", "Z"):
            return text.lower()
        return (text.upper() if flag in ("^", "#") else text) or ("" if letter in ("z", "Z") else match[0])

    return DIRECTIVE.sub(expand, form) if UNUSUAL.search(form) else _strftime(form, fields)


def chmod(path: Any, mode: int, **options: Any) -> None:
    """Only finds the file, so that shutil.copy and the like work."""
    os.stat(path, **options)


def fit_threading(module: Any) -> None:
    def wait(self: object, timeout: float | None = None) -> bool:
        if timeout is None:
            raise RuntimeError("this would wait for ever, since " + NO_THREADS)
        time.sleep(max(timeout, 0))
        return False

    module.Thread.start, module.Condition.wait = no_thread, wait


def fit_thread_pool(module: Any) -> None:
    def submit(self: Any, function: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        if self._shutdown:
            raise RuntimeError("cannot schedule new futures after shutdown")
        if initializer := vars(self).pop("_start_worker", None):
            initializer()
        future = module._base.Future()
        future.set_running_or_notify_cancel()
        try:
            future.set_result(function(*args, **options))
        except BaseException as error:  # noqa: BLE001
            future.set_exception(error)
        return future

    def init(self: Any, max_workers: int | None = None, thread_name_prefix: str = "", initializer: Any = None, initargs: Any = ()) -> None:
        original(self, max_workers, thread_name_prefix, initializer, initargs)
        self._start_worker = initializer and (lambda: initializer(*initargs))

    original = module.ThreadPoolExecutor.__init__
    module.ThreadPoolExecutor.__init__, module.ThreadPoolExecutor.submit = init, submit


def fit_futures(module: Any) -> None:
    module.ProcessPoolExecutor = type("ProcessPoolExecutor", (module.Executor,), {"__init__": refuse(NO_WORKERS)})


def fit_multiprocessing(module: Any) -> None:
    module.process.BaseProcess.start = refuse(NO_WORKERS)
    for name in ("Pool", "Manager", "Queue", "Pipe"):
        setattr(module.context.BaseContext, name, refuse(NO_WORKERS))
        setattr(module, name, refuse(NO_WORKERS))


def fit_socket(module: Any) -> None:
    module.socket.__init__ = refuse(NO_SOCKETS)
    for name in ("create_connection", "create_server", "getaddrinfo", "gethostbyname", "socketpair"):
        setattr(module, name, refuse(NO_SOCKETS))
    module.gethostname = lambda: "sandbox"


class Sleeper:
    """Is an event loop's selector. Only a timer can wake a loop here."""

    def select(self, timeout: float | None) -> list[Any]:
        if timeout is None:
            raise RuntimeError("every task is waiting, and no timer is set that could wake one")
        if timeout > 0:
            time.sleep(timeout)
        return []


def fit_asyncio(asyncio: Any) -> None:
    class EventLoop(asyncio.BaseEventLoop):  # type: ignore[misc]
        _selector = Sleeper()
        subprocess_exec = subprocess_shell = refuse(NO_PROCESSES)
        create_connection = create_server = refuse(NO_SOCKETS)

        def _process_events(self, events: object) -> None:
            pass

        def _write_to_self(self) -> None:
            pass

        async def shutdown_default_executor(self, timeout: float | None = None) -> None:
            pass

    asyncio.EventLoop = asyncio.SelectorEventLoop = asyncio.unix_events._DefaultEventLoopPolicy._loop_factory = EventLoop
