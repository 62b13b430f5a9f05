"""Finds where a handler changes something that start-up made, which the reset after each call would undo.

It reads the author's source, with the started plugin's real objects for its globals and closures, and follows calls
within that source. It runs no handler. It is an aid and no guard: the reset holds whatever it misses.
"""

import ast
import functools
import importlib
import logging
import re
import sys
from collections.abc import (
    Callable,
    Iterable,
    Iterator,
    MutableMapping,
    MutableSequence,
    MutableSet,
    Sequence,
)
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from _deerflow_errors import is_authors, shown
from _deerflow_values import (
    UNKNOWN,
    Instance,
    Method,
    Nested,
    Row,
    Scope,
    Stream,
    Value,
    Values,
    attribute_of,
    distinct,
    items_of,
    kept,
)

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

MARK = re.compile(r"#\s*deerflow:\s*cache\b")
CONTAINERS = (MutableMapping, MutableSequence, MutableSet)
CHANGING_METHODS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "extendleft", "insert", "move_to_end", "pop", "popitem", "popleft"),
    *("remove", "reverse", "rotate", "setdefault", "sort", "subtract", "update", "__delitem__", "__setitem__"),
    *("difference_update", "intersection_update", "symmetric_difference_update"),
}
CHANGING_FUNCTIONS = {"setattr", "delattr", "shuffle", "insort_left", "insort_right", "heappush", "heappop", "heapreplace", "heappushpop"}
ITERATING_FUNCTIONS = {"list", "tuple", "sorted", "reversed", "iter"}
MOST_STEPS, MOST_DEPTH, MOST_FINDINGS = 200_000, 12, 5

LOST = "changes {}, which is reset after every call, so the change would be lost"
KEEP = "Keep it in deerflow_pdk.storage, or in a file or an SQLite database under /data."
CONNECTION = "uses {}, an SQLite database in memory, which is reset after every call, so its changes would be lost"
CONNECT = "Connect to a file under /data."
REPEATS = "draws from {}, which is reset after every call, so each call would get the same numbers"
DRAW = "Use the functions of the random module, or make the generator in the handler."


class Source:
    """One of the author's files."""

    def __init__(self, name: str) -> None:
        data = Path(name).read_bytes()
        self.lines = [line.decode(errors="replace") for line in data.splitlines()]
        self.tree = ast.parse(data)
        self.marks = {number for number, line in enumerate(self.lines, 1) if MARK.search(line)}
        self.definitions: dict[tuple[int, str], Definition] = {}
        self.caches: set[str] = set()
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Lambda):
                self.definitions[node.lineno, "<lambda>"] = node
            elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                self.definitions[min(part.lineno for part in (node, *node.decorator_list)), node.name] = node
            elif isinstance(node, (ast.Assign, ast.AnnAssign)) and self.is_marked(node):
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self.caches.add(getattr(target, "id", None) or getattr(target, "attr", ""))

    def is_marked(self, node: ast.stmt | ast.expr) -> bool:
        return node.lineno in self.marks or node.end_lineno in self.marks


