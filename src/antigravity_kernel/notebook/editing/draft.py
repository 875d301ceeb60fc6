"""The page as the agent's next call will find it, and how the agent names its cells."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...errors import UsageError
from ...jupyter.page_editor import Edit, Insert, Replace, SetSource
from ...models.wire import Json

_SHORT_ID = 8


@dataclass(frozen=True)
class DraftCell:
    id: str
    kind: str
    source: str
    queued: bool = False
    error: str = ""  # the name of what its outputs show that it raised

    @classmethod
    def of(cls, cell: Json) -> "DraftCell":
        more = cell.get("queued", False), cell.get("error", "")
        return cls(cell["id"], cell["cell_type"], cell["source"], *more)


@dataclass(frozen=True)
class Step:
    """What one call does: an edit, and then runs."""

    edit: Edit | None = None
    runs: Sequence[DraftCell] = ()
    anchor: str | None = None  # of an insertion, the cell that the model put it after
    passed_over: Sequence[str] = ()  # the prompts and commands in a range that is run


@dataclass(frozen=True)
class Draft:
    cells: Sequence[DraftCell] = ()
    known: Mapping[str, str] = field(default_factory=dict)  # by id, the source that the model saw
    inserted: Sequence[str] = ()  # in this turn
    # The model cannot name a cell that it adds in the same reply, so it repeats the anchor.
    last_after: Mapping[str | None, str] = field(default_factory=dict)

    def find(self, name: str) -> DraftCell:
        """By its id, or the start of that."""
        name = name.strip()
        found = [cell for cell in self.cells if cell.id == name]
        found = found or [cell for cell in self.cells if name and cell.id.startswith(name)]
        if not found:
            raise UsageError(f"No cell has the id {name[:80]!r}.", "take one from read_notebook")
        if len(found) > 1:
            raise UsageError(f"{len(found)} cells have ids that start so.", "give more of the id")
        return found[0]

    def has(self, id: str) -> bool:
        return any(cell.id == id for cell in self.cells)

    def name(self, id: str) -> str:
        return short_id(id, (cell.id for cell in self.cells))

    def number(self, id: str) -> int:
        """The user sees no ids, and JupyterLab's status bar counts cells from 1."""
        return [cell.id for cell in self.cells].index(id) + 1

    def after(self, step: Step) -> "Draft":
        cells = list(self.cells)
        places = {cell.id: number for number, cell in enumerate(cells)}
        match step.edit:
            case SetSource(id, _, source):
                cells[places[id]] = replace(cells[places[id]], source=source)
                return replace(self, cells=cells, known={**self.known, id: source})
            case Replace(id):
                del cells[places[id]]
                return replace(self, cells=cells)
            case Insert(above, [new]):
                cells.insert(0 if above is None else places[above] + 1, DraftCell.of(new))
                return Draft(
                    cells,
                    {**self.known, new["id"]: new["source"]},
                    (*self.inserted, new["id"]),
                    {**self.last_after, step.anchor: new["id"]},
                )
        return self


def short_id(id: str, all_ids: Iterable[str]) -> str:
    """Enough of it to tell it from the others."""
    others, length = [other for other in all_ids if other != id], _SHORT_ID
    while length < len(id) and any(other.startswith(id[:length]) for other in others):
        length += 1
    return id[:length]
