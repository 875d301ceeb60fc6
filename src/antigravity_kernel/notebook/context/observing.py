"""The notebook's variables and cells as they stand, without their secrets."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from ...core.agent import Agent
from ...models.tape import portable
from ...system.output_text import without_timings
from ...values.content import shorten
from ...values.describe.fingerprints import fingerprint
from ...values.failures import without_locations
from ..cell_kinds import is_users_code
from ..cell_log import Cell, CellLog
from ..page.view import PageCell, PageView
from ..replay.format_1 import FACT_BYTES
from ..replay.outputs import CodeOutput
from ..replay.present import Source, Variable
from .libraries import libraries_of

_MOST_WRITTEN = 5000  # cells whose redacted text is remembered


@dataclass(frozen=True)
class ObservedCell:
    source: Source
    digest: str
    printed: str = ""
    error: str = ""
    output: CodeOutput | None = None  # if it has run

    def text(self, output_chars: int = 900) -> str:
        """As a prompt tells it."""
        is_code = self.source.kind == "code"
        language = "python" if is_code else self.source.kind
        text = f"```{language}\n{shorten(self.source.text, 1500)}\n```"
        if is_code and self.output is None:
            text += "\nNot run."
        if self.printed:
            text += f"\nOutput:\n{shorten(self.printed, output_chars)}"
        if self.error:
            text += f"\nError:\n{shorten(self.error, 900)}"
        return text


@dataclass(frozen=True)
class Observation:
    variables: dict[str, Variable]  # newest first
    withheld: dict[str, Any]  # the variables that a turn made which is not above
    cells: dict[str, ObservedCell]  # those above that a prompt may tell of, in the page's order
    libraries: dict[str, str]  # their versions


class Observer:
    def __init__(self, shell: Any, log: CellLog, agent: Agent) -> None:
        self._shell, self._log, self._secrets = shell, log, agent.secrets
        self._folder = str(agent.workspace.root)
        self._executions: WeakKeyDictionary[Cell, ObservedCell] = WeakKeyDictionary()
        self._written: dict[tuple[str, str], ObservedCell | None] = {}
        self._learnt: WeakSet[Cell] = WeakSet()

    def learn_secrets(self) -> None:
        """From the cells that are new, oldest first, since each may build on those before."""
        for cell in list(self._log.cells.values()):
            if cell not in self._learnt:
                self._learnt.add(cell)
                self._secrets.learn_code(cell.source)

    def observe(self, view: PageView, mode: str, withheld: Collection[str]) -> Observation:
        values = dict(self._variables()) if mode != "off" else {}
        variables = {
            name: self._variable(name, value, mode)
            for name, value in values.items()
            if name not in withheld
        }
        cells = dict(self._cells(view)) if mode == "full" else {}
        libraries = libraries_of(list(self._shell.user_ns.values())) if mode == "full" else {}
        not_above = {name: value for name, value in values.items() if name in withheld}
        return Observation(variables, not_above, cells, libraries)

    def sources(self, cells: Iterable[PageCell]) -> Iterator[Source]:
        """The user's own among these, as the page has them."""
        for cell in cells:
            if cell.ran and cell.ran.source == cell.source:
                observed = self._execution(cell.ran) if cell.ran.is_code else None
            else:
                observed = self._as_written(cell)
            if observed:
                yield observed.source

    def shown_texts(self) -> Iterator[str]:
        """What cells have put on the page, newest first."""
        if current := self._log.current:
            yield self._secrets.redact(current.source)
        for cell in reversed(list(self._log.cells.values())):
            observed = self._execution(cell)
            yield from (observed.source.text, observed.printed, observed.error)

    def _variables(self) -> Iterator[tuple[str, Any]]:
        """The user's own, newest first."""
        hidden = self._shell.user_ns_hidden
        for name, value in reversed(list(self._shell.user_ns.items())):
            kind = type(value)
            if not isinstance(name, str) or name.startswith("_") or issubclass(kind, ModuleType):
                continue
            if not (name in hidden and hidden[name] is value) and not _is_ours(kind, value):
                yield name, self._secrets.screen(name, value) if kind is str else value

    def _variable(self, name: str, value: Any, mode: str) -> Variable:
        # A secret's digest would let a reader of the notebook check guesses.
        is_placeholder = type(value) is str and "[secret:" in value
        if mode == "names" or is_placeholder or self._secrets.holds_typed(name, value):
            return Variable(value, _fact(name, ""), is_final=True)
        is_text = type(value) is str or issubclass(type(value), PurePath)
        if is_text and self._folder in str(value):  # it holds the same in another folder
            return Variable(value, _fact(name, portable(str(value), self._folder)), is_final=True)
        return Variable(value, _fact(name, fingerprint(value)), is_final=False)

    def _cells(self, view: PageView) -> Iterator[tuple[str, ObservedCell]]:
        """Code that has run, and all else that stands since the prompt before this one."""
        last_prompt = max((n for n, cell in enumerate(view.above) if cell.marks), default=-1)
        for number, cell in enumerate(view.above):
            if cell.ran:
                if cell.ran.is_code:
                    yield cell.ran.key, self._execution(cell.ran)
            elif number > last_prompt and (observed := self._as_written(cell)):
                yield cell.id or cell.source, observed

    def _execution(self, cell: Cell) -> ObservedCell:
        if cell not in self._executions:
            source = self._secrets.redact(cell.source.strip())
            printed = self._secrets.redact(cell.timed_output, cell.source)
            error = self._secrets.redact(cell.error, cell.source)
            fact = _fact(source, without_timings(printed), without_locations(error))
            # A traceback's line numbers move with every comment.
            given = "\n".join(filter(None, [printed, error.strip().rpartition("\n")[2]]))
            output = CodeOutput(
                source, portable(given, self._folder), cell.started, cell.ended, fact
            )
            observed = ObservedCell(Source("code", source), fact, printed, error, output)
            self._executions[cell] = observed
        return self._executions[cell]

    def _as_written(self, cell: PageCell) -> ObservedCell | None:
        """Markdown, or code that has not run. None for a prompt, and for a raw or empty cell."""
        if (key := (cell.kind, cell.source)) not in self._written:
            if len(self._written) > _MOST_WRITTEN:
                self._written.clear()
            self._written[key] = None
            if cell.source.strip() and (cell.kind == "markdown" or self._is_users_code(cell)):
                if cell.kind == "code":
                    self._secrets.learn_code(cell.source)
                source = self._secrets.redact(cell.source.strip())
                observed = ObservedCell(Source(cell.kind, source), _fact(cell.kind, source))
                self._written[key] = observed
        return self._written[key]

    def _is_users_code(self, cell: PageCell) -> bool:
        return cell.kind == "code" and is_users_code(self._shell, cell.source)


def _fact(*parts: str) -> str:
    text = "\0".join(parts).encode(errors="replace")
    return hashlib.blake2b(text, digest_size=FACT_BYTES).hexdigest()


def _is_ours(kind: type, value: Any) -> bool:
    """The agent, its turns and the names imported from us are no data. A map's results are."""
    owner = value if kind is type or kind.__name__ in ("function", "method") else kind
    module = owner.__module__
    return (
        isinstance(module, str)
        and module.startswith("antigravity_kernel")
        and not issubclass(kind, list)
    )
