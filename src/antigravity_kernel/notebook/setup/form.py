"""The fields of the set-up card."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets
import traitlets

from ...display.render.characters import escape
from ...display.widgets.group import WidgetGroup
from ...models.providers.known_services import SERVICES
from ...settings import DEFAULT_MODEL
from .choices import ANOTHER_SERVICE, KEY_PAGE, REMEMBER, TITLE, Choice, Feedback, Menu

_PRIVATE_USE = range(0xE000, 0xF900)
_MOST_ROWS = 8


class KeyBox(ipywidgets.Password):
    """Swaps what is typed for stand-ins at once, because a notebook can save its widgets' state.

    Each place has a stand-in of its own, so any edit of them is the same edit of the key.
    """

    value = traitlets.Unicode().tag(sync=True, echo_update=False)
    key = ""
    _stand_ins = ""

    @traitlets.observe("value")
    def _hide(self, change: Any) -> None:
        if change.new == self._stand_ins:
            return
        meaning = dict(zip(self._stand_ins, self.key, strict=False))
        self.key = "".join(meaning.get(each, each) for each in change.new).strip()
        self._stand_ins = "".join(map(chr, _PRIVATE_USE[: len(self.key)]))
        self.value = self._stand_ins


class Form:
    """A tab for each kind of model. A key is dropped when the kind changes, so it cannot stray."""

    def __init__(self, group: WidgetGroup, menu: Menu, on_enter: Callable[[], None]) -> None:
        def box(kind: Any, label: str) -> Any:
            # Without continuous updates, the whole text arrives before the click that follows it.
            made = group.make(kind, description=label, continuous_update=False)
            made.on_msg(lambda *_: on_enter())
            return made

        self._menu = menu
        self._boxes = {
            "server": box(ipywidgets.Text, "Address"),
            "model": box(ipywidgets.Text, "Model"),
            "key": box(KeyBox, "Key"),
        }
        present = menu.present.kind
        self._service = group.make(
            ipywidgets.Dropdown,
            description="Service",
            options=list(menu.services.items()),
            value=present if present in SERVICES else "openai",
        )
        self._service.observe(lambda change: self._select(change.new), "value")
        self._models = group.make(ipywidgets.Select)
        self._models.observe(self._pick, "value")
        self._remember = group.make(
            ipywidgets.Checkbox, description=REMEMBER, indent=False, value=menu.present.remember
        )
        self._tabs = {
            kind: group.button(title, partial(self._open_tab, kind), "ag-tab")
            for kind, title in [
                ("gemini", menu.offers["gemini"].title),
                ("service", ANOTHER_SERVICE),
                ("server", menu.offers["server"].title),
                ("local", menu.offers["local"].title),
            ]
        }
        self._note, self._status = group.make(ipywidgets.HTML), group.make(ipywidgets.HTML)
        self._fields, self._listing = group.make(ipywidgets.VBox), group.make(ipywidgets.VBox)
        self.widgets = [
            group.make(ipywidgets.HTML, value=paragraph(f"<b>{TITLE}</b>")),
            group.make(ipywidgets.HBox, children=list(self._tabs.values())),
            self._fields,
            self._status,
            self._listing,
        ]
        self._select(present)

    def show(self, feedback: Feedback) -> None:
        if feedback.problem:
            self.say(feedback.problem, "ag-failed")
        else:
            self.say(
                f"Choose one of its {len(feedback.models):,} models." if feedback.models else ""
            )
        self._list(feedback.models)

    def say(self, text: str, look: str = "") -> None:
        self._status.value = paragraph(escape(text), look) if text else ""

    def choice(self) -> Choice:
        typed = {
            name: self._boxes[name].key if name == "key" else self._boxes[name].value.strip()
            for name in self._menu.offers[self._kind].asks
        }
        return Choice(self._kind, remember=self._kind == "local" or self._remember.value, **typed)

    def _open_tab(self, tab: str) -> None:
        kind = self._service.value if tab == "service" else tab
        if kind != self._kind:
            self._select(kind)

    def _select(self, kind: str) -> None:
        self._kind, offer, start = kind, self._menu.offers[kind], self._menu.present
        if kind != start.kind:
            start = Choice(kind, DEFAULT_MODEL if kind == "gemini" else "")
        for name, box in self._boxes.items():
            box.value, box.placeholder = getattr(start, name), offer.asks.get(name, "")
        for name, tab in self._tabs.items():
            if name == ("service" if kind in SERVICES else kind):
                tab.add_class("ag-on")
            else:
                tab.remove_class("ag-on")
        words = escape(offer.privacy)
        if kind == "gemini":
            words = f'<a href="{KEY_PAGE}" target="_blank" rel="noopener">Get a key</a>. {words}'
        self._note.value = paragraph(words)
        fields = [self._note, *(self._boxes[name] for name in offer.asks)]
        if kind in SERVICES:
            fields.insert(0, self._service)
        if kind != "local":
            fields.append(self._remember)
        self._fields.children = fields
        self.show(Feedback())

    def _list(self, models: tuple[str, ...]) -> None:
        self._models.index = None
        self._models.options = models
        self._models.rows = max(2, min(len(models), _MOST_ROWS))
        self._listing.children = [self._models] if models else []

    def _pick(self, change: Any) -> None:
        if change.new:
            self._boxes["model"].value = change.new


def paragraph(html: str, look: str = "") -> str:
    return f'<div class="ag"><p class="{look}">{html}</p></div>'
