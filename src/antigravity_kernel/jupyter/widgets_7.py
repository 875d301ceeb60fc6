"""Makes the widgets of ipywidgets 7, which Colab pins, take the arguments of version 8."""

from functools import cache
from typing import Any

import ipywidgets
import traitlets


def as_in_version_8(kind: Any) -> Any:
    is_old = kind is ipywidgets.Accordion and not hasattr(kind, "titles")
    return _accordion() if is_old else kind


@cache
def _accordion() -> Any:
    class Accordion(ipywidgets.Accordion):
        titles: Any = traitlets.Tuple()

        def __init__(self, titles: tuple[str, ...] = (), **state: Any) -> None:
            super().__init__(**{"selected_index": None, **state})  # or it would start open
            self.titles = titles

        @traitlets.observe("titles")
        def _show_titles(self, change: Any) -> None:
            for index, title in enumerate(change.new):
                self.set_title(index, title)

    return Accordion
