"""Keys and values that outlast a call."""

from collections.abc import Iterator
from typing import Any

from . import _host


class Storage:
    """An ordered map from keys of 1 to 1,024 bytes to values of up to 4 MiB. Bytes are stored as they are, and the rest as JSON.

    A call sees its own writes, and they are kept, all together, only if the handler succeeds. From its first use
    of storage a call has it to itself, so read, change, write is safe. Other calls wait, so fetch before, not after.
    """

    def __init__(self, scope: str) -> None:
        self._prefix = f"deerflow_{scope}_"

    def get(self, key: str, default: Any = None) -> Any:
        """Gives the key's value. Changing that stores nothing until it is put."""
        data = self._read("get", key)
        return default if data is None else _value(key, data)

    def get_bytes(self, key: str) -> bytes | None:
        """Gives the key's value as it is stored."""
        return self._read("get", key)

    def peek(self, key: str, default: Any = None) -> Any:
        """Is get that takes no lock and waits for none, for what a handler needs before a slow request."""
        data = self._read("peek", key)
        return default if data is None else _value(key, data)

    def put(self, key: str, value: object) -> None:
        """Sets the key's value. It raises OverLimit if the quota is used up."""
        _host.ask(self._prefix + "put", key.encode(), bytes(value) if isinstance(value, (bytes, bytearray)) else _host.encode(value))

    def delete(self, key: str) -> None:
        """Removes the key, if it is there."""
        _host.ask(self._prefix + "delete", key.encode())

    def scan(self, prefix: str = "", after: str = "") -> Iterator[tuple[str, Any]]:
        """Yields the keys that have the prefix and sort after the given one, in order, with their values."""
        return ((key, _value(key, data)) for key, data in self._entries(prefix, after, keys_only=False))

    def keys(self, prefix: str = "", after: str = "") -> Iterator[str]:
        """Is scan without the cost of reading the values."""
        return (key for key, _ in self._entries(prefix, after, keys_only=True))

    def _read(self, function: str, key: str) -> bytes | None:
        reply = _host.call(self._prefix + function, key.encode())
        if reply[0] == _host.NOT_FOUND:
            return None
        if reply[0] != _host.OK:
            raise _host.error_of(reply)
        return reply[1:]

    def _entries(self, prefix: str, after: str, keys_only: bool) -> Iterator[tuple[str, bytes]]:
        # Pages start small, for the loop that stops early, and grow to the host's most.
        cursor, limit, more = after.encode(), 32, True
        while more:
            page = _host.ask(self._prefix + "scan", prefix.encode(), cursor, _host.encode({"limit": limit, "keys_only": keys_only}))
            frames = _host.split_frames(page[1:])
            for cursor in frames:
                yield cursor.decode(), next(frames)
            limit, more = min(4 * limit, 1000), page[0] == 1


def _value(key: str, data: bytes) -> Any:
    try:
        return _host.decode(data)
    except ValueError:
        raise _host.HostError(f"the value stored at {key!r} is not JSON; read it with get_bytes") from None


storage = Storage("storage")
"""The calling user's data. No other user's can be reached."""

shared_storage = Storage("shared")
"""The data that all of the plugin's users share. It needs the permission shared_storage."""
