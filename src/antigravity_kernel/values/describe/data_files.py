"""Database, Parquet and Excel files, told by their tables, columns and types."""

import re
import zipfile
from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from ...system.words import counted
from . import databases
from .catalogues import Listing, catalogue_text
from .column_names import names_and_types
from .previews import clip, preview
from .selection import EVERYTHING

LIMIT = 8_000
_SHEET_ROWS = 30  # enough to find the headings under a title, and some values under those
_MAX_SHEETS = 100


def describe_file(path: Path, limit: int = LIMIT) -> str | None:
    """None if the file is of no such kind. Its first bytes decide, since its name may lie."""
    with path.open("rb") as file:
        start = file.read(16)
    for signature, kind, read in _KINDS:
        if re.match(signature, start, re.DOTALL) and (read is not _excel or _is_workbook(path)):
            title = f"{kind}, {counted(path.stat().st_size, 'byte')}"
            try:
                return clip(read(path, title, limit), limit)
            except ImportError as error:
                return f"{title}. Listing its columns needs {error.name}, which is not installed."
            except Exception as error:  # Each library has errors of its own.
                return f"{title}. It cannot be opened, and may be damaged: {preview(error, 300)}"
    return None


def _sqlite(path: Path, title: str, limit: int) -> str:
    import sqlite3

    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        return catalogue_text(title, databases.listings(connection), limit, EVERYTHING)


def _duckdb(path: Path, title: str, limit: int) -> str:
    import duckdb

    try:
        connection = duckdb.connect(path, read_only=True)
    except duckdb.ConnectionException:  # This process has it open for writing, and must share that.
        connection = duckdb.connect(path)
    with closing(connection):
        return catalogue_text(title, databases.listings(connection), limit, EVERYTHING)


def _parquet(path: Path, title: str, limit: int) -> str:
    if find_spec("polars") and not find_spec("pyarrow"):
        import polars

        frame = polars.scan_parquet(path, glob=False)
        rows = frame.select(polars.len()).collect().item()  # from the footer
        columns = [(name, str(dtype)) for name, dtype in frame.collect_schema().items()]
    else:
        from pyarrow import parquet

        with parquet.ParquetFile(path) as file:
            rows = file.metadata.num_rows
            columns = [(field.name, str(field.type)) for field in file.schema_arrow]
    title += f", {counted(rows, 'row')} × {counted(len(columns), 'column')}"
    return f"{title}\n{names_and_types(columns, limit - len(title) - 1)}"


def _is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def _excel(path: Path, title: str, limit: int) -> str:
    import openpyxl

    with (
        path.open("rb") as file,  # Given a path, openpyxl goes by its suffix.
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook,
    ):
        sheets = [_sheet(sheet) for sheet in workbook.worksheets[:_MAX_SHEETS]]
    title += f" (types are those of the first {_SHEET_ROWS} rows)"
    return catalogue_text(title, sheets, limit, EVERYTHING, "sheet")


def _sheet(sheet: Any) -> Listing:
    last_row = sheet.max_row  # as the file states it, and some programs state A1 for any sheet
    sheet.reset_dimensions()
    rows = list(islice(sheet.iter_rows(values_only=True), _SHEET_ROWS))
    filled = [sum(cell is not None for cell in row) for row in rows]
    if not any(filled):
        return Listing(sheet.title, [], [f"nothing in its first {_SHEET_ROWS} rows"])
    # A title or a note above the table fills fewer cells than the headings do.
    top = next(number for number, count in enumerate(filled) if 2 * count > max(filled))
    columns = []
    for heading, *cells in zip_longest(*rows[top:]):
        types = sorted({type(cell).__name__ for cell in cells if cell is not None})
        if heading is not None or types:
            name = "(no heading)" if heading is None else clip(" ".join(str(heading).split()), 80)
            columns.append((name, "/".join(types) or "empty"))
    remarks = [f"headings in row {top + 1}"] if top else []
    if last_row and last_row >= len(rows):
        remarks.append(f"about {counted(last_row - top - 1, 'row')}")
    return Listing(sheet.title, columns, remarks)


_KINDS: tuple[tuple[bytes, str, Callable[[Path, str, int], str]], ...] = (
    (rb"SQLite format 3\0", "A SQLite database", _sqlite),
    (rb".{8}DUCK..\0\0", "A DuckDB database", _duckdb),
    (rb"PAR1[\0-\x1f]", "A Parquet file", _parquet),
    (rb"PK\x03\x04", "An Excel workbook", _excel),
)
