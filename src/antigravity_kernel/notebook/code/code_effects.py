"""What code would do to the notebook's variables, as far as reading it can tell."""

import ast
import inspect
import textwrap
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import FunctionType
from typing import Any

from ...system.python_text import parsed
from ...values.describe import kinds
from ...values.describe.kinds import Kind
from .magics import statements_run_by
from .names import last_name, names_bound

# Methods that change their object. A table's `add` or `sort` returns a new one.
_FITTING = "fit fit_transform fit_predict partial_fit set_params"
_METHODS = {
    Kind.PANDAS: "pop insert update isetitem",
    Kind.POLARS: "append extend insert_column replace_column drop_in_place scatter",
    Kind.ARRAY: "sort fill resize put partition setfield",
    Kind.ESTIMATOR: _FITTING,
}
_OTHER_METHODS = (
    "append extend insert remove pop clear sort reverse update setdefault popitem add discard "
    "difference_update intersection_update symmetric_difference_update appendleft extendleft "
    f"popleft rotate move_to_end subtract fill resize {_FITTING}"
)
_SPECIAL_METHODS = ("__setitem__", "__delitem__", "__setattr__", "__iadd__")
# Functions that change their first argument.
_FUNCTIONS = (
    "shuffle heapify heappush heappop heapreplace heappushpop insort insort_left insort_right "
    "setattr delattr setitem delitem copyto putmask place put put_along_axis fill_diagonal at"
)
_IN_PLACE_KEYWORDS = ("inplace", "in_place")
_UNCHANGING = (Kind.SCALAR, Kind.TEXT, Kind.PRINTABLE, Kind.NUMPY_SCALAR, Kind.MODULE, Kind.ARROW)
_VIEWS = ("values", "items", "get", "reshape", "ravel", "view", "transpose")
_WRAPPERS = ("enumerate", "zip", "reversed", "asarray")
_MAX_CALLS = 50  # that are followed into their functions

# A variable of the notebook, and whether this is its very object or something inside it.
Origin = tuple[str, bool]
Scope = dict[str, frozenset[Origin]]


