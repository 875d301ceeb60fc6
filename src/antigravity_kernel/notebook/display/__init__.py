"""What the user sees of a turn, in every front end. Each part is imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .frontend import FrontEnd, front_end
from .outlet import MARK, Outlet
from .progress import Progress

if TYPE_CHECKING:
    from ...core.turn import Turn
    from ...core.view import View

__all__ = [
    "MARK",
    "FrontEnd",
    "Outlet",
    "Progress",
    "front_end",
    "show_note",
    "show_table",
    "show_turns",
    "view_for",
    "warm_up",
]


def view_for(shell: Any) -> View:
    """A new view for one turn of the request that is running."""
    outlet = Outlet(shell, "turn")
    if outlet.front.terminal:
        from .terminal import TerminalView

        return TerminalView(outlet)
    from .cell import CellView

    return CellView(outlet)


def warm_up() -> None:
    """Import what the first turn needs, most urgent first."""
    from . import cell, markdown  # noqa: F401

    markdown.render("*a*")
    from . import page  # noqa: F401

    markdown.render("```python\na\n```")


def show_turns(turns: Sequence[Turn]) -> None:
    """Show past turns, each under its prompt."""
    from . import markup, plain

    _show(markup.history(turns), plain.history(turns))


def show_table(title: str, rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> None:
    from . import markup, plain

    _show(markup.table(title, rows, header), plain.table(title, rows, header))


def show_note(text: str) -> None:
    from . import characters, markup

    _show(markup.note(text), characters.printable(text))


def _show(html: str, text: str) -> None:
    from IPython import get_ipython

    Outlet(get_ipython(), "report").show({"text/html": html, "text/plain": text})
