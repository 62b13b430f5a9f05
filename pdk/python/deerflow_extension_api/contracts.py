"""The entry point of a plugin, and the registry that it is given."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeVar, runtime_checkable

from .plugins import PluginContribution

_Function = TypeVar("_Function", bound=Callable[..., Any])


@runtime_checkable
class ExtensionRegistry(Protocol):
    """Takes the plugin's declaration."""

    def plugin(self, contribution: PluginContribution) -> bool:
        """Declares the plugin, and returns True."""
        ...


ExtensionInstall = Callable[[ExtensionRegistry, Mapping[str, Any]], None]


def extension(*, api: str, name: str | None = None) -> Callable[[_Function], _Function]:
    """Marks an install function with the version of this package that it was written for."""

    def mark(install: _Function) -> _Function:
        vars(install).update(__deerflow_api__=api, __deerflow_name__=name)
        return install

    return mark
