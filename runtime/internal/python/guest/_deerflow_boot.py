"""Starts a script in a new interpreter, and then serves each call of its handlers."""

import gc
import sys
from collections.abc import Callable
from types import ModuleType

Handler = Callable[[bytes], bytes]

FAILED, INVALID_INPUT = 1, 2
SITE_PACKAGES = "/usr/local/lib/python3.15/site-packages"


class Sources:
    """Imports the modules whose text came with this one."""

    def __init__(self, texts: dict[str, str]) -> None:
        self.texts = texts

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        return sys.modules["_frozen_importlib"].ModuleSpec(name, self) if name in self.texts else None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.texts[module.__name__], f"<{module.__name__}>", "exec"), vars(module))  # noqa: S102


def boot(texts: dict[str, str]) -> None:
    """Runs the script's top level and its install, and leaves the interpreter ready for its snapshot."""
    sys.meta_path.append(Sources(texts))  # type: ignore[arg-type]
    sys.path.append(SITE_PACKAGES)
    import _deerflow_host as host
    import _deerflow_http
    import _deerflow_libraries
    import _deerflow_system

    for part in (_deerflow_system, _deerflow_http, _deerflow_libraries):
        part.fit()

    def serve() -> None:
        name, _, data = host.ask("begin").partition(b"\0")
        try:
            handler: Handler = getattr(__import__("_deerflow_script"), name.decode())
            host.end(0, handler(data))
        except MemoryError:
            host.ask("out_of_memory")
        except BaseException as error:  # noqa: BLE001
            import traceback

            # A script may word its own failures.
            describe = getattr(sys.modules.get("_deerflow_script"), "describe", lambda _: traceback.format_exc())
            host.end(INVALID_INPUT if isinstance(error, ValueError) else FAILED, describe(error).encode(errors="replace"))

    def turn() -> tuple[int, bool]:
        _deerflow_system.renew()
        serve()
        return 0, False

    serve()
    # The interpreter's export holds on to its own function, so that is what must change.
    reactor = sys.modules["_reactor"]
    vars(reactor)["_serve"] = turn
    reactor.turn.__code__ = (lambda source, environment: globals()["_serve"]()).__code__
    _deerflow_libraries.close_files()
    # The collector then never looks at what the snapshot holds, and so writes to none of its pages.
    gc.collect()
    gc.freeze()
