"""One view of pandas, Polars and Arrow tables and columns. Only the rows asked for are touched."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from ....system.words import counted
from .. import kinds
from ..column_names import MAX_COLUMNS, names_and_types
from ..previews import clip, preview


class Family(Enum):
    """What a column holds, as far as that decides what a pass over it costs and tells."""

    ORDERED = auto()  # numbers and times
    CODED = auto()  # categories and truth values
    TEXT = auto()
    OBJECTS = auto()
    OTHER = auto()


class Table(ABC):
    """A frame, or a lone column seen as a frame of one."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.rows = len(value)
        self.is_frame = len(getattr(value, "shape", ())) == 2
        self.width: int = value.shape[1] if self.is_frame else 1

    @abstractmethod
    def column(self, position: int) -> Any: ...

    @abstractmethod
    def label(self, position: int) -> Any: ...

    @abstractmethod
    def sample(self, column: Any, count: int) -> Any:
        """A spread of a column's rows, as a column of the same library."""

    @abstractmethod
    def cells(self, column: Any, start: int, stop: int) -> list[Any]:
        """Python values, with None for a missing one."""

    @abstractmethod
    def family(self, column: Any) -> Family: ...

    @abstractmethod
    def missing(self, column: Any) -> int:
        """Nulls and NaNs together."""

    @abstractmethod
    def counts(self, column: Any, most: int) -> tuple[int, list[tuple[Any, int]]]:
        """How many distinct values there are, and the commonest, each with its count."""

    def labels(self) -> list[Any]:
        return [self.label(position) for position in range(self.width)]

    @abstractmethod
    def extent(self, column: Any) -> tuple[Any, ...]:
        """The minimum and maximum of an ordered column, and the mean too of numbers."""

    def dtype(self, column: Any) -> str:
        return clip(str(column.dtype), 60)

    def index(self) -> list[tuple[str, Any]]:
        """The named levels of the row labels."""
        return []

    def name(self, position: int) -> str:
        return _name(self.label(position))

    def names(self) -> list[str]:
        return [_name(label) for label in self.labels()]

    def dtypes(self) -> list[str]:
        return [self.dtype(self.column(position)) for position in range(self.width)]

    def title(self) -> str:
        size = counted(self.rows, "row")
        size += f" × {counted(self.width, 'column')}" if self.is_frame else ""
        return f"{kinds.type_name(self.value)}, {size}"

    def schema(self, limit: int, positions: Sequence[int] | None = None) -> str:
        chosen = range(self.width) if positions is None else positions
        labels, dtypes = self.labels(), self.dtypes()
        columns = [(_name(labels[n]), dtypes[n]) for n in chosen[:MAX_COLUMNS]]
        return names_and_types(columns, limit, len(chosen))


def _name(label: Any) -> str:
    is_plain = type(label) is str and label == label.strip() and label.isprintable()
    return clip(label, 80) if is_plain and label else preview(label, 80)
