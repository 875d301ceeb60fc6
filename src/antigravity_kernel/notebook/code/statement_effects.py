"""Whether a statement surely did nothing but bind names, print or draw.

`code_effects` guesses what code will change, for a warning. This must never be wrong the other
way, so it knows only what is harmless: known reading functions, applied to plain data.
"""

import ast
import builtins
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from ...core.performed import Effect
from ...values.describe import kinds
from ...values.describe.kinds import Kind
from . import harmless_names as known
from .names import last_name, names_bound

_DATA = (Kind.SCALAR, Kind.TEXT, Kind.PRINTABLE, Kind.NUMPY_SCALAR, Kind.ARRAY, *kinds.TABLES)
_MOST_ITEMS, _DEEPEST = 10_000, 3


class StatementEffects:
    """Takes the statements that ran in order, given the variables as the last of them left them."""

    def __init__(
        self,
        statements: Sequence[ast.AST],
        namespace: Mapping[str, Any],
        took_random_numbers: bool = True,
    ) -> None:
        self._namespace, self._took_random_numbers = namespace, took_random_numbers
        self._last_bound = {
            name: place for place, node in enumerate(statements) for name in names_bound(node)
        }
        self._place = 0
        self._made: dict[str, Effect] = {}  # what harmless statements bound, and how
        self._unshared: set[str] = set()  # new tables that no other name can reach
        self._estimators: set[str] = set()  # new ones, any of which may hold another

    def next(self, node: ast.stmt) -> tuple[Effect, frozenset[str]]:
        """The next statement's effect, and the names whose values it set."""
        binds, effect = names_bound(node), Effect.NONE
        match node:
            case ast.Import() | ast.ImportFrom() if "*" not in binds:
                pass
            case ast.FunctionDef(decorator_list=[]):
                effect = self.of([node.args, *filter(None, [node.returns])])
            case ast.Assign([ast.Subscript(ast.Name(table), key)]) if table in self._unshared:
                effect, binds = self.of([key, node.value]), binds | {table}
            case _:
                effect = self.of([node])
        binds |= self.refitted([node])
        self._note(node, effect, binds)
        return effect, binds

    def of(self, parts: Iterable[ast.AST]) -> Effect:
        """The effect of these parts of the next statement."""
        nodes = [node for part in parts for node in ast.walk(part)]
        made, self._made = self._made, self._made | self._loop_names(nodes)
        effect = max(map(self._of_node, nodes), key=lambda each: each.value, default=Effect.NONE)
        self._made = made
        return effect

    def refitted(self, parts: Iterable[ast.AST]) -> frozenset[str]:
        """The estimators that these parts may change."""
        words = (last_name(node) for part in parts for node in ast.walk(part))
        return frozenset(() if self._estimators.isdisjoint(words) else self._estimators)

    def draws(self, node: ast.stmt) -> bool:
        """Whether it would have drawn, had it run."""
        return any(self._of_node(each) is Effect.DRAWS for each in ast.walk(node))

    def _note(self, node: ast.stmt, effect: Effect, binds: frozenset[str]) -> None:
        words = {last_name(each) for each in ast.walk(node)}
        is_lazy = any(isinstance(each, ast.GeneratorExp | ast.Lambda) for each in ast.walk(node))
        is_lazy |= not words.isdisjoint(known.LAZY)
        is_new_column = isinstance(node, ast.Assign) and not names_bound(node)
        if effect is Effect.UNKNOWN or (binds and not is_new_column):
            self._unshared -= words
        for name in names_bound(node):
            self._made.pop(name, None)
        if isinstance(node, ast.Assign) and effect is not Effect.UNKNOWN:
            if not is_lazy:
                self._made |= dict.fromkeys(names_bound(node), effect)
                if not self._estimators.isdisjoint(words) or any(map(self._is_scikit_learn, words)):
                    self._estimators |= {n for n in binds if not is_plain(self._namespace.get(n))}
            match node:
                case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(attr=method), keywords=k)):
                    is_table = kinds.kind_of(self._namespace.get(name)) is Kind.PANDAS
                    is_deep = all(each.arg != "deep" for each in k)
                    if method in known.NEW_TABLES and is_table and is_deep:
                        self._unshared.add(name)
        self._place += 1

    def _loop_names(self, nodes: list[ast.AST]) -> dict[str, Effect]:
        """Their values come from what the same statement reads, unless they also had one before."""
        loops = (node for node in nodes if isinstance(node, ast.For | ast.comprehension))
        names = {name for loop in loops for name in names_bound(loop.target)}
        names |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        values = {name: self._namespace.get(name) for name in names}
        plain = {name: Effect.NONE for name, value in values.items() if is_plain(value)}
        return plain | {name: Effect.DRAWS for name, value in values.items() if is_figure(value)}

    def _of_node(self, node: ast.AST) -> Effect:
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                return self._of_reading(name)
            case ast.Call():
                return self._of_call(node)
            case ast.Attribute(ctx=ast.Load(), attr=name):
                is_risky = name in known.CHANGING or name.startswith("_")
                return Effect.UNKNOWN if is_risky else Effect.NONE
            case ast.Subscript(ctx=ast.Load()):
                return Effect.NONE
            case ast.Attribute() | ast.Subscript() | ast.AugAssign() | ast.Delete() | ast.Await():
                return Effect.UNKNOWN
            case ast.Expr() | ast.Assign() | ast.AnnAssign() | ast.For() | ast.If() | ast.Pass():
                return Effect.NONE
            case ast.Raise() | ast.Assert() | ast.Break() | ast.Continue():
                return Effect.NONE
        return Effect.UNKNOWN if isinstance(node, ast.stmt) else Effect.NONE

    def _of_reading(self, name: str) -> Effect:
        if name in self._made:
            return Effect.DRAWS if self._made[name] is Effect.DRAWS else Effect.NONE
        if self._last_bound.get(name, -1) >= self._place:  # what it held then cannot be seen now
            return Effect.UNKNOWN
        if name not in self._namespace:
            return self._of_built_in(name)
        if self._is_scikit_learn(name):
            return Effect.NONE
        value = self._namespace[name]
        if kinds.kind_of(value) is Kind.MODULE:
            module = vars(value).get("__name__")
            if module in known.PLOTTING:
                return Effect.DRAWS
            return Effect.NONE if module in known.LIBRARIES else Effect.UNKNOWN
        if kinds.library(type(value)) == "IPython" and name in ("exit", "quit"):
            return Effect.NONE
        return Effect.NONE if is_plain(value) else Effect.UNKNOWN

    def _is_scikit_learn(self, name: str) -> bool:
        """A class or a function of it. Given no seed, they take from NumPy's random numbers."""
        value = self._namespace.get(name)
        if self._took_random_numbers or kinds.kind_of(value) not in (Kind.CLASS, Kind.FUNCTION):
            return False
        is_its = str(getattr(value, "__module__", "")).startswith("sklearn.")
        return is_its and not known.BEYOND_FITTING.match(getattr(value, "__name__", ""))

    def _of_built_in(self, name: str) -> Effect:
        if name in ("print", "display"):
            return Effect.PRINTS if name == "print" else Effect.DISPLAYS
        is_known = name in known.BUILT_INS or name.endswith(("Error", "Exception", "Exit"))
        return Effect.NONE if is_known or not hasattr(builtins, name) else Effect.UNKNOWN

    def _of_call(self, call: ast.Call) -> Effect:
        name, count = last_name(call.func), len(call.args)
        if any(each.arg is None or each.arg in known.RISKY_KEYWORDS for each in call.keywords):
            return Effect.UNKNOWN
        if isinstance(call.func, ast.Name):
            is_own = name in self._last_bound and not self._is_scikit_learn(name)
            return Effect.UNKNOWN if is_own or (name == "open" and count > 1) else Effect.NONE
        path = [last_name(each) for each in _chain(call.func)]
        draws = not set(path).isdisjoint(known.PLOTS)
        if draws or (path[-1] and self._of_reading(path[-1]) is Effect.DRAWS):
            sets_theme = name == "set" and path[-1] not in self._made
            is_beyond = sets_theme or any(map(known.BEYOND_DRAWING.fullmatch, path[:-1]))
            return Effect.UNKNOWN if is_beyond else Effect.DRAWS
        is_reader = (
            name in known.READERS
            or (name in known.FITTING and not self._took_random_numbers)
            or (name in known.READERS_OF_ONE and count <= 1)
            or (name in known.READERS_OF_NONE and not count)
        )
        return Effect.NONE if is_reader else Effect.UNKNOWN


def is_plain(value: object, depth: int = _DEEPEST) -> bool:
    """Reading it runs none of the user's code, and uses nothing up."""
    if type(value) in (list, tuple, set, frozenset, dict):
        whole: Any = value
        items = [*islice(whole.values() if type(value) is dict else whole, _MOST_ITEMS + 1)]
        fits = depth > 0 and len(items) <= _MOST_ITEMS
        return fits and all(is_plain(item, depth - 1) for item in items)
    kind = kinds.kind_of(value)
    if kind is Kind.ARRAY and value.dtype.hasobject:  # type: ignore[attr-defined]
        return False
    return kind in _DATA and kinds.library(type(value)) != "main__"


def is_figure(value: Any) -> bool:
    """A figure or a part of one, or the array of axes that `subplots` gives."""
    if kinds.kind_of(value) is Kind.ARRAY and value.dtype.hasobject and value.size:
        value = value.flat[0]
    return kinds.kind_of(value) is Kind.FIGURE


def _chain(node: ast.AST) -> Iterator[ast.AST]:
    """From `a.b[0].c` down to `a`."""
    yield node
    match node:
        case ast.Attribute(value=inner) | ast.Subscript(value=inner) | ast.Call(func=inner):
            yield from _chain(inner)
