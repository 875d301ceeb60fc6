"""A turn's work as the code cells that would do it again. Its mark carries them."""

from dataclasses import asdict, dataclass
from typing import Any

from ...models.wire import Json


@dataclass(frozen=True)
class KeptCell:
    source: str
    printed: str = ""
    displays: tuple[int, ...] = ()  # its own, by their places among those of the whole turn


@dataclass(frozen=True)
class KeptCode:
    cells: tuple[KeptCell, ...] = ()
    gaps: tuple[str, ...] = ()  # a sentence on each thing that the cells do not repeat
    displays: int = 0  # how many the turn had, those of its dead ends too
    caveat: str = ""  # on the figures of its answer that nothing supports

    def write(self) -> Json:
        return asdict(self)

    @classmethod
    def read(cls, stored: Any) -> "KeptCode":
        """Raises a ValueError, a TypeError or a LookupError if it is malformed."""
        cells = tuple(
            KeptCell(each["source"], each["printed"], tuple(each["displays"]))
            for each in stored["cells"]
        )
        texts = [*stored["gaps"], *(text for each in cells for text in (each.source, each.printed))]
        places = [place for each in cells for place in each.displays]
        if any(type(text) is not str for text in texts) or any(type(n) is not int for n in places):
            raise ValueError("the code is malformed")
        return cls(
            cells, tuple(stored["gaps"]), int(stored["displays"]), str(stored.get("caveat", ""))
        )
