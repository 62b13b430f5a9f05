"""The stores that a service and a task lifecycle contributor are given."""

from collections.abc import Callable
from typing import Any, TypeVar

_Value = TypeVar("_Value")


class ExtensionData:
    """Holds one value of each type. It is memory, so only what start-up puts in it outlasts a call."""

    def __init__(self, scope_id: str) -> None:
        self.scope_id = scope_id
        self._values: dict[type, Any] = {}

    def get(self, typ: type[_Value]) -> _Value | None:
        """Gives the value of that type, if there is one."""
        return self._values.get(typ)

    def get_or_init(self, typ: type[_Value], init: Callable[[], _Value]) -> _Value:
        """Gives the value of that type, which init makes if there is none."""
        value = self.get(typ)
        if value is None:
            value = self._values[typ] = init()
        return value

    def set(self, value: object) -> None:
        """Replaces the value of the same type."""
        self._values[type(value)] = value

    def remove(self, typ: type[_Value]) -> _Value | None:
        """Takes out the value of that type, if there is one."""
        value: _Value | None = self._values.pop(typ, None)
        return value
