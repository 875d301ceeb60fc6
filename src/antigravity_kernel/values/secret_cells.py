"""Placeholders for the cells of a table's secret columns.

A table is written out before anything redacts it, and may by then be cut short or quoted inside
JSON. So its cells are swapped as it is written, and kept here for the way back.
"""

import threading
from typing import Any

from .secret_names import claim_of_column, is_secret_cell, label_for

_lock = threading.Lock()
_placeholders: dict[str, str] = {}
_cells: dict[str, str] = {}


def placeholder_for(column: str, cell: str) -> str:
    with _lock:
        if cell not in _placeholders:
            placeholder = f"[secret:{label_for(column)}:c{len(_cells) + 1}]"
            _placeholders[cell], _cells[placeholder] = placeholder, cell
        return _placeholders[cell]


def screened(name: str, cells: list[Any]) -> list[Any]:
    """A column's cells, with placeholders for those that its name makes secret."""
    if not (claim := claim_of_column(name)):
        return cells
    return [
        placeholder_for(name, str(cell)) if is_secret_cell(claim, str(cell)) else cell
        for cell in cells
    ]


def cell_for(placeholder: str) -> str | None:
    return _cells.get(placeholder)
