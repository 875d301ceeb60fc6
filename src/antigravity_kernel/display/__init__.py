"""What the user sees of a turn, in every front end. Each part is imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..jupyter.output_channel import OutputChannel
from .progress import Progress

if TYPE_CHECKING:
    from ..core.turn import Turn
    from ..core.view import View

__all__ = [
    "Progress",
    "show_note",
    "show_table",
    "show_turns",
    "view_for",
    "warm_up",
]


def view_for(shell: Any) -> View:
    """A new view for one turn of the request that is running."""
    channel = OutputChannel(shell, "turn")
    if channel.front.terminal:
        from .terminal_view import TerminalView

        return TerminalView(channel)
    from .cell_view import CellView

    return CellView(channel)


def warm_up() -> None:
    """Import what the first turn needs, most urgent first."""
    from . import cell_view  # noqa: F401
    from .render import markdown

    markdown.render("*a*")
    from .widgets import live_turn  # noqa: F401

    markdown.render("```python\na\n```")


def show_turns(turns: Sequence[Turn]) -> None:
    """Show past turns, each under its prompt."""
    from .render import markup, plain

    _show(markup.history(turns), plain.history(turns))


def show_table(title: str, rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> None:
    from .render import markup, plain

    _show(markup.table(title, rows, header), plain.table(title, rows, header))


def show_note(text: str) -> None:
    from .render import characters, markup

    _show(markup.note(text), characters.printable(text))


def _show(html: str, text: str) -> None:
    from IPython import get_ipython

    OutputChannel(get_ipython(), "report").show({"text/html": html, "text/plain": text})
