"""What a prompt tells of the notebook: the difference from the last turn that was kept."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from ..core.events import Text, ToolCall
from ..core.history.journal import Entry
from ..core.history.turn_recording import FACT_BYTES
from ..jupyter.output_text import without_timings
from ..models.profile import Profile
from ..values.content import shorten
from ..values.describe.outlines import outline
from ..values.describe.summaries import BRIEF_CHARACTERS, brief, fingerprint, has_columns
from ..values.secrets.placeholders import PLACEHOLDER
from ..values.secrets.redaction import Secrets
from .cell_log import Cell, CellLog
from .page_text import PageText

_TABLE_CHARS = 2400
_RESTARTED = (
    "The kernel has restarted since the last turn, so the variables from then are gone "
    "unless they were made again."
)

# For each variable and cell, a digest of how it stands. In a difference, None means gone.
State = dict[tuple[str, str], bytes | None]


@dataclass(frozen=True)
class Snapshot:
    text: str
    facts: frozenset[bytes]
    difference: State


@dataclass(frozen=True)
class _Redacted:
    """A cell without its secrets."""

    source: str
    output: str
    error: str
    text: str  # trimmed for a prompt, and empty if the cell is no code of the user's
    fact: bytes


class ContextTracker:
    def __init__(self, shell: Any, page: CellLog, secrets: Secrets) -> None:
        self._shell, self._page, self._secrets = shell, page, secrets
        self._told: dict[str, State] = {}  # by turn, for those of this kernel
        self._cells: WeakKeyDictionary[Cell, _Redacted] = WeakKeyDictionary()
        self._learnt: WeakSet[Cell] = WeakSet()

    def variables(self) -> Iterator[tuple[str, Any]]:
        """The user's own, newest first."""
        hidden = self._shell.user_ns_hidden
        for name, value in reversed(list(self._shell.user_ns.items())):
            kind = type(value)
            if not isinstance(name, str) or name.startswith("_") or issubclass(kind, ModuleType):
                continue
            if not (name in hidden and hidden[name] is value) and not _is_ours(kind, value):
                yield name, self._secrets.screen(name, value) if kind is str else value

    def learn_secrets(self) -> None:
        """From the cells that are new, oldest first, since each may build on those before."""
        for cell in list(self._page.cells.values()):
            if cell not in self._learnt:
                self._learnt.add(cell)
                self._secrets.learn_code(cell.source)

    def snapshot(self, path: Sequence[Entry], mode: str, profile: Profile) -> Snapshot:
        before: State = {}
        for entry in path:
            if entry.id in self._told:
                before |= self._told[entry.id]
            else:
                before.clear()
        variables = dict(self.variables()) if mode != "off" else {}
        current = self._page.current
        cells = {
            key: cell
            for key, cell in reversed(self._page.cells.items())
            if mode == "full" and not (current and key == current.key) and self.cell_text(cell)
        }
        now: State = {("cell", key): self._redacted(cell).fact for key, cell in cells.items()}
        for name, value in variables.items():
            private = mode == "names" or self._is_secret(name, value)
            now["variable", name] = _fact(name, "" if private else fingerprint(value))
        changed = {key: fact for key, fact in now.items() if before.get(key) != fact}
        gone = []
        if mode != "off":
            gone = [key for key, fact in before.items() if fact and key not in now]
        names = [name for kind, name in changed if kind == "variable"]
        sections = []
        if path and path[-1].id not in self._told:
            sections.append(_RESTARTED)
        sections += self._describe(
            [cells[key] for kind, key in changed if kind == "cell"],
            {name: variables[name] for name in names},
            [name for kind, name in gone if kind == "variable"],
            PageText(self._page_texts(path)),
            mode,
            profile,
        )
        text = "<notebook>\n{}\n</notebook>".format("\n".join(sections)) if sections else ""
        return Snapshot(text, frozenset(filter(None, now.values())), changed | dict.fromkeys(gone))

    def told(self, entry: str, snapshot: Snapshot) -> None:
        self._told[entry] = snapshot.difference

    def cell_text(self, cell: Cell) -> str:
        """A cell's source and output, trimmed. Empty if it is no code of the user's."""
        return self._redacted(cell).text

    def _redacted(self, cell: Cell) -> _Redacted:
        if cell not in self._cells:
            source = self._secrets.redact(cell.source.strip())
            output = self._secrets.redact(cell.timed_output, cell.source)
            error = self._secrets.redact(cell.error, cell.source)
            text = f"```python\n{shorten(source, 1500)}\n```"
            if output:
                text += f"\nOutput:\n{shorten(output, 900)}"
            if error:
                text += f"\nError:\n{shorten(error, 900)}"
            fact = _fact(source, without_timings(output), error)
            self._cells[cell] = _Redacted(source, output, error, text if cell.is_code else "", fact)
        return self._cells[cell]

    def _is_secret(self, name: str, value: Any) -> bool:
        """A secret's digest would let a reader of shared recordings check guesses."""
        is_placeholder = type(value) is str and "[secret:" in value
        return is_placeholder or self._secrets.holds_typed(name, value)

    def _page_texts(self, path: Sequence[Entry]) -> Iterator[str]:
        if current := self._page.current:
            yield self._secrets.redact(current.source)
        for cell in reversed(list(self._page.cells.values())):
            redacted = self._redacted(cell)
            yield from (redacted.source, redacted.output, redacted.error)
        for entry in reversed(path):
            for item in entry.turn.items:
                if isinstance(item, ToolCall):
                    yield from (item.detail, item.result)
                elif isinstance(item, Text):
                    yield item.text

    def _lines(self, variables: Mapping[str, Any], page: PageText, room: int) -> list[str]:
        """A short line for as many as fit. Tables then share what is left, to name every column."""
        lines: list[str] = []
        tables: list[tuple[int, str]] = []
        most = min(room * 3 // 4, _TABLE_CHARS)
        for name, value in variables.items():
            line = self._line(name, value, page, BRIEF_CHARACTERS)
            # Some room is kept back, or a crowd of small variables would leave a table none.
            if len(line) > room - (most // 3 if tables else 0):
                break
            room -= len(line) + 1
            if has_columns(value):
                tables.append((len(lines), name))
            lines.append(line)
        for done, (position, name) in enumerate(tables):
            share = min(room // min(len(tables) - done, 2), most)
            limit = len(lines[position]) - len(name) - 2 + share
            if limit > BRIEF_CHARACTERS:
                line = self._line(name, variables[name], page, limit)
                room -= len(line) - len(lines[position])
                lines[position] = line
        return lines

    def _line(self, name: str, value: Any, page: PageText, table_limit: int) -> str:
        if type(value) is str and PLACEHOLDER.fullmatch(value):
            return f"{name}: {brief(value)}"
        return f"{name}: {self._secrets.redact(brief(value, page.has, table_limit), name)}"

    def _outline(
        self, cells: list[Cell], variables: Mapping[str, Any], page: PageText, profile: Profile
    ) -> Iterator[str]:
        """For a small model: tables first, and no cell but one that it may be asked about."""
        room, quarter = profile.context_chars, profile.context_chars // 4
        names = sorted(variables, key=lambda name: not has_columns(variables[name]))
        for position, name in enumerate(names):
            if has_columns(value := variables[name]):
                text = outline(value, page.has, room // 2, profile.quotes_cells)
                line = f"{name}: {self._secrets.redact(text, name)}"
            else:
                line = self._line(name, value, page, BRIEF_CHARACTERS)
            if (room := room - len(line) - 1) < quarter:
                yield f"Also: {_listed(names[position:], quarter // 2)}"
                break
            yield line
        if cells:
            newest = self._redacted(cells[0])
            # Beside a new table the output is mostly its first rows, which get taken for all of it.
            if newest.error or (newest.output and not any(map(has_columns, variables.values()))):
                yield shorten(newest.text, quarter)

    def _describe(
        self,
        cells: list[Cell],
        variables: Mapping[str, Any],
        gone: list[str],
        page: PageText,
        mode: str,
        profile: Profile,
    ) -> Iterator[str]:
        budget = profile.context_chars
        if gone:
            yield f"Deleted: {_listed(gone, budget // 20)}"
        if profile.outlines and mode == "full":
            yield from self._outline(cells, variables, page, profile)
            return
        room = budget // 2 if cells else budget * 4 // 5
        lines = self._lines(variables, page, room) if mode == "full" else []
        if rest := list(variables)[len(lines) :]:
            share = budget // 10 if mode == "full" else budget
            lines.append(f"{'Also' if lines else 'Names'}: {_listed(rest, share)}")
        if lines:
            yield "\n".join(["Variables made or changed:", *lines])
        room, shown = budget - sum(map(len, lines)), 0
        while shown < len(cells) and (room := room - len(self.cell_text(cells[shown]))) >= 0:
            shown += 1
        if shown:
            yield "\n".join(["Cells run, newest first:", *map(self.cell_text, cells[:shown])])
        if cells[shown:]:
            yield f"[{len(cells) - shown} earlier cells are left out.]"


def _listed(names: list[str], room: int) -> str:
    count = 0
    while count < len(names) and (room := room - len(names[count]) - 2) >= 0:
        count += 1
    text = ", ".join(names[:count])
    if count < len(names):
        text += f" [{len(names) - count} more are left out]"
    return text


def _fact(*parts: str) -> bytes:
    text = "\0".join(parts).encode(errors="replace")
    return hashlib.blake2b(text, digest_size=FACT_BYTES).digest()


def _is_ours(kind: type, value: Any) -> bool:
    """The agent, its turns and the names imported from us are no data. A map's results are."""
    home = value if kind is type or kind.__name__ in ("function", "method") else kind
    module = home.__module__
    return (
        isinstance(module, str)
        and module.startswith("antigravity_kernel")
        and not issubclass(kind, list)
    )
