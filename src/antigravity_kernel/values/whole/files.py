"""All that a file holds: text, the cells of a workbook, the rows of a Parquet file, or media."""

import io
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

from ...errors import AgentError, UsageError
from ...system.text_files import decode, with_plain_line_ends
from .. import media
from ..attachments import attach
from ..content import Content
from ..describe.previews import preview
from ..secret_cells import screened
from ..secret_names import claim_of_column
from .room import Room
from .tables import csv_line

_START_BYTES = 64
_MOST_BYTES_PER_CHARACTER = 4
_READ_IT_YOURSELF = "read it with a library that knows its format, and pass what that gives"


def file_content(path: Path, table_text: Callable[[Any, Room], str]) -> Content:
    try:
        path = path.expanduser()
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise UsageError(
                f"{path} is a folder, and nothing in it would be read.",
                "pass its files, as with sorted(folder.iterdir())",
                "pass their names as text",
            )
        if not stat.S_ISREG(status.st_mode):  # Reading a pipe or a device may never end.
            raise UsageError(f"{path} is not an ordinary file. Save its data to one first.")
        with path.open("rb") as file:
            return _content(path, path.name, file, status.st_size, table_text)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot attach {path}: {cause}. Check the path.") from None


def bytes_content(data: bytes, table_text: Callable[[Any, Room], str]) -> Content:
    return _content(data, "The data", io.BytesIO(data), len(data), table_text)


def _content(
    source: Path | bytes,
    name: str,
    file: BinaryIO,
    size: int,
    table_text: Callable[[Any, Room], str],
) -> Content:
    start, room = file.read(_START_BYTES), Room(f"{name}, of {size:,} bytes,")
    if not start or media.media_type(start):
        return attach(source)
    try:
        if start.startswith(b"PAR1") and start[4:5] < b" ":
            return Content(table_text(_parquet(file, room), room))
        if start.startswith(b"PK\3\4") and "xl/workbook.xml" in zipfile.ZipFile(file).namelist():
            return Content("\n".join(_workbook(file, room)))
    except AgentError:
        raise
    except ImportError as error:
        raise UsageError(f"Reading {name} needs {error.name}.", "install it") from None
    except Exception as error:  # Each library has errors of its own.
        raise UsageError(
            f"{name} cannot be opened, and may be damaged: {preview(error, 300)}.", "save it again"
        ) from None
    room.need(size // _MOST_BYTES_PER_CHARACTER)
    file.seek(0)
    if (decoded := decode(file.read())) is None:
        raise UsageError(
            f"{name} ({size:,} bytes) is not text, media, Excel or Parquet, so a model cannot "
            "read it.",
            _READ_IT_YOURSELF,
        )
    room.take(len(decoded.text))
    return Content(with_plain_line_ends(decoded.text))


def _parquet(file: BinaryIO, room: Room) -> Any:
    if find_spec("polars") and not find_spec("pyarrow"):
        import polars

        frame = polars.scan_parquet(file)
        room.need(frame.select(polars.len()).collect().item() * len(frame.collect_schema()))
        return frame.collect()
    from pyarrow import parquet

    opened = parquet.ParquetFile(file)
    room.need(opened.metadata.num_rows * opened.metadata.num_columns)
    return opened.read()


def _workbook(file: BinaryIO, room: Room) -> Iterator[str]:
    import openpyxl

    with (
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as computed,
        closing(openpyxl.load_workbook(file, read_only=True)) as written,
    ):
        for values, formulas in zip(computed.worksheets, written.worksheets, strict=True):
            yield f"Sheet {values.title!r}, all rows:"
            for row in _without_secrets(_sheet_rows(values, formulas, room)):
                line = csv_line(row, str).rstrip(",")
                room.take(len(line))
                yield line


def _sheet_rows(values: Any, formulas: Any, room: Room) -> Iterator[list[Any]]:
    """A formula stands in a cell whose value was never saved. Empty rows at the end are dropped."""
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # Some programs state A1 for any sheet.
    empty = 0
    for saved, written in zip(values.values, formulas.values, strict=True):
        row = [f if v is None else v for v, f in zip(saved, written, strict=True)]
        if any(cell is not None for cell in row):
            room.take(empty + 1)
            yield from [[]] * empty
            yield row
            empty = 0
        else:
            empty += 1


def _without_secrets(rows: Iterator[list[Any]]) -> Iterator[list[Any]]:
    """Headings may stand in any row, so any cell can make those below it secret."""
    headings: dict[int, str] = {}
    for row in rows:
        for position, cell in enumerate(row):
            if position in headings and cell is not None:
                (row[position],) = screened(headings[position], [cell])
            elif type(cell) is str and len(cell.split()) <= 3 and claim_of_column(cell):
                headings[position] = cell
        yield row
