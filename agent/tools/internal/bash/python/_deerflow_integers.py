"""Gives a script's own numpy arrays 64-bit integers, as on any machine that it was written for.

The interpreter is 32-bit, and its libraries count on numpy's default there. So they keep the real
module, and a script's import gets a view of it in which the functions that make arrays differ.
"""

import builtins
import functools
import gc
import operator
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from _deerflow_host import after_import

Function = Callable[..., Any]

MAKERS = (
    "append arange array asanyarray asarray ascontiguousarray atleast_1d atleast_2d bincount clip column_stack concatenate diag diff empty "
    "empty_like eye fromiter full full_like genfromtxt hstack identity insert issubdtype linspace loadtxt meshgrid ones ones_like pad ravel "
    "repeat reshape select sort stack tile transpose unique vstack where zeros zeros_like"
)
# These could wrap around before they return. The key is how many of their first arguments are operands.
ARITHMETIC = {1: "cumprod cumsum square", 2: "add convolve cross dot inner kron left_shift matmul multiply outer power subtract"}
DRAWS = "binomial choice geometric multinomial permutation poisson randint"

np: Any = None
_views: dict[int, ModuleType] = {}  # by the id of the real module


def fit() -> None:
    def importing(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        try:
            module = original(name, globals, locals, fromlist, level)
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        return _views[id(module)] if id(module) in _views and is_script(globals or {}) else module

    original = builtins.__import__
    vars(builtins).update(__import__=importing)
    after_import("numpy", fit_numpy)
    after_import("pandas", fit_pandas)
    after_import("matplotlib.axes", fit_bars)


def is_script(scope: dict[str, Any]) -> bool:
    return scope.get("__name__") == "__main__" or str(scope.get("__file__")).startswith(("/mnt/", "/tmp/"))


def is_default(dtype: object) -> bool:
    return dtype is int or type(dtype) is str and dtype == "int"


def wide(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(wide, value))
    return value.astype("int64") if isinstance(value, np.ndarray | np.generic) and value.dtype == "int32" else value


def asks_for_32(value: Any) -> bool:
    """Says whether an argument would lead to 32 bits on any machine."""
    while type(value) in (list, tuple) and value:
        value = value[0]
    if value is None or type(value) in (int, float, bool, range):
        return False
    if isinstance(value, type | str | np.dtype):
        return value is np.int32 or value is np.intc or str(value) in ("int32", "intc", "i", "i4", "<i4")
    if hasattr(value, "dtype"):
        return str(value.dtype) == "int32"
    return hasattr(value, "__buffer__") or hasattr(type(value), "__array_interface__")


def operand(value: Any, scalars_too: bool = False) -> Any:
    if type(value) in (list, tuple, range) or scalars_too and type(value) is int:
        array = np.asarray(value)
        return wide(array) if array.dtype == "int32" and not asks_for_32(value) else value
    return value


class Widened:
    """Is one of numpy's functions, with 64 bits wherever it would choose 32 by default."""

    def __init__(self, function: Function, operands: int = 0) -> None:
        self.__wrapped__, self.operands, self.__doc__ = function, operands, function.__doc__

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.itemgetter(0), ((self.__wrapped__,),)

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        given = [np.int64 if value is int and i else value for i, value in enumerate(args)]
        if is_default(options.get("dtype")):
            options["dtype"] = np.int64
        if self.operands:
            # Beside an array, a Python integer takes the array's type.
            alone = not any(hasattr(value, "__array__") for value in args)
            given[: self.operands] = [operand(value, alone) for value in args[: self.operands]]
        result = self.__wrapped__(*given, **options)
        if type(result) not in (list, tuple) and getattr(result, "dtype", None) != "int32":
            return result
        return result if any(map(asks_for_32, (*args, *options.values()))) else wide(result)


def view(module: ModuleType, own: dict[str, Any]) -> ModuleType:
    class View(ModuleType):
        def __setattr__(self, name: str, value: object) -> None:
            vars(self).pop(name, None)
            setattr(module, name, value)

    seen = _views[id(module)] = View(module.__name__, module.__doc__)
    vars(seen).update(own, __spec__=module.__spec__, __getattr__=functools.partial(getattr, module), __dir__=functools.partial(dir, module))
    return seen


def replace(kind: type, name: str, change: Callable[[Function], Function]) -> None:
    """Changes a method even of a built-in type. The old one stays alive in the new, for code that has run and holds it."""
    original = getattr(kind, name)
    gc.get_referents(vars(kind))[0][name] = functools.wraps(original)(change(original))
    vars(sys)["_clear_internal_caches"]()


def converting(method: Function) -> Function:
    """Is for a method whose first argument is a dtype."""

    def convert(self: Any, /, *args: Any, **options: Any) -> Any:
        if is_default(args[0] if args else options.get("dtype")) and is_script(sys._getframe(1).f_globals):
            options.pop("dtype", None)
            args = ("int64", *args[1:])
        return method(self, *args, **options)

    return convert


def indexing(function: Function, first: int = 1) -> Function:
    """Lets a function that refuses 64-bit counts or positions take those that fit, from its first such argument on."""

    def narrow(value: Any) -> Any:
        if str(getattr(value, "dtype", None)) != "int64":
            return value
        short = np.asarray(value).astype("int32")
        return short if (short == np.asarray(value)).all() else value

    def index(*args: Any, **options: Any) -> Any:
        try:
            return function(*args, **options)
        except TypeError as error:
            if "int64" not in str(error):
                raise
        return function(*args[:first], *map(narrow, args[first:]), **{name: narrow(value) for name, value in options.items()})

    return functools.wraps(function)(index)


def drawing(method: Function) -> Function:
    widened = Widened(indexing(method))

    def draw(*args: Any, **options: Any) -> Any:
        return (widened if is_script(sys._getframe(1).f_globals) else method)(*args, **options)

    return draw


def fit_numpy(numpy: Any) -> None:
    global np
    np = numpy
    random = __import__("numpy.random").random
    numpy.bincount = indexing(numpy.bincount, 0)
    for kind, name, first in (np.ndarray, "repeat", 1), (np.ndarray, "put", 1), (np.ndarray, "choose", 0), (np.ufunc, "reduceat", 2):
        replace(kind, name, functools.partial(indexing, first=first))
    for kind in np.ndarray, np.generic:
        replace(kind, "astype", converting)

    def randint(low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        drawn = random.randint(low, high, size, "int64" if is_default(dtype) else dtype)
        return int(drawn) if is_default(dtype) and isinstance(drawn, np.generic) else drawn

    draws: dict[str, Any] = {name: Widened(indexing(getattr(random, name), 0)) for name in DRAWS.split()}
    for name in DRAWS.split():
        replace(random.RandomState, name, drawing)
    for name in "choice", "permutation":
        replace(random.Generator, name, drawing)
    own: dict[str, Any] = {name: Widened(getattr(np, name), count) for count, names in {0: MAKERS, **ARITHMETIC}.items() for name in names.split()}
    view(np, own | {"int_": np.int64, "long": np.int64, "random": view(random, draws | {"randint": randint})})


def fit_pandas(pandas: Any) -> None:
    for kind in pandas.DataFrame, pandas.core.base.IndexOpsMixin:
        replace(kind, "to_numpy", converting)


def fit_bars(axes: Any) -> None:
    """Stacked bars add up the lists that they are given."""

    def widening(bar: Function) -> Function:
        def widened(*args: Any, **options: Any) -> Any:
            sizes = {name: operand(options[name]) for name in options.keys() & {"x", "height", "width", "bottom"}}
            return bar(*map(operand, args), **options | sizes)

        return widened

    replace(axes.Axes, "bar", widening)
