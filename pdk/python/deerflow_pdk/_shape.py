"""Makes, from type annotations, both a JSON schema and a check that holds input to the same rules."""

import dataclasses
import enum
import inspect
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from ._host import Refusal


@dataclass(frozen=True)
class Bounds:
    """Limits a number, the characters of a string or the items of a list: Annotated[str, Bounds(1, 80)]."""

    min: float | None = None
    max: float | None = None


@dataclass(frozen=True)
class Shape:
    """A type's schema, and the function that gives a JSON value as that type or raises Refusal."""

    schema: dict[str, Any]
    read: Callable[[Any], Any]


_SCALARS: dict[object, str] = {str: "string", int: "integer", float: "number", bool: "boolean"}
_BOUNDED = {
    "string": ("minLength", "maxLength", " characters"),
    "array": ("minItems", "maxItems", " items"),
    "integer": ("minimum", "maximum", ""),
    "number": ("minimum", "maximum", ""),
}
_LARGEST_EXACT_FLOAT = 2**53


def shape_of(hint: Any, inside: tuple[object, ...] = ()) -> Shape:
    origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint is Any or hint is object:
        return Shape({}, lambda value: value)
    if origin is Annotated:
        return _annotated(shape_of(args[0], inside), args[1:])
    if origin in (typing.Union, types.UnionType) and len(args) == 2 and type(None) in args:
        shape = shape_of(args[args[0] is type(None)], inside)
        return Shape(shape.schema, lambda value: None if value is None else shape.read(value))
    if origin is Literal:
        return _choice({value: value for value in args})
    if isinstance(hint, enum.EnumType):
        members: Mapping[str, enum.Enum] = hint.__members__
        return _choice({member.value: member for member in members.values()})
    if hint in _SCALARS:
        return _scalar(hint)
    if origin in (list, Sequence):
        return _list(shape_of(args[0] if args else Any, inside))
    if origin in (dict, Mapping) and args[:1] in ((), (str,)):
        return object_of({}, set(), shape_of(args[1] if args else Any, inside))
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        if hint in inside:
            raise TypeError(f"{hint.__name__} contains itself, which an inline schema can't say")
        fields = parameters(inspect.signature(hint).parameters, typing.get_type_hints(hint, include_extras=True), (*inside, hint))
        return Shape(fields.schema, lambda value: hint(**fields.read(value)))
    raise TypeError(f"{hint!r} has no JSON form; use str, int, float, bool, Literal, an enum, list, dict, a dataclass, X | None or Any")


def parameters(listed: Mapping[str, inspect.Parameter], hints: Mapping[str, Any], inside: tuple[object, ...] = ()) -> Shape:
    """Gives the shape of an object whose members are a function's arguments."""
    members, required, others = {}, set(), None
    for name, parameter in listed.items():
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            raise TypeError(f"{name}: input is passed by name, so this can't be positional")
        try:
            shape = shape_of(hints.get(name, Any), inside)
        except TypeError as error:
            raise TypeError(f"{name}: {error}") from None
        if parameter.kind is parameter.VAR_KEYWORD:
            others = shape
            continue
        members[name] = shape
        if parameter.default is parameter.empty:
            required.add(name)
    return object_of(members, required, others)


def object_of(members: Mapping[str, Shape], required: set[str], others: Shape | None) -> Shape:
    needed = [name for name in members if name in required]

    def read(value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise _wrong_kind("object", value)
        result = {}
        for name, member in value.items():
            shape = members.get(name, others)
            if shape is None:
                raise Refusal(f"unknown key {name[:80]!r}")
            result[name] = _within(name[:80], shape, member)
        for name in needed:
            if name not in result:
                raise Refusal(f"{name}: is required")
        return result

    schema: dict[str, Any] = {"type": "object", "properties": {name: shape.schema for name, shape in members.items()}}
    if needed:
        schema["required"] = needed
    if others is None or others.schema:
        schema["additionalProperties"] = others.schema if others else False
    return Shape(schema, read)


def _within(place: str, shape: Shape, value: Any) -> Any:
    try:
        return shape.read(value)
    except ValueError as error:
        # What a dataclass of the author's raises is public only if they made it so.
        raise (Refusal if isinstance(error, Refusal) else ValueError)(f"{place}: {error}") from None


def _wrong_kind(kind: str, value: object) -> Refusal:
    return Refusal("must not be null" if value is None else f"must be {'an' if kind[0] in 'aio' else 'a'} {kind}")


def _scalar(kind: type) -> Shape:
    def read(value: Any) -> Any:
        if type(value) is kind:
            return value
        # JSON has one kind of number, so 5.0 is an integer and 5 is a float.
        if {kind, type(value)} == {int, float} and abs(value) <= _LARGEST_EXACT_FLOAT and value == int(value):
            return kind(value)
        raise _wrong_kind(_SCALARS[kind], value)

    return Shape({"type": _SCALARS[kind]}, read)


def _choice(choices: Mapping[Any, Any]) -> Shape:
    kinds = {type(value) for value in choices}
    if len(kinds) != 1 or not kinds <= _SCALARS.keys():
        raise TypeError("the choices must be all strings, or all numbers of one kind")
    scalar = _scalar(kinds.pop())

    def read(value: Any) -> Any:
        value = scalar.read(value)
        if value not in choices:
            raise Refusal("must be one of " + ", ".join(map(str, choices)))
        return choices[value]

    return Shape({**scalar.schema, "enum": list(choices)}, read)


def _list(item: Shape) -> Shape:
    def read(value: Any) -> list[Any]:
        if not isinstance(value, list):
            raise _wrong_kind("array", value)
        return [_within(f"item {index}", item, member) for index, member in enumerate(value)]

    return Shape({"type": "array", "items": item.schema}, read)


def _annotated(shape: Shape, notes: Sequence[object]) -> Shape:
    for note in notes:
        if isinstance(note, str):
            shape = Shape({**shape.schema, "description": note}, shape.read)
        elif isinstance(note, Bounds):
            shape = _bounded(shape, note)
        else:  # It may be another library's rule, which nothing here would check.
            raise TypeError(f"{note!r} is neither a description nor Bounds")
    return shape


def _bounded(shape: Shape, bounds: Bounds) -> Shape:
    if shape.schema.get("type") not in _BOUNDED or "enum" in shape.schema:
        raise TypeError("Bounds is for a number, a string or a list")
    least, most, unit = _BOUNDED[shape.schema["type"]]

    def read(value: Any) -> Any:
        value = shape.read(value)
        if value is not None:
            size = len(value) if unit else value
            if bounds.min is not None and size < bounds.min:
                raise Refusal(f"must be at least {bounds.min}{unit}")
            if bounds.max is not None and size > bounds.max:
                raise Refusal(f"must be at most {bounds.max}{unit}")
        return value

    limits = {keyword: bound for keyword, bound in ((least, bounds.min), (most, bounds.max)) if bound is not None}
    return Shape(shape.schema | limits, read)
