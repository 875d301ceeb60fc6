"""What the user sees of a turn, in every front end. Each part is imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..jupyter.live_page import MARK_MIME
from ..jupyter.output_channel import OutputChannel
from .progress import Progress

if TYPE_CHECKING:
    from ..core.turn import Turn
    from ..core.view import View
    from ..models.wire import Json

__all__ = [
    "Progress",
    "show_mark",
    "show_note",
    "show_table",
    "show_turns",
    "view_for",
    "warm_up",
    "warm_up_widgets",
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
    """Import what every turn needs."""
    from . import cell_view  # noqa: F401
    from .render import markdown

    markdown.render("*a*")


def warm_up_widgets() -> None:
    """Import what a turn needs if it takes a while, or has code."""
    from .render import markdown
    from .widgets import live_turn  # noqa: F401

    markdown.render("```python\na\n```")


def show_turns(turns: Sequence[Turn]) -> None:
    """Show past turns, each under its prompt."""
    from .render import markup, plain

    _show(markup.history(turns), plain.history(turns))


def show_table(title: str, rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> None:
    from .render import markup, plain

    _show(markup.table(title, rows, header), plain.table(title, rows, header))


def show_note(text: str, mark: Json | None = None) -> None:
    """`mark` is what the output carries of the conversation."""
    from .render import characters, markup

    _show(markup.note(text), characters.printable(text), mark)


def show_mark(mark: Json) -> None:
    """An output that shows nothing, and only keeps this on the page."""
    channel = _channel()
    if channel.front.cell_id or (channel.front.headless and not channel.front.terminal):
        channel.show({"text/plain": "", MARK_MIME: mark})


def _show(html: str, text: str, mark: Json | None = None) -> None:
    bundle = {"text/html": html, "text/plain": text}
    _channel().show({**bundle, MARK_MIME: mark} if mark else bundle)


def _channel() -> OutputChannel:
    from IPython import get_ipython

    return OutputChannel(get_ipython(), "report")
