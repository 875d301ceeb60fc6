"""What stays of code that failed. A statement goes only if no value or result can depend on it."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...core.performed import Cut, Effect
from ...system.python_text import commented, indented, parsed
from ...values.describe import kinds
from ...values.describe.kinds import Kind
from ...values.quotations import names_in
from ..code.names import names_bound, surely_bound
from ..code.statement_effects import is_figure, is_plain
from ..replay.statements import statements_of

_STOPS = ("KeyboardInterrupt", "BaseException")
_READS_ANY_NAME = {"eval", "exec", "get_ipython", "globals", "locals", "vars", "dir"}
_NEW_FIGURE = re.compile(r"\.(subplots|figure)\(")
_SHOWN = re.compile(r"\.show\(")
_METHOD = re.compile(r"\.(\w+)\(")


@dataclass
class Sequel:
    """The code that ran later in the turn. It is gathered from the end backwards."""

    namespace: Mapping[str, Any]
    rebound: set[str] = field(default_factory=set)  # before anything can read them
    looped: set[str] = field(default_factory=set)  # likewise, unless their loop had no round
    first: str = ""  # the code that ran next

    def add(self, source: str) -> None:
        statements = parsed(source)
        if statements is None:
            self.rebound, self.looped = set(), set()
        self.first = source
        for node in reversed(statements or ()):
            reads = _reads(node)
            self.rebound = (self.rebound | surely_bound(node)) - reads
            self.looped -= reads
            if isinstance(node, ast.For) and not node.orelse:
                self.looped |= names_bound(node.target) - _reads(node.iter)
            if any(map(self._may_read_others, reads)):
                self.rebound, self.looped = set(), set()

    def overwrites(self, name: str, cut: Cut) -> bool:
        """A loop has had a round if its variable no longer holds what the failed code gave it."""
        has_changed = cut.identities.get(name) != id(self.namespace.get(name))
        return name in self.rebound or (name in self.looped and has_changed)

    def copy(self) -> "Sequel":
        return replace(self, rebound=set(self.rebound), looped=set(self.looped))

    def _may_read_others(self, name: str) -> bool:
        """As a function of the notebook does, or an object that holds one."""
        value = self.namespace.get(name)
        if _is_library_code(value) or is_figure(value) or is_plain(value):
            return name in _READS_ANY_NAME
        return name not in ("exit", "quit")


@dataclass(frozen=True)
class Remains:
    source: str
    has_its_displays: bool
    gap: str = ""


def remains_of(cut: Cut, sequel: Sequel, is_quoted: bool) -> Remains:
    """`is_quoted` says that the answer took a figure from what the code printed."""
    ran = cut.statements
    repeated = set(_repeated(cut, sequel.first))
    redrawn = set(_redrawn(cut, repeated, sequel.first))
    kept = _needed(cut, sequel.copy(), repeated, redrawn, is_quoted)
    if not redrawn.isdisjoint(kept):  # half of a figure's statements would draw another figure
        kept = _needed(cut, sequel.copy(), repeated, set(), is_quoted)
    lines, gap = [ran[place].source for place in kept], ""
    if cut.unfinished and len(cut.finished) in kept:
        if cut.error in _STOPS:
            gap = "A statement was stopped while it ran, and what it had done by then is left out."
            lines[-1] = commented(f"{gap}\n{lines[-1]}")
        else:
            lines[-1] = (
                "try:  # This failed, but may have had an effect first.\n"
                f"{indented(lines[-1])}\nexcept {cut.error}:\n    pass"
            )
    dropped = (each for place, each in enumerate(cut.finished) if place not in kept)
    shown = all(each.effect not in (Effect.DISPLAYS, Effect.DRAWS) for each in dropped)
    return Remains("\n".join(lines), shown and bool(lines), gap)


def _needed(
    cut: Cut, sequel: Sequel, repeated: set[int], redrawn: set[int], is_quoted: bool
) -> list[int]:
    kept = []
    for place, each in reversed(list(enumerate(cut.statements))):
        is_finished = place < len(cut.finished)
        match each.effect:
            case Effect.NONE:  # another import of the name may not load the same module
                is_import = is_finished and "import" in names_in(each.source)
                is_idle = not is_import or place in repeated
            case Effect.PRINTS:
                is_idle = not is_quoted or place in repeated
            case Effect.DISPLAYS:
                is_idle = place in repeated or not (is_finished or each.binds)
            case Effect.DRAWS:
                is_idle = place in redrawn or not (is_finished or each.binds)
            case Effect.UNKNOWN:
                is_idle = False
        if not (is_idle and all(sequel.overwrites(name, cut) for name in each.binds)):
            kept.append(place)
            sequel.add(each.source if is_finished else f"if ...:\n{indented(each.source)}")
    return kept[::-1]


def _repeated(cut: Cut, retry: str) -> Iterator[int]:
    """After any effect, the same statement may show something else."""
    again = {each.digest for each in statements_of(retry)}
    has_effects = any(each.effect is Effect.UNKNOWN for each in cut.statements)
    for place, each in enumerate(cut.finished):
        is_there = all(statement.digest in again for statement in statements_of(each.source))
        if is_there and (each.effect is Effect.NONE or not has_effects):
            yield place


def _redrawn(cut: Cut, repeated: set[int], retry: str) -> Iterator[int]:
    """The statements of each figure that the retry draws again. Unknown code may draw too."""
    ran = cut.statements
    figures: list[list[int]] = [[]]
    for place, each in enumerate(ran):
        if each.effect is Effect.UNKNOWN:
            figures[-1].append(place)
        elif each.effect is Effect.DRAWS:
            if _NEW_FIGURE.search(each.source):
                figures.append([])
            figures[-1].append(place)
            if _SHOWN.search(each.source):
                figures.append([])
    for places in figures:
        sources = [ran[place].source for place in places if place < len(cut.finished)]
        methods = {name for source in sources for name in _METHOD.findall(source)}
        is_half_drawn = len(cut.finished) in places
        is_redrawn = is_half_drawn and methods - {"subplots", "figure"} <= names_in(retry)
        is_known = all(ran[place].effect is Effect.DRAWS for place in places)
        if is_known and (is_redrawn or repeated.issuperset(places)):
            yield from places


def _is_library_code(value: object) -> bool:
    if kinds.kind_of(value) is Kind.ESTIMATOR and "Pipeline" not in kinds.type_name(value):
        value = type(value)
    if kinds.kind_of(value) in (Kind.CLASS, Kind.FUNCTION):
        return str(getattr(value, "__module__", "")).startswith("sklearn.")
    return kinds.kind_of(value) is Kind.MODULE


def _reads(node: ast.AST) -> set[str]:
    """Words in strings count, since `query` and the magics look names up."""
    words: set[str] = set()
    for each in ast.walk(node):
        match each:
            case ast.Name(name, ast.Load() | ast.Del()) | ast.AugAssign(ast.Name(name)):
                words.add(name)
            case ast.Attribute(attr=name):
                words.add(name)
            case ast.Constant(str(text)):
                words |= names_in(text)
    return words
