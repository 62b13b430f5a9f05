"""What the search for lost changes knows of a value: which object of the snapshot it may be, and by which names it was reached."""

import ast
import collections
import inspect
import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from _deerflow_errors import is_authors

UNKNOWN = object()  # It stands for whatever a container that is empty at start-up may come to hold.
ATOMS = (str, bytes, int, float, type(None))
MOST_ITEMS = 64


@dataclass(frozen=True, eq=False)
class Value:
    obj: Any
    # These are the variables and attributes that lead to obj. It has some only if obj outlives the call, and is the author's.
    names: tuple[str, ...] = ()


Values = list[Value]


@dataclass(eq=False)
class Scope:
    """The variables of a function that is being followed."""

    function: FunctionType  # It gives the globals and the closure, also to a function that is defined during the call.
    outer: "Scope | None" = None
    variables: dict[str, Values] = field(default_factory=dict)
    declared: set[str] = field(default_factory=set)  # global or nonlocal
    returned: Values = field(default_factory=list)

    def owner(self, name: str) -> "Scope | None":
        return self if name in self.variables else self.outer and self.outer.owner(name)

    def lookup(self, name: str) -> Values:
        if owner := self.owner(name):
            return owner.variables[name]
        function = self.function
        if name in function.__code__.co_freevars and function.__closure__:
            try:
                return kept(function.__closure__[function.__code__.co_freevars.index(name)].cell_contents, (name,))
            except ValueError:
                return []
        if name in function.__globals__:
            return kept(function.__globals__[name], (name,))
        return [Value(function.__builtins__.get(name))]


@dataclass(eq=False)
class Instance:
    """An object of the author's class that is made during the call."""

    of: type
    attributes: dict[str, Values] = field(default_factory=dict)


@dataclass(eq=False)
class Nested:
    """A function that is defined during the call."""

    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope


@dataclass(eq=False)
class Method:
    function: Any
    receiver: Value


@dataclass(eq=False)
class Row:
    """A tuple that is made during the call."""

    items: list[Values]


@dataclass(eq=False)
class Stream:
    """Something to loop over that is made during the call."""

    items: Values


def kept(obj: Any, names: tuple[str, ...]) -> Values:
    if obj is None:
        return [Value(UNKNOWN, names)] if names else []
    return [] if isinstance(obj, ATOMS) else [Value(obj, names)]


def distinct(values: Iterable[Value]) -> Values:
    return list({(id(value.obj), value.names[:1]): value for value in values}.values())[:MOST_ITEMS]


def items_of(values: Values, key: object = UNKNOWN) -> Values:
    """Gives what may be inside containers, or at one key of them."""
    found: Values = []
    for value in values:
        obj = value.obj
        if isinstance(obj, Row):
            found += obj.items[key] if isinstance(key, int) and 0 <= key < len(obj.items) else itertools.chain(*obj.items)
        elif isinstance(obj, Stream):
            found += obj.items
        elif obj is UNKNOWN:
            found.append(value)
        elif isinstance(obj, dict) and key in obj:
            found += kept(obj[key], value.names)
        elif value.names and isinstance(obj, (dict, list, tuple, set, frozenset, collections.deque, type(type.__dict__))):
            inside = obj.values() if isinstance(obj, Mapping) else obj
            found += [item for member in itertools.islice(inside, MOST_ITEMS) for item in kept(member, value.names)]
            found += [] if obj else [Value(UNKNOWN, value.names)]
    return distinct(found)


def attribute_of(value: Value, name: str) -> Values:
    """Looks an attribute up, and runs no code of the object's. A property is given as the Method that gets it."""
    obj = value.obj
    if obj is UNKNOWN:
        return [value]
    if isinstance(obj, ModuleType):
        return kept(vars(obj).get(name), (name,) if is_authors(vars(obj).get("__file__")) else ())
    if isinstance(obj, Instance) and name in obj.attributes:
        return obj.attributes[name]
    found = inspect.getattr_static(obj.of if isinstance(obj, Instance) else obj, name, 0)
    own = isinstance(obj, type) or not isinstance(obj, Instance) and found is not inspect.getattr_static(type(obj), name, 0)
    if isinstance(found, staticmethod):
        return [Value(found.__func__)]
    if isinstance(found, classmethod):
        return [Value(Method(found.__func__, value))]
    if isinstance(found, (FunctionType, property)) and not own:
        return [Value(Method(found, value))]
    if isinstance(found, MemberDescriptorType):
        found = 0 if isinstance(obj, (type, Instance)) else getattr(obj, name, 0)
    if isinstance(obj, Instance):
        return kept(found, (obj.of.__name__, name)) if found is not None else []
    return kept(found, (*value.names, name) if value.names else ())