class CodeEffects(ast.NodeVisitor):
    """The existing variables that code would bind or delete, and those it would change in place."""

    def __init__(self, source: str, namespace: Mapping[str, Any]) -> None:
        self.overwritten: set[str] = set()
        self.changed: set[str] = set()
        self._namespace = namespace
        self._scope: Scope = {}  # what the names that the code has bound may stand for
        self._top = self._scope
        self._globals: set[str] | None = None  # in a function, the names that it declares so
        self._defined: dict[str, ast.FunctionDef | ast.AsyncFunctionDef] = {}
        self._calls = 0
        with suppress(ValueError, RecursionError, MemoryError):
            for statement in statements_run_by(source):
                self.visit(statement)

    @property
    def notes(self) -> tuple[str, ...]:
        objects = {id(self._namespace[name]) for name in self.changed}
        aliases = {n for n, v in self._namespace.items() if id(v) in objects and n[:1] != "_"}
        lists = {"Overwrites": self.overwritten, "Changes in place": self.changed | aliases}
        return tuple(
            f"{verb}: {', '.join(sorted(names))}" for verb, names in lists.items() if names
        )

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._bind(node.id)

    def visit_Subscript(self, node: ast.Subscript | ast.Attribute) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._change(self._origins(node.value, through_tables=True))
        self.generic_visit(node)

    visit_Attribute = visit_Subscript

    def visit_Assign(self, node: ast.Assign) -> None:
        self.visit(node.value)
        for target in node.targets:
            self._assign(target, node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign | ast.NamedExpr) -> None:
        if node.value:
            self.visit(node.value)
            self._assign(node.target, node.value)

    visit_NamedExpr = visit_AnnAssign

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.visit(node.value)
        origins = self._origins(node.target)
        in_place = [o for o in origins if self._has(o[0], "__iadd__", "__ior__") and o[1]]
        if in_place and isinstance(node.target, ast.Name):
            self._change(in_place)
        else:
            self.visit(node.target)

    def visit_For(self, node: ast.For | ast.AsyncFor) -> None:
        self.visit(node.iter)
        self._bind_all(node.target, self._items(node.iter))
        self._maybe(node.body, node.orelse)

    visit_AsyncFor = visit_For

    def visit_If(self, node: ast.If | ast.While) -> None:
        self.visit(node.test)
        self._maybe(node.body, node.orelse)

    visit_While = visit_If

    def visit_ListComp(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    ) -> None:
        outer = dict(self._scope)
        for each in node.generators:
            self.visit(each.iter)
            self._scope.update(dict.fromkeys(names_bound(each.target), self._items(each.iter)))
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        for child in [*(test for each in node.generators for test in each.ifs), *results]:
            self.visit(child)
        self._scope.clear()
        self._scope.update(outer)

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self._bind(node.name)
        self._defined[node.name] = node
        self._follow(node.args, node.body, {})  # it may be passed on, and called from anywhere

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self._follow(node.args, [node.body], {})

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._bind(node.name)
        self._follow(None, node.body, {})

    def visit_Global(self, node: ast.Global) -> None:
        if self._globals is not None:
            self._globals.update(node.names)

    def visit_alias(self, node: ast.alias) -> None:
        self._bind(node.asname or node.name.partition(".")[0])

    def visit_ExceptHandler(self, node: ast.ExceptHandler | ast.MatchAs | ast.MatchStar) -> None:
        if node.name:
            self._bind(node.name)
        self.generic_visit(node)

    visit_MatchAs = visit_MatchStar = visit_ExceptHandler

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        function, name = node.func, last_name(node.func)
        owners = self._origins(function.value) if isinstance(function, ast.Attribute) else ()
        self._change(each for each in owners if self._is_changing_method(each, name))
        for keyword in node.keywords:
            is_off = isinstance(keyword.value, ast.Constant) and not keyword.value.value
            if keyword.arg in _IN_PLACE_KEYWORDS and not is_off:
                self._change(self._origins(function, through_tables=True))
            elif keyword.arg == "out":
                self._change(self._origins(keyword.value))
        is_containers_own = any(self._kind(owner) is not Kind.OBJECT for owner, _ in owners)
        if name in _FUNCTIONS.split() and node.args and not is_containers_own:
            self._change(self._origins(node.args[0]))
        if isinstance(function, ast.Name) and (definition := self._definition(name)):
            positional = [each.arg for each in definition.args.posonlyargs + definition.args.args]
            given = dict(zip(positional, node.args, strict=False))
            given |= {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
            arguments = {parameter: self._origins(value) for parameter, value in given.items()}
            self._follow(definition.args, definition.body, arguments)

    def _definition(self, name: str) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
        self._calls += 1
        function = self._namespace.get(name)
        is_notebook_s = type(function) is FunctionType and function.__module__ == "__main__"
        if name not in self._defined and is_notebook_s:
            with suppress(OSError, SyntaxError, TypeError):
                match parsed(textwrap.dedent(inspect.getsource(function))):  # type: ignore[arg-type]
                    case [ast.FunctionDef() | ast.AsyncFunctionDef() as found]:
                        self._defined[name] = found
        if name not in self._defined:
            self._calls -= 1
        return self._defined.get(name) if self._calls <= _MAX_CALLS else None

    def _follow(
        self, parameters: ast.arguments | None, body: Iterable[ast.AST], arguments: Scope
    ) -> None:
        outer = self._scope, self._globals
        own = ast.walk(parameters) if parameters else ()
        unknown: Scope = {each.arg: frozenset() for each in own if isinstance(each, ast.arg)}
        self._scope, self._globals = self._top | unknown | arguments, set()
        for node in body:
            self.visit(node)
        self._scope, self._globals = outer

    def _maybe(self, *blocks: list[ast.stmt]) -> None:
        """After a block that may not run, a name may still stand for what it did before."""
        for block in blocks:
            before = dict(self._scope)
            for node in block:
                self.visit(node)
            for name in self._scope:
                self._scope[name] |= before.get(name, self._variable(name))

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Tuple(elts=names), ast.Tuple(elts=values) if len(names) == len(values):
                for name, origins in zip(names, list(map(self._origins, values)), strict=True):
                    self._bind_all(name, origins)
            case ast.Tuple() | ast.List(), _:
                self._bind_all(target, self._items(value))
            case _:
                self._bind_all(target, self._origins(value))

    def _bind_all(self, target: ast.expr, origins: frozenset[Origin]) -> None:
        self.visit(target)
        self._scope.update(dict.fromkeys(names_bound(target), origins))

    def _bind(self, name: str) -> None:
        self._scope[name] = frozenset()
        is_global = self._globals is None or name in self._globals
        # Importing a module again is not worth a warning.
        if is_global and name in self._namespace and self._kind(name) is not Kind.MODULE:
            self.overwritten.add(name)

    def _change(self, origins: Iterable[Origin]) -> None:
        self.changed.update(name for name, _ in origins)

    def _origins(self, node: ast.expr, through_tables: bool = False) -> frozenset[Origin]:
        """The variables that an expression's value may be, or be part of."""
        match node:
            case ast.Name(id=name):
                return self._scope.get(name, self._variable(name))
            case ast.Subscript(value=whole) | ast.Attribute(value=whole):
                return self._inside(self._origins(whole, through_tables), through_tables)
            case ast.Call(func=ast.Attribute(value=whole, attr=method)) if method in _VIEWS:
                return self._inside(self._origins(whole))
            case ast.Call(func=function, args=given) if last_name(function) in _WRAPPERS:
                return self._inside(frozenset().union(*map(self._origins, given)))
            case ast.IfExp(body=one, orelse=other):
                return self._origins(one) | self._origins(other)
        return frozenset()

    def _items(self, node: ast.expr) -> frozenset[Origin]:
        if isinstance(node, ast.Tuple | ast.List):
            return frozenset().union(*map(self._origins, node.elts))
        return self._inside(self._origins(node))

    def _inside(self, origins: frozenset[Origin], tables: bool = False) -> frozenset[Origin]:
        """What is taken out of a table is a copy."""
        return frozenset(
            (name, False) for name, _ in origins if tables or self._kind(name) not in kinds.TABLES
        )

    def _variable(self, name: str) -> frozenset[Origin]:
        if name in self._namespace and self._kind(name) not in _UNCHANGING:
            return frozenset({(name, True)})
        return frozenset()

    def _is_changing_method(self, origin: Origin, method: str) -> bool:
        name, is_itself = origin
        methods = _METHODS.get(self._kind(name), _OTHER_METHODS).split()
        is_known = method in methods or method in _SPECIAL_METHODS
        return is_known and (not is_itself or self._has(name, method))

    def _kind(self, name: str) -> Kind:
        return kinds.kind_of(self._namespace[name])

    def _has(self, name: str, *methods: str) -> bool:
        cls = type(self._namespace[name])
        return any(kinds.class_attribute(cls, each) is not kinds.MISSING for each in methods)
