"""Whether a statement surely did nothing but bind names, print or draw.

`code_effects` guesses what code will change, for a warning. This must never be wrong the other
way, so it knows only what is harmless: the reading functions below, applied to plain data.
"""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from ...core.performed import Effect
from ...values.describe import kinds
from ...values.describe.kinds import Kind
from .code_effects import last_name

_BUILT_INS = """
abs all any bool dict dir divmod enumerate exit filter float format frozenset int isinstance len
list map max min open quit range repr reversed round set sorted str sum tuple type zip
"""
_READERS = """
Categorical Counter DataFrame Index Series Timedelta Timestamp agg aggregate alias all any apply
arange argmax argmin argsort array assign astype average between bincount cast clip col concat
concatenate contains copy corr corrcoef count cov crosstab cumsum cut date_range describe diff
dot drop drop_duplicates drop_nulls dropna duplicated endswith eq exit explode extract ffill
fill_null fillna filter first flatten format ge get get_dummies group_by groupby gt head histogram
idxmax idxmin index info interpolate isin isna isnull items iterrows itertuples join keys last le
len linspace lower lt map mask max mean median melt merge min mode ne nlargest notna notnull
nsmallest nunique ones pct_change percentile pivot pivot_table polyfit prod qcut quantile query rank
read read_csv read_excel read_json read_parquet reindex rename replace resample reset_index reshape
rolling round select select_dtypes set_index shift size skew sleep sort_index sort_values split
stack startswith std strftime strip sum tail to_datetime to_dict to_frame to_list to_numeric
to_numpy to_period tolist transform transpose unique unstack upper value_counts values var where
with_columns zeros
"""
# A second argument is where NumPy puts the result, or pandas the text.
_READERS_OF_ONE = "abs ceil exp floor isnan log log10 log1p log2 sqrt"
_READERS_OF_NONE = "to_markdown to_string"
# Handed to `apply` or `map`, these would be called.
_CHANGING = """
add append clear discard extend fill insert pop popitem put random remove resize reverse sample
setdefault shuffle sort update
"""
_RISKY_KEYWORDS = "buf copy file in_place inplace mode out overwrite_input"
_LIBRARIES = "collections math numpy pandas polars statistics sys time"
_PLOTTING = "matplotlib.pyplot seaborn"
_PLOTS = "plot hist boxplot"  # methods of a table
# These write files, change settings that last, or take random numbers.
_BEYOND_DRAWING = re.compile(
    r"savefig|imsave|rc\w*|style|use|ion|ioff|switch_backend|xkcd|set_cmap|close|connect|canvas"
    r"|to\w+|write\w*|dump|set_(theme|style|context|palette|color_codes)|reset\w+|(strip|cat|reg|lm|resid)plot"
)
_LAZY = "enumerate filter iterrows items itertuples map open read_csv read_json reversed zip"
_NEW_TABLES = "DataFrame assign copy drop dropna merge read_csv read_excel read_parquet reset_index"
_DATA = (Kind.SCALAR, Kind.TEXT, Kind.PRINTABLE, Kind.NUMPY_SCALAR, Kind.ARRAY, *kinds.TABLES)
_MOST_ITEMS, _DEEPEST = 10_000, 3


