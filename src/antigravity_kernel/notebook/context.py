"""What a prompt tells of the notebook: the difference from the last turn that was kept."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from ..core.history.journal import Entry
from ..core.permissions.replay_grants import FACT_BYTES
from ..values.content import shorten
from ..values.describe.summaries import brief, fingerprint
from ..values.secrets.redaction import Secrets
from .cell_log import Cell, CellLog

BUDGET_CHARS = 7000  # about 2,000 tokens
LIGHT_BUDGET_CHARS = 900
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


class ContextTracker:
    def __init__(self, shell: Any, page: CellLog, secrets: Secrets) -> None:
        self._shell, self._page, self._secrets = shell, page, secrets
        self._told: dict[str, State] = {}  # by turn, for those of this kernel
        self._texts: WeakKeyDictionary[Cell, tuple[str, bytes]] = WeakKeyDictionary()

    def variables(self) -> Iterator[tuple[str, Any]]:
        """The user's own, newest first."""
        hidden = self._shell.user_ns_hidden
        for name, value in reversed(list(self._shell.user_ns.items())):
            kind = type(value)
            if not isinstance(name, str) or name.startswith("_") or issubclass(kind, ModuleType):
                continue
            if not (name in hidden and hidden[name] is value) and not _is_ours(kind, value):
                yield name, self._secrets.screen(name, value)

    def snapshot(self, path: Sequence[Entry], mode: str, budget: int) -> Snapshot:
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
        now: State = {("cell", key): self._texts[cell][1] for key, cell in cells.items()}
        for name, value in variables.items():
            # A secret's digest would let a reader of shared recordings check guesses.
            private = mode == "names" or (type(value) is str and "[secret:" in value)
            now["variable", name] = _fact(name, "" if private else fingerprint(value))
        changed = {key: fact for key, fact in now.items() if before.get(key) != fact}
        gone = [key for key, fact in before.items() if fact and key not in now] * (mode != "off")
        names = [name for kind, name in changed if kind == "variable"]
        sections = [_RESTARTED] * bool(path and path[-1].id not in self._told)
        sections += self._describe(
            [cells[key] for kind, key in changed if kind == "cell"],
            {name: variables[name] for name in names},
            [name for kind, name in gone if kind == "variable"],
            mode,
            budget,
        )
        text = "<notebook>\n{}\n</notebook>".format("\n".join(sections)) if sections else ""
        return Snapshot(text, frozenset(filter(None, now.values())), changed | dict.fromkeys(gone))

    def told(self, entry: str, snapshot: Snapshot) -> None:
        self._told[entry] = snapshot.difference

    def cell_text(self, cell: Cell) -> str:
        """A cell's source and output, trimmed. Empty if it is no code of the user's."""
        if cell not in self._texts:
            source, output, error = map(
                self._secrets.redact, (cell.source.strip(), cell.output, cell.error)
            )
            text = (
                f"```python\n{shorten(source, 1500)}\n```"
                + f"\nOutput:\n{shorten(output, 900)}" * bool(output)
                + f"\nError:\n{shorten(error, 900)}" * bool(error)
            )
            self._texts[cell] = (text * cell.is_code, _fact(source, output, error))
        return self._texts[cell][0]

    def _describe(
        self,
        cells: list[Cell],
        variables: Mapping[str, Any],
        gone: list[str],
        mode: str,
        budget: int,
    ) -> Iterator[str]:
        if gone:
            yield f"Deleted: {_listed(gone, budget // 20)}"
        lines: list[str] = []
        room = budget // 2 if cells else budget * 4 // 5
        for name, value in variables.items() if mode == "full" else ():
            line = f"{name}: {self._secrets.redact(brief(value))}"
            if len(line) > room:
                break
            room -= len(line) + 1
            lines.append(line)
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
    return ", ".join(names[:count]) + f" [{len(names) - count} more are left out]" * (
        count < len(names)
    )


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
