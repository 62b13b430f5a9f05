"""The way to the host's functions, and the encodings that they share. docs/abi.md specifies both."""

import dataclasses
import enum
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

OK, FAILED, MALFORMED, DENIED, OVER_LIMIT, NOT_FOUND, TIMED_OUT = range(7)


class Refusal(ValueError):
    """Its text is public: the page gets it as the error's message, and the model as the tool's result."""


class HostError(Exception):
    """The host could not do what was asked."""


class Denied(HostError):
    """The plugin has not both asked for something and been granted it."""


class Malformed(HostError):
    """An argument is not valid, as a cron line may not be."""


class NotFound(HostError):
    """The user has no such thing: a conversation, a run, a file, or a secret that a request needs."""


class OverLimit(HostError):
    """A quota or a cap on one call, which the text names."""


class TimedOut(HostError):
    """A request ran out of time."""


ERRORS = {MALFORMED: Malformed, DENIED: Denied, OVER_LIMIT: OverLimit, NOT_FOUND: NotFound, TIMED_OUT: TimedOut}


def _unconnected(function: str, *args: bytes) -> bytes:
    raise RuntimeError("this works only during a call; in a test, call the handler through deerflow_pdk.testing.Host")


# The sandbox sets these, or else a testing.Host does. A reply is a status byte, and then a value or a message.
call: Callable[..., bytes] = _unconnected
locate: Callable[[str], Path] = Path


def error_of(reply: bytes) -> HostError:
    return ERRORS.get(reply[0], HostError)(reply[1:].decode(errors="replace"))


def ask(function: str, *args: bytes) -> bytes:
    reply = call(function, *args)
    if reply[0] != OK:
        raise error_of(reply)
    return reply[1:]


def join_frames(*parts: bytes) -> bytes:
    return b"".join([len(part).to_bytes(4, "little") + part for part in parts])


def split_frames(data: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(data):
        end = start + 4 + int.from_bytes(data[start : start + 4], "little")
        yield data[start + 4 : end]
        start = end


def _plain(value: Any) -> Any:
    """Gives JSON's nearest to a value that it lacks, as DeerFlow's web framework does for an action's result."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return list(value)
    if isinstance(value, enum.Enum):
        return value.value
    if hasattr(value, "isoformat"):
        return value.isoformat()
    library = type(value).__module__
    if isinstance(value, PurePath) or library == "uuid":
        return str(value)
    if library == "decimal":
        return int(value) if value == value.to_integral_value() else float(value)
    if library == "numpy":
        return value.tolist()
    raise TypeError(f"a value of the type {type(value).__name__} can't be written as JSON")


_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)
_decoder = json.JSONDecoder()


def encode(value: object) -> bytes:
    try:
        return _encoder.encode(value).encode(errors="replace")
    except ValueError as error:  # A ValueError would blame the caller's input.
        raise TypeError(f"this can't be written as JSON: {error}") from None


def decode(data: bytes) -> Any:
    return _decoder.decode(data.decode())
