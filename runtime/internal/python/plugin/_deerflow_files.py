"""Writes out the files that a handler leaves open, as the end of a process would. The reset would drop their buffers."""

import gc
from _io import _IOBase
from contextlib import suppress

# Start-up's own files are frozen with the snapshot, where the collector no longer lists them.
from_start_up: list[_IOBase] = []


def listed() -> list[_IOBase]:
    # isinstance would ask each object for its __class__, which runs a proxy's code.
    return [found for found in gc.get_objects() if issubclass(type(found), _IOBase)]


def flush_all() -> None:
    """Raises OSError if a write is refused, so that the call fails."""
    if flush(from_start_up + listed()):
        gc.collect()  # An archive that only a cycle holds writes its end as it is collected.


def flush(files: list[_IOBase]) -> bool:
    """Reports whether any was open for writing."""
    wrote = False
    for file in files:
        with suppress(ValueError, AttributeError):  # It is closed, detached, or was never fully made.
            if file.writable():
                file.flush()
                wrote = True
    return wrote
