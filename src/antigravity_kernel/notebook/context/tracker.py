"""What is news to the model: the difference from what the turns above were told."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from ...core.events import Text, ToolCall
from ...core.history.journal import Entry
from ...models.profile import Profile
from ...values.secrets.redaction import Secrets
from ..replay.drawing_on import Told
from .observing import Observation
from .page_text import PageText
from .wording import ContextWording, News

_RESTARTED = (
    "The kernel has restarted since the last turn, so the variables from then are gone "
    "unless they were made again."
)
_WITHHELD = "withheld"

# For each variable and cell, a digest of how it stands. In a difference, None means gone.
State = dict[tuple[str, str], str | None]


@dataclass(frozen=True)
class Snapshot:
    text: str
    difference: State
    told: Told  # by this text alone


class ContextTracker:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._snapshots: dict[str, Snapshot] = {}  # by turn, for those of this kernel

    def snapshot(
        self,
        seen: Observation,
        history: Sequence[Entry],
        on_the_page: Iterable[str],
        mode: str,
        profile: Profile,
    ) -> Snapshot:
        before: State = {}
        for entry in history:
            if entry.id in self._snapshots:
                before |= self._snapshots[entry.id].difference
            else:
                before.clear()
        now: State = {("cell", key): cell.digest for key, cell in reversed(seen.cells.items())}
        now |= {("variable", name): each.digest for name, each in seen.variables.items()}
        now |= {("variable", name): _WITHHELD for name in seen.withheld}
        now |= {("library", name): version for name, version in seen.libraries.items()}
        changed = {key: digest for key, digest in now.items() if before.get(key) != digest}
        gone = [
            key for key, digest in before.items() if digest and key not in now and mode != "off"
        ]
        names = [name for kind, name in changed if kind == "variable"]
        news = News(
            [seen.cells[key] for kind, key in changed if kind == "cell"],
            {name: seen.variables[name].value for name in names if name in seen.variables},
            {name: seen.withheld[name] for name in names if name in seen.withheld},
            [name for kind, name in gone if kind == "variable"],
            {name: seen.libraries[name] for kind, name in changed if kind == "library"},
        )
        page = PageText(chain(on_the_page, _said_in(history)))
        sections, shown = ContextWording(self._secrets, page, profile).describe(news, mode)
        if history and history[-1].id not in self._snapshots:
            sections.insert(0, _RESTARTED)
        text = "<notebook>\n{}\n</notebook>".format("\n".join(sections)) if sections else ""
        codes = frozenset(cell.output.code for cell in shown if cell.output)
        headed = ((section.partition(": ")[0], section) for section in sections)
        lines = {name: line for name, line in headed if name in news.variables}
        return Snapshot(text, changed | dict.fromkeys(gone), Told(codes, lines))

    def note(self, entry: str, snapshot: Snapshot) -> None:
        self._snapshots[entry] = snapshot

    def told(self, turns: Iterable[str]) -> Told:
        """All that these turns were told in this kernel, a stopped one too."""
        each_told = [self._snapshots[id].told for id in turns if id in self._snapshots]
        return Told(
            frozenset().union(*(each.outputs for each in each_told)),
            {name: line for each in each_told for name, line in each.variables.items()},
        )


def _said_in(history: Sequence[Entry]) -> Iterator[str]:
    for entry in reversed(history):
        for item in entry.turn.items:
            if isinstance(item, ToolCall):
                yield from (item.detail, item.result)
            elif isinstance(item, Text):
                yield item.text
