"""The widgets of the set-up card."""

import queue
import time
from contextlib import ExitStack, suppress
from typing import Any

import ipywidgets
import traitlets

from ...display.render import markup, style
from ...display.render.characters import escape
from ...display.widgets.group import WidgetGroup
from ...display.widgets.visibility import GONE, Seen, Visibility
from ...jupyter.clicks import Clicks
from ...jupyter.output_channel import OutputChannel, widget_bundle
from .choices import HINTS, KEY_PAGE, REMEMBER, TITLE, Choice, Kind, Offers, Unseen

# A page reports Enter before it sends the text that Enter ended.
_AFTER_ENTER = 0.3
_MASK = "•"


class _KeyBox(ipywidgets.Password):
    """Swaps what is typed for dots at once, because a notebook can save its widgets' state."""

    value = traitlets.Unicode().tag(sync=True, echo_update=False)
    key = ""

    @traitlets.observe("value")
    def _hide(self, change: Any) -> None:
        if change.new != _MASK * len(self.key):
            self.key = change.new.replace(_MASK, "").strip()
            self.value = _MASK * len(self.key)


class Card:
    def __init__(self, channel: OutputChannel) -> None:
        self._channel, self._exits = channel, ExitStack()
        self._clicks = self._exits.enter_context(Clicks(channel.kernel))
        self._group = group = WidgetGroup(self._clicks)
        self._pressed: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._visibility = Visibility(self._clicks, group)
        self.display_id: str | None = None
        self._form: _Form | None = None
        self._body = group.make(ipywidgets.VBox, "ag-card", "ag-setup")
        children = [
            group.make(ipywidgets.HTML, value=style.STATIC + style.LIVE + style.SETUP),
            self._visibility.box,
            self._body,
        ]
        self._root = group.make(ipywidgets.VBox, "ag-live", children=children)

    def choose(self, offers: Offers, problem: str) -> Choice | None:
        form = self._form = self._form or _Form(self._group, offers, self._pressed)
        form.say(problem, "ag-failed")
        pressed = self._ask(form.widgets, "Continue", "Cancel", "Enter")
        if pressed == "Cancel":
            return None
        form.say("Checking…", "ag-dim")
        if pressed == "Enter":
            time.sleep(_AFTER_ENTER)
        return form.choice()

    def confirm(self, question: str, detail: str, yes: str, no: str) -> bool:
        html = _html(f'<p><b>{escape(question)}</b></p><p class="ag-dim">{escape(detail)}</p>')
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
                    for button in buttons:
                        button.disabled = True
                    return answer
        if seen is Seen.GONE:
            self._channel.show({"text/html": markup.note(GONE), "text/plain": GONE})
            raise KeyboardInterrupt
        raise Unseen


class _Form:
    """A tab for each kind of model. Each has its own key box, so keys cannot stray."""

    def __init__(self, group: WidgetGroup, offers: Offers, pressed: queue.SimpleQueue[str]) -> None:
        def box(hint: str, kind: Any = ipywidgets.Text) -> Any:
            # Without continuous updates, the whole text arrives before the click that follows it.
            made = group.make(kind, placeholder=hint, continuous_update=False)
            made.on_msg(lambda *_: pressed.put("Enter"))
            return made

        self._group, self._offers = group, offers
        self._boxes: dict[Kind, dict[str, Any]] = {
            "gemini": {"key": box("Paste your Gemini API key", _KeyBox)},
            "service": {"key": box("Paste your API key", _KeyBox)},
            "server": {
                "server": box(HINTS["server"]),
                "model": box(HINTS["model"]),
                "key": box(HINTS["key"], _KeyBox),
            },
            "local": {"model": box(HINTS["local"])},
        }
        self._remember = group.make(ipywidgets.Checkbox, description=REMEMBER, indent=False)
        self._tabs = {kind: self._tab(kind) for kind in offers}
        self._note, self._status = group.make(ipywidgets.HTML), group.make(ipywidgets.HTML)
        self._fields = group.make(ipywidgets.VBox)
        self.widgets = [
            group.make(ipywidgets.HTML, value=_html(f"<p><b>{TITLE}</b></p>")),
            group.make(ipywidgets.HBox, children=list(self._tabs.values())),
            self._note,
            self._fields,
            self._status,
        ]
        self._select("service" if "service" in offers else "gemini")

    def say(self, text: str, look: str) -> None:
        self._status.value = text and _html(f'<p class="{look}">{escape(text)}</p>')

    def choice(self) -> Choice:
        typed = {
            name: box.key if name == "key" else box.value.strip()
            for name, box in self._boxes[self._kind].items()
        }
        return Choice(self._kind, remember=self._kind == "local" or self._remember.value, **typed)

    def _tab(self, kind: Kind) -> Any:
        return self._group.button(self._offers[kind].title, lambda: self._select(kind), "ag-tab")

    def _select(self, kind: Kind) -> None:
        self._kind = kind
        for each, tab in self._tabs.items():
            (tab.add_class if each == kind else tab.remove_class)("ag-on")
        words, fields = escape(self._offers[kind].privacy), list(self._boxes[kind].values())
        if kind == "gemini":
            words = f'<a href="{KEY_PAGE}" target="_blank" rel="noopener">Get a key</a>. {words}'
        if kind != "local":
            fields.append(self._remember)
        self._note.value = _html(f"<p>{words}</p>")
        self._fields.children = fields
        self.say("", "")


def _html(inner: str) -> str:
    return f'<div class="ag">{inner}</div>'
