"""A turn in a notebook cell."""

from ...core.turn import Turn
from ...core.view import View
from . import markup, plain
from .outlet import Outlet


class CellView(View):
    def __init__(self, outlet: Outlet) -> None:
        self._outlet = outlet

    def close(self, turn: Turn) -> None:
        footer = plain.footer(turn)
        html = markup.styled(markup.items(turn.items) + markup.quiet(footer))
        self._outlet.show({"text/html": html, "text/plain": f"{plain.items(turn.items)}\n{footer}"})
