"""A turn's items as widgets, which are redrawn only where they changed."""

from collections.abc import Iterator, Sequence
from typing import Any

import ipywidgets

from ...core.events import Item, Text, Thought, ToolCall
from ...jupyter.widget_state import set_classes
from ..render import markdown, markup, plain
from .group import Column, WidgetGroup

# Each update resends the last piece, and each new piece costs about two updates.
_PIECE = 2_000


class Rows:
    def __init__(self, group: WidgetGroup) -> None:
        self._group = group
        self._rows: list[tuple[type, _Prose | _Fold | _Block]] = []

    def draw(self, items: Sequence[Item]) -> list[Any]:
        widgets = []
        for index, item in enumerate(items):
            if index == len(self._rows) or self._rows[index][0] is not type(item):
                self._rows[index:] = [(type(item), _ROWS.get(type(item), _Block)(self._group))]
            widgets += self._rows[index][1].draw(item)
        del self._rows[len(items) :]
        return widgets

    def opened(self) -> Iterator[markup.Path]:
        for index, (_, row) in enumerate(self._rows):
            if isinstance(row, _Fold) and row.is_open:
                yield (index,)
                yield from ((index, *path) for path in row.steps.opened())


class _Block:
    """HTML that is replaced whole."""

    def __init__(self, group: WidgetGroup) -> None:
        self._group = group
        self._widgets: list[Any] = []

    def draw(self, item: Item) -> list[Any]:
        return self.show(markup.item(item))

    def show(self, html: str, classes: str = "ag") -> list[Any]:
        value = f'<div class="{classes}">{html}</div>'
        if self._widgets:
            self._group.set(self._widgets[0], "value", value)
        elif html:
            self._widgets.append(self._group.make(ipywidgets.HTMLMath, value=value))
        return self._widgets


class _Prose:
    """Growing Markdown, in pieces. Only the last is still parsed and sent."""

    def __init__(self, group: WidgetGroup) -> None:
        self._group = group
        self._text = ""
        self._start_again()

    def _start_again(self) -> None:
        self._finished: list[Any] = []
        self._last = _Block(self._group)
        self._widgets: list[Any] = []
        self._start = 0
        self._opening = ""

    def draw(self, item: Item) -> list[Any]:
        assert isinstance(item, Text)
        if item.text == self._text:
            return self._widgets
        if not item.text.startswith(self._text[: self._start]):
            self._start_again()
        self._text = item.text
        source = self._opening + item.text[self._start :]
        cut, opening = markdown.split(source) if len(source) > _PIECE else (0, "")
        if cut > len(self._opening):
            self._finished += self._show(source[:cut])
            # Markup as dense as a table's leaves less for updates, as it is sent again at the end.
            self._group.sent += sum(len(widget.value) for widget in self._finished[-1:]) - cut
            self._last = _Block(self._group)
            self._start += cut - len(self._opening)
            self._opening, source = opening, opening + source[cut:]
        self._widgets = self._finished + self._show(source)
        return self._widgets

    def _show(self, source: str) -> list[Any]:
        return self._last.show(markdown.render(source), "ag ag-more" if self._opening else "ag")


class _Fold:
    """A thought or a call. What is inside is sent only once the user opens it."""

    def __init__(self, group: WidgetGroup) -> None:
        self._group = group
        self.steps = Rows(group)
        self._inside = Column(group)
        self._detail, self._result, self._below = _Block(group), _Block(group), _Block(group)
        self._accordion: Any = None
        self._drawn: tuple[Item, bool] | None = None
        self._widgets: list[Any] = []

    @property
    def is_open(self) -> bool:
        return self._accordion is not None and self._accordion.selected_index is not None

    def draw(self, item: Item) -> list[Any]:
        assert isinstance(item, Thought | ToolCall)
        state = (item, self.is_open)
        has_folds = self.is_open and isinstance(item, ToolCall) and item.steps
        if state == self._drawn and not has_folds:
            return self._widgets
        self._drawn, titles = state, (plain.headline(item),)
        classes = ("ag-call", f"ag-is-{item.state}") if isinstance(item, ToolCall) else ()
        if self._accordion is None:
            inside = [self._inside.box]
            self._accordion = self._group.make(
                ipywidgets.Accordion, *classes, children=inside, titles=titles
            )
        with self._accordion.hold_sync():
            self._group.set(self._accordion, "titles", titles)
            set_classes(self._accordion, classes)
        if self.is_open and isinstance(item, Thought):
            self._inside.show(self.steps.draw([Text(item.text)]))
        elif self.is_open and isinstance(item, ToolCall):
            detail = self._detail.show(markup.detail(item))
            steps = self.steps.draw(item.steps)
            self._inside.show([*detail, *steps, *self._result.show(markup.result(item))])
        self._widgets = [self._accordion]
        if isinstance(item, ToolCall):
            glimpse = "" if self.is_open else markup.glimpse(item)
            self._widgets += self._below.show(glimpse + markup.images(item))
        return self._widgets


_ROWS: dict[type, type[_Prose | _Fold | _Block]] = {Text: _Prose, Thought: _Fold, ToolCall: _Fold}
