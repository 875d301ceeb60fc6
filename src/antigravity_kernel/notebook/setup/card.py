"""The set-up card: its place on the page, and its buttons."""

import queue
import time
from contextlib import ExitStack, suppress
from typing import Any

import ipywidgets

from ...display.render import markup, style
from ...display.render.characters import escape
from ...display.widgets.group import WidgetGroup
from ...display.widgets.visibility import GONE, Seen, Visibility
from ...jupyter.clicks import Clicks
from ...jupyter.output_channel import OutputChannel, widget_bundle
from .choices import Choice, Feedback, Menu, Unseen
from .form import Form, paragraph

# A page reports Enter before it sends the text that Enter ended.
_AFTER_ENTER = 0.3


class Card:
    def __init__(self, channel: OutputChannel) -> None:
        self._channel, self._exits = channel, ExitStack()
        self._clicks = self._exits.enter_context(Clicks(channel.kernel))
        self._group = group = WidgetGroup(self._clicks)
        self._pressed: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._visibility = Visibility(self._clicks, group)
        self.display_id: str | None = None
        self._form: Form | None = None
        self._body = group.make(ipywidgets.VBox, "ag-card", "ag-setup")
        children = [
            group.make(ipywidgets.HTML, value=style.STATIC + style.LIVE + style.SETUP),
            self._visibility.box,
            self._body,
        ]
        self._root = group.make(ipywidgets.VBox, "ag-live", children=children)

    def choose(self, menu: Menu, feedback: Feedback) -> Choice | None:
        if self._form is None:
            self._form = Form(self._group, menu, lambda: self._pressed.put("Enter"))
        form = self._form
        form.show(feedback)
        pressed = self._ask(form.widgets, "Continue", "Cancel", "Enter")
        if pressed == "Cancel":
            return None
        form.say("Checking…", "ag-dim")
        if pressed == "Enter":
            time.sleep(_AFTER_ENTER)
        return form.choice()

    def is_cancelled(self) -> bool:
        """Whether Cancel has been pressed since the last choice. For any thread."""
        while not self._pressed.empty():
            if self._pressed.get() == "Cancel":
                return True
        return False

    def confirm(self, question: str, detail: str, yes: str, no: str) -> bool:
        html = paragraph(f"<b>{escape(question)}</b>") + paragraph(escape(detail), "ag-dim")
        text = self._group.make(ipywidgets.HTML, value=html)
        return self._ask([text], yes, no) == yes

    def close(self) -> None:
        with self._exits:
            self._visibility.close()
            self._group.close()

    def _ask(self, widgets: list[Any], yes: str, no: str, *others: str) -> str:
        """Show these above two buttons, and wait for one of the answers."""
        group, pressed = self._group, self._pressed
        buttons = [
            group.button(yes, lambda: pressed.put(yes), button_style="primary"),
            group.button(no, lambda: pressed.put(no)),
        ]
        while not pressed.empty():  # the second half of a double click
            pressed.get()
        self._body.children = [*widgets, group.make(ipywidgets.HBox, children=buttons)]
        if self.display_id is None:
            self.display_id = self._channel.show(widget_bundle(self._root))
        self._visibility.expect()
        while (seen := self._visibility.check()) is Seen.YES:
            with suppress(queue.Empty):
                if (answer := pressed.get(timeout=0.05)) in (yes, no, *others):
                    buttons[0].disabled = True  # the other can still end a check
                    return answer
        if seen is Seen.GONE:
            self._channel.show({"text/html": markup.note(GONE), "text/plain": GONE})
            raise KeyboardInterrupt
        raise Unseen