class Search:
    def __init__(self) -> None:
        self.source: Callable[[str], Source] = functools.cache(Source)
        self.findings: dict[tuple[str, ...], tuple[str, str]] = {}
        self.followed: dict[object, Values] = {}
        self.made: dict[object, Value] = {}  # It has one value for each place, so that following a call ends.
        self.alive: list[object] = []  # No id in followed may be used again.
        self.steps = self.depth = 0

    def report(self, scope: Scope, node: ast.stmt | ast.expr, values: Values, what: str = LOST, fix: str = KEEP) -> None:
        for names in (value.names for value in values if value.names and value.names not in self.findings):
            file = scope.function.__code__.co_filename
            source = self.source(file)
            if not source.is_marked(node) and self.caches().isdisjoint(names):
                finding = f"{shown(file)}:{node.lineno}: a handler {what.format('.'.join(names[:3]))}\n    {source.lines[node.lineno - 1].strip()[:120]}"
                self.findings[names] = finding, fix

    def caches(self) -> set[str]:
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        return {name for file in files if file and is_authors(file) and file.endswith(".py") for name in self.source(file).caches}

    def call(self, callee: Value, args: list[Values], keywords: dict[str, Values]) -> Values | None:
        """Follows a call, and gives what it may return, or None if the code is not the author's."""
        obj = callee.obj
        if isinstance(obj, Method):
            return self.call(Value(obj.function), [[obj.receiver], *args], keywords)
        if isinstance(obj, MethodType):
            return self.call(Value(obj.__func__), [kept(obj.__self__, callee.names[:-1] or (type(obj.__self__).__name__,)), *args], keywords)
        if isinstance(obj, functools.partial):
            given = [kept(arg, (type(arg).__name__,)) for arg in obj.args]
            return self.call(Value(obj.func), given + args, {name: kept(arg, (name,)) for name, arg in obj.keywords.items()} | keywords)
        if isinstance(obj, Nested):
            return self.follow(obj.node, Scope(obj.scope.function, obj.scope), args, keywords)
        if isinstance(obj, FunctionType) and is_authors(obj.__code__.co_filename):
            node = self.source(obj.__code__.co_filename).definitions.get((obj.__code__.co_firstlineno, obj.__code__.co_name))
            return self.follow(node, Scope(obj), args, keywords) if node else []
        if isinstance(obj, type):
            return self.construct(obj, args, keywords)
        if callable(obj):
            for name in ("__wrapped__", "__call__"):
                for inner in attribute_of(callee, name):
                    if isinstance(inner.obj, (FunctionType, Method, MethodType)):
                        return self.call(inner, args, keywords)
        return None

    def construct(self, kind: type, args: list[Values], keywords: dict[str, Values]) -> Values | None:
        if not is_authors(getattr(sys.modules.get(kind.__module__), "__file__", None)):
            return None
        instance = self.made.setdefault(kind, Value(Instance(kind)))
        for init in attribute_of(instance, "__init__"):
            if self.call(init, args, keywords) is None:  # as for a dataclass
                instance.obj.attributes.update(zip(getattr(kind, "__dataclass_fields__", ()), args, strict=False), **keywords)
        return [instance]

    def follow(self, node: Definition, scope: Scope, args: list[Values], keywords: dict[str, Values]) -> Values:
        key = id(node), id(scope.outer or scope.function), *(tuple(id(value.obj) for value in arg) for arg in (*args, *keywords.values()))
        if key in self.followed or self.depth == MOST_DEPTH:
            return self.followed.get(key, [])
        self.followed[key] = []
        self.alive.append((scope, args, keywords))
        listed = node.args
        positional = [arg.arg for arg in (*listed.posonlyargs, *listed.args)]
        scope.variables = {arg.arg: [] for arg in ast.iter_child_nodes(listed) if isinstance(arg, ast.arg)}
        if scope.outer is None:
            defaults = dict(zip(reversed(positional), reversed(scope.function.__defaults__ or ()), strict=False)) | (scope.function.__kwdefaults__ or {})
            scope.variables |= {name: kept(default, (name,)) for name, default in defaults.items() if default is not None}
        scope.variables |= dict(zip(positional, args, strict=False)) | {name: arg for name, arg in keywords.items() if name in scope.variables}
        if listed.vararg:
            scope.variables[listed.vararg.arg] = [Value(Row(args[len(positional) :]))]
        self.depth += 1
        if isinstance(node.body, list):
            self.run(scope, node.body)
        else:
            scope.returned += self.evaluate(scope, node.body)
        self.depth -= 1
        self.followed[key] = distinct(scope.returned)
        return self.followed[key]

    def run(self, scope: Scope, statements: Sequence[ast.AST]) -> None:
        for node in statements:
            match node:
                case ast.Assign(targets, value):
                    values = self.evaluate(scope, value)
                    for target in targets:
                        self.bind(scope, target, values)
                case ast.AnnAssign(target, _, ast.expr() as given):
                    self.bind(scope, target, self.evaluate(scope, given))
                case ast.AugAssign(ast.Name(name), _, value) if name not in scope.declared:
                    self.evaluate(scope, value)
                    self.report(scope, node, [v for v in scope.lookup(name) if isinstance(v.obj, CONTAINERS)])
                case ast.AugAssign(target, _, value):
                    self.evaluate(scope, value)
                    self.bind(scope, target, [])
                case ast.Delete(targets):
                    for target in targets:
                        self.bind(scope, target, [])
                case ast.Global(names) | ast.Nonlocal(names):
                    scope.declared.update(names)
                case ast.Return(ast.expr() as given):
                    scope.returned += self.evaluate(scope, given)
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                    scope.variables[name] = [Value(Nested(node, scope))]
                case ast.Import() | ast.ImportFrom():
                    self.load(scope, node)
                case ast.With(items, body) | ast.AsyncWith(items, body):
                    for item in items:
                        values = self.evaluate(scope, item.context_expr)
                        if item.optional_vars:
                            self.bind(scope, item.optional_vars, values)
                    self.run(scope, body)
                case ast.For(target, looped) | ast.AsyncFor(target, looped):
                    self.bind(scope, target, items_of(self.evaluate(scope, looped)))
                    self.branch(scope, node)
                case ast.ClassDef(name):
                    scope.variables[name] = []
                case _:
                    for child in ast.iter_child_nodes(node):
                        if isinstance(child, ast.expr):
                            self.evaluate(scope, child)
                    self.branch(scope, node)

    def branch(self, scope: Scope, node: ast.AST) -> None:
        """Runs each block of a statement. Afterwards a variable may be what any of them made it, or what it was."""
        blocks = [block for name in ("body", "handlers", "cases", "orelse", "finalbody") if (block := getattr(node, name, None))]
        before, after = scope.variables, dict(scope.variables)
        for block in blocks:
            scope.variables = dict(before if isinstance(node, ast.If) else after)
            self.run(scope, block)
            after |= {name: distinct(after.get(name, []) + values) for name, values in scope.variables.items() if values is not after.get(name)}
        scope.variables = after

    def load(self, scope: Scope, node: ast.Import | ast.ImportFrom) -> None:
        """Does an import now, which also puts the module in the snapshot, so that no call has to import it again."""
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            try:
                if isinstance(node, ast.ImportFrom):
                    module = __import__(node.module or "", scope.function.__globals__, None, [alias.name], node.level)
                    scope.variables[name] = attribute_of(Value(module), alias.name)
                else:
                    module = importlib.import_module(alias.name)
                    scope.variables[name] = [Value(module if alias.asname else sys.modules[name])]
            except Exception:  # noqa: BLE001
                scope.variables[name] = []  # The call that reaches this import meets the failure again.

    def bind(self, scope: Scope, target: ast.expr, values: Values) -> None:
        match target:
            case ast.Name(name) if name not in scope.declared:
                scope.variables[name] = values
            case ast.Name(name) if not scope.owner(name):
                self.report(scope, target, [Value(UNKNOWN, (name,))])
            case ast.Tuple(parts) | ast.List(parts):
                for index, part in enumerate(parts):
                    self.bind(scope, part, items_of(values, index))
            case ast.Subscript(container, index):
                self.evaluate(scope, index)
                self.report(scope, target, self.evaluate(scope, container))
            case ast.Attribute(holder, name):
                for value in self.evaluate(scope, holder):
                    if isinstance(value.obj, Instance):
                        value.obj.attributes[name] = values
                    elif value.names and (not isinstance(value.obj, type(sys)) or is_authors(vars(value.obj).get("__file__"))):
                        self.report(scope, target, [Value(UNKNOWN, (*value.names, name))])

    def evaluate(self, scope: Scope, node: ast.AST) -> Values:
        self.steps += 1
        if self.steps > MOST_STEPS:
            return []
        match node:
            case ast.Constant():
                return []
            case ast.Name(name):
                return scope.lookup(name)
            case ast.Call():
                return self.evaluate_call(scope, node)
            case ast.Attribute(holder, name):
                return self.attributes(self.evaluate(scope, holder), name)
            case ast.Subscript(container, index):
                self.evaluate(scope, index)
                values = self.evaluate(scope, container)
                return [] if isinstance(index, ast.Slice) else items_of(values, index.value if isinstance(index, ast.Constant) else UNKNOWN)
            case ast.Lambda():
                return [Value(Nested(node, scope))]
            case ast.NamedExpr(target, value):
                values = self.evaluate(scope, value)
                self.bind(scope, target, values)
                return values
            case ast.Tuple(parts):
                return [Value(Row([self.evaluate(scope, part) for part in parts]))]
            case ast.Yield(ast.expr() as given):  # as in a context manager
                scope.returned += self.evaluate(scope, given)
                return []
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                scope = Scope(scope.function, scope)
                for loop in node.generators:
                    self.bind(scope, loop.target, items_of(self.evaluate(scope, loop.iter)))
                    self.run(scope, [ast.Expr(condition) for condition in loop.ifs])
        parts_of = [self.evaluate(scope, child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        if isinstance(node, (ast.Await, ast.BoolOp, ast.IfExp)):
            return distinct(value for part in parts_of[isinstance(node, ast.IfExp) :] for value in part)
        return [Value(Stream(parts_of[0]))] if isinstance(node, (ast.ListComp, ast.GeneratorExp)) else []

    def attributes(self, holders: Values, name: str) -> Values:
        found: Values = []
        for value in (value for holder in holders for value in attribute_of(holder, name)):
            if isinstance(value.obj, Method) and isinstance(value.obj.function, property):
                found += self.call(Value(value.obj.function.fget), [[value.obj.receiver]], {}) or []
            else:
                found.append(value)
        return distinct(found)

    def evaluate_call(self, scope: Scope, node: ast.Call) -> Values:
        args = [arg for given in node.args for arg in self.arguments(scope, given)]
        keywords = {keyword.arg or "": self.evaluate(scope, keyword.value) for keyword in node.keywords}
        results: Values = []
        if isinstance(node.func, ast.Attribute):
            receivers = self.evaluate(scope, node.func.value)
            results += self.use(scope, node, [value for value in receivers if value.names], node.func.attr)
            callees = self.attributes(receivers, node.func.attr)
        else:
            callees = self.evaluate(scope, node.func)
        outcomes = [self.call(callee, args, keywords) for callee in callees]
        results += [value for outcome in outcomes for value in outcome or ()]
        if not outcomes or None in outcomes:
            results += self.call_library(scope, node, callees, args, keywords)
        return distinct(results)

    def arguments(self, scope: Scope, given: ast.expr) -> list[Values]:
        if not isinstance(given, ast.Starred):
            return [self.evaluate(scope, given)]
        return next((value.obj.items for value in self.evaluate(scope, given.value) if isinstance(value.obj, Row)), [[]])

    def use(self, scope: Scope, node: ast.Call, receivers: Values, method: str) -> Values:
        """Judges a call of a method of something that outlives the call, and gives the parts of it that the method may return."""
        containers = [value for value in receivers if value.obj is UNKNOWN or isinstance(value.obj, (*CONTAINERS, type(type.__dict__)))]
        if method in CHANGING_METHODS:
            self.report(scope, node, containers)
        for value in receivers:
            kind = f"{type(value.obj).__module__}.{type(value.obj).__name__}"
            if kind == "sqlite3.Connection" and is_in_memory(value.obj):
                self.report(scope, node, [value], CONNECTION, CONNECT)
            elif kind in ("random.Random", "numpy.random._generator.Generator") and method != "seed":
                self.report(scope, node, [value], REPEATS, DRAW)
            elif kind.endswith("Queue") and method.startswith("put"):
                self.report(scope, node, [value])
            elif kind == "deerflow_extension_api.state.ExtensionData":
                held = [Value(value.obj._values, value.names)]
                key = next((found.obj for arg in node.args[:1] for found in self.evaluate(scope, arg) if isinstance(found.obj, type)), UNKNOWN)
                if method in ("set", "remove") or method == "get_or_init" and key not in value.obj._values:
                    self.report(scope, node, [value])
                return items_of(held, key)
        if method in ("get", "setdefault", "pop"):
            return items_of(containers, node.args[0].value if node.args and isinstance(node.args[0], ast.Constant) else UNKNOWN)
        if method in ("values", "items") and containers:
            inside = items_of(containers)
            return [Value(Stream(inside if method == "values" else [Value(Row([[], inside]))]))]
        return []

    def call_library(self, scope: Scope, node: ast.Call, callees: Values, args: list[Values], keywords: dict[str, Values]) -> Values:
        called = {callee.obj.__name__ for callee in callees if isinstance(callee.obj, (type, BuiltinFunctionType, MethodType))}
        first = args[0] if args else []
        if called & CHANGING_FUNCTIONS:
            self.report(scope, node, first)
        elif "next" in called:
            self.report(scope, node, [value for value in first if isinstance(value.obj, Iterator)])
            return items_of(first)
        elif called & ITERATING_FUNCTIONS:
            return [Value(Stream(items_of(first)))]
        elif "enumerate" in called:
            return [Value(Stream([Value(Row([[], items_of(first)]))]))]
        # A function that is handed to a library, as to asyncio.to_thread, is taken to be called with the arguments after it.
        results: Values = []
        for index, arg in enumerate([*args, *keywords.values()]):
            for value in arg:
                if isinstance(value.obj, (FunctionType, MethodType, functools.partial, Method, Nested)):
                    results += self.call(value, args[index + 1 :], keywords if index < len(args) else {}) or []
        return results


def is_in_memory(connection: Any) -> bool:
    try:
        cursor = connection.cursor()
    except connection.ProgrammingError:  # It is closed.
        return False
    cursor.row_factory = None
    return not cursor.execute("PRAGMA database_list").fetchall()[0][2]


def lost_changes(handlers: Iterable[tuple[Any, dict[str, object]]]) -> str:
    """Describes each place, with the fix, or gives "". A handler comes with its leading arguments, by name."""
    search = Search()
    for handler, args in handlers:
        try:
            search.call(Value(handler), [kept(arg, (name,)) for name, arg in args.items()], {})
        except Exception as error:  # noqa: BLE001
            # An object that can't be looked at, or source that is nested too deeply, is no fault of the plugin's.
            search.depth = 0
            logging.getLogger("deerflow").warning("a handler could not be searched for changes that would be lost: %r", error)
    findings = list(search.findings.values())[:MOST_FINDINGS]
    if not findings:
        return ""
    fixes = " ".join(dict.fromkeys(fix for _, fix in findings))
    return "\n".join(text for text, _ in findings) + f"\n{fixes} If it is only a cache, end the line that defines it with `# deerflow: cache`."