class StatementEffects:
    """Takes the statements that ran in order, given the variables as the last of them left them."""

    def __init__(self, statements: Sequence[ast.stmt], namespace: Mapping[str, Any]) -> None:
        self._namespace = namespace
        self._last_bound = {
            name: place for place, node in enumerate(statements) for name in names_bound(node)
        }
        self._place = 0
        self._made: dict[str, Effect] = {}  # what harmless statements bound, and how
        self._unshared: set[str] = set()  # new tables that no other name can reach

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
        self._note(node, effect, binds)
        return effect, binds

    def of(self, parts: Iterable[ast.AST]) -> Effect:
        """The effect of these parts of the next statement."""
        nodes = [node for part in parts for node in ast.walk(part)]
        own = self._loop_names(nodes)
        effects = (self._of_node(node, own) for node in nodes)
        return max(effects, key=lambda effect: effect.value, default=Effect.NONE)

    def draws(self, node: ast.stmt) -> bool:
        """Whether it would have drawn, had it run."""
        return any(self._of_node(each, set()) is Effect.DRAWS for each in ast.walk(node))

    def _note(self, node: ast.stmt, effect: Effect, binds: frozenset[str]) -> None:
        words = {last_name(each) for each in ast.walk(node)}
        is_lazy = any(isinstance(each, ast.GeneratorExp | ast.Lambda) for each in ast.walk(node))
        is_lazy |= not words.isdisjoint(_LAZY.split())
        is_new_column = isinstance(node, ast.Assign) and not names_bound(node)
        if effect is Effect.UNKNOWN or (binds and not is_new_column):
            self._unshared -= words
        for name in names_bound(node):
            self._made.pop(name, None)
        if isinstance(node, ast.Assign) and effect is not Effect.UNKNOWN:
            if not is_lazy:
                self._made |= dict.fromkeys(names_bound(node), effect)
            match node:
                case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(attr=method), keywords=k)):
                    is_table = kinds.kind_of(self._namespace.get(name)) is Kind.PANDAS
                    is_deep = all(each.arg != "deep" for each in k)
                    if method in _NEW_TABLES.split() and is_table and is_deep:
                        self._unshared.add(name)
        self._place += 1

    def _loop_names(self, nodes: list[ast.AST]) -> set[str]:
        """Their values come from what the same statement reads, unless they also had one before."""
        loops = (node for node in nodes if isinstance(node, ast.For | ast.comprehension))
        names = {name for loop in loops for name in names_bound(loop.target)}
        names |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        return {name for name in names if is_plain(self._namespace.get(name))}

    def _of_node(self, node: ast.AST, own: set[str]) -> Effect:
        match node:
            case ast.Name(id=name, ctx=ast.Load()) if name not in own:
                return self._of_reading(name)
            case ast.Call():
                return self._of_call(node)
            case ast.Attribute(ctx=ast.Load(), attr=name):
                is_risky = name in _CHANGING.split() or name.startswith("_")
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
        value = self._namespace[name]
        if kinds.kind_of(value) is Kind.MODULE:
            module = vars(value).get("__name__")
            if module in _PLOTTING.split():
                return Effect.DRAWS
            return Effect.NONE if module in _LIBRARIES.split() else Effect.UNKNOWN
        if kinds.library(type(value)) == "IPython" and name in ("exit", "quit"):
            return Effect.NONE
        return Effect.NONE if is_plain(value) else Effect.UNKNOWN

    def _of_built_in(self, name: str) -> Effect:
        if name in ("print", "display"):
            return Effect.PRINTS if name == "print" else Effect.DISPLAYS
        is_known = name in _BUILT_INS.split() or name.endswith(("Error", "Exception", "Exit"))
        return Effect.NONE if is_known or not hasattr(builtins, name) else Effect.UNKNOWN

    def _of_call(self, call: ast.Call) -> Effect:
        name, count = last_name(call.func), len(call.args)
        if any(each.arg is None or each.arg in _RISKY_KEYWORDS.split() for each in call.keywords):
            return Effect.UNKNOWN
        if isinstance(call.func, ast.Name):
            is_own = name in self._last_bound or (name == "open" and count > 1)
            return Effect.UNKNOWN if is_own else Effect.NONE
        path = [last_name(each) for each in _chain(call.func)]
        draws = not set(path).isdisjoint(_PLOTS.split())
        if draws or (path[-1] and self._of_reading(path[-1]) is Effect.DRAWS):
            sets_theme = name == "set" and path[-1] not in self._made
            is_beyond = sets_theme or any(map(_BEYOND_DRAWING.fullmatch, path[:-1]))
            return Effect.UNKNOWN if is_beyond else Effect.DRAWS
        is_reader = (
            name in _READERS.split()
            or (name in _READERS_OF_ONE.split() and count <= 1)
            or (name in _READERS_OF_NONE.split() and not count)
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


def names_bound(node: ast.AST) -> frozenset[str]:
    """The variables that a statement may bind or delete. A `*` stands for any."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return frozenset({node.name})
        case ast.alias():
            return frozenset({node.asname or node.name.partition(".")[0]})
        case ast.Name() if not isinstance(node.ctx, ast.Load):
            return frozenset({node.id})
        case ast.comprehension():
            return frozenset().union(*map(names_bound, node.ifs))
    return frozenset().union(*map(names_bound, ast.iter_child_nodes(node)))


def _chain(node: ast.AST) -> Iterator[ast.AST]:
    """From `a.b[0].c` down to `a`."""
    yield node
    match node:
        case ast.Attribute(value=inner) | ast.Subscript(value=inner) | ast.Call(func=inner):
            yield from _chain(inner)
