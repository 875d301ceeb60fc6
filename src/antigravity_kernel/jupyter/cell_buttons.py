"""Buttons that the extension draws under a cell's outputs, and that work when no cell runs.

Only the kernel can offer one. It is no part of an output, so it is never saved and a notebook
cannot bring its own. A press comes as a silent request, which waits its turn like any cell.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..errors import AgentError
from . import reloads
from .extension import PageMessage, Stamp
from .page_editor import PageEditor

# Given the page and the id of the button's cell. A text that it returns is shown under the cell.
OnPress = Callable[[PageEditor, str], str | None]


@dataclass(frozen=True)
class _Button:
    notebook: str
    cell: str
    label: str
    title: str
    on_press: OnPress


def offer(shell: Any, label: str, title: str, on_press: OnPress, cell: str | None = None) -> bool:
    """Put a button under a cell, by default the running one. False without the extension.

    It replaces one of the same label, and lasts until it is pressed or the cell runs again. If
    `on_press` raises an `AgentError`, the message is shown and the button stays.
    """
    kernel = getattr(shell, "kernel", None)
    stamp = Stamp.running(kernel)
    if not (stamp and (cell := cell or stamp.request.cell_id) and reloads.follow(kernel)):
        return False
    offer_in(shell, stamp.notebook, cell, label, title, on_press)
    return True


def offer_in(
    shell: Any, notebook: str, cell: str, label: str, title: str, on_press: OnPress
) -> None:
    """The same with no request running, for a notebook that the extension has named."""
    _buttons(shell).add(_Button(notebook, cell, label, title, on_press))


def withdraw(shell: Any, cell: str, label: str | None = None) -> None:
    """Take away this button of a cell, or all of them."""
    if _buttons.cache_info().currsize:
        _buttons(shell).remove(cell, label)


def show_note(shell: Any, cell: str, text: str) -> None:
    """Under another cell than that of the button which was pressed."""
    if stamp := Stamp.running(shell.kernel):
        _buttons(shell).draw(stamp.notebook, cell, text)


def press(token: str) -> None:
    """What the page's request calls."""
    from IPython.core.getipython import get_ipython

    _buttons(get_ipython()).press(token)


class _Buttons:
    def __init__(self, shell: Any) -> None:
        pages = reloads.follow(shell.kernel)
        assert pages
        self._shell, self._channel = shell, pages.channel
        self._offered: dict[str, _Button] = {}  # by a token that only the page is told
        self._channel.listeners.append(self._heard)
        shell.events.register("pre_run_cell", self._cell_started)

    def add(self, button: _Button) -> None:
        self._forget(button.cell, button.label)
        self._offered[secrets.token_hex(16)] = button
        self.draw(button.notebook, button.cell)

    def remove(self, cell: str, label: str | None) -> None:
        for notebook in {button.notebook for button in self._forget(cell, label)}:
            self.draw(notebook, cell)

    def press(self, token: str) -> None:
        button, editor = self._offered.get(token), PageEditor.of(self._shell)
        if button is None or editor is None:
            return
        try:
            note = button.on_press(editor, button.cell)
        except AgentError as error:
            note = str(error)
        except Exception as error:  # a silent request has no place for a traceback
            note = f"{button.label} failed: {error!r}"
        else:
            self._offered.pop(token, None)
        self.draw(button.notebook, button.cell, note or "")

    def _forget(self, cell: str, label: str | None) -> list[_Button]:
        return [
            self._offered.pop(token)
            for token, button in list(self._offered.items())
            if button.cell == cell and label in (None, button.label)
        ]

    def _cell_started(self, info: Any) -> None:
        if cell := getattr(info, "cell_id", None):
            self.remove(cell, None)

    def _heard(self, message: PageMessage) -> None:
        """A page that has been reloaded gets its buttons back."""
        if message.kind == "present":
            for notebook, cell in {(b.notebook, b.cell) for b in list(self._offered.values())}:
                self.draw(notebook, cell)

    def draw(self, notebook: str, cell: str, note: str = "") -> None:
        buttons = [
            {"label": button.label, "title": button.title, "code": _code(token)}
            for token, button in list(self._offered.items())
            if button.cell == cell
        ]
        self._channel.send(
            None, "buttons", notebook=notebook, cell=cell, buttons=buttons, note=note
        )


def _code(token: str) -> str:
    return f"__import__('sys').modules[{__name__!r}].press({token!r})"


_buttons = cache(_Buttons)
