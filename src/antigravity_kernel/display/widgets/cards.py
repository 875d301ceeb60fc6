"""The widgets of an approval, and of the agent's questions."""

from collections.abc import Callable
from typing import Any, Literal

import ipywidgets

from ...core.host import Answers, Approval, Decision, Question
from ..render import markup
from ..render.characters import one_line, printable, reveal
from .group import WidgetGroup

# A check box typesets its label whatever the markup around it, so these become look-alikes.
_NO_MATHS = str.maketrans("$\\", "＄⧵")


def approval(
    group: WidgetGroup, request: Approval, respond: Callable[[Decision], None]
) -> list[Any]:
    detail = request.calls[0].detail if request.editable else ""
    shown = group.make(ipywidgets.HTML, value=markup.approval(request))
    slot = group.make(ipywidgets.VBox)
    reason = _typed(group, ipywidgets.Text, placeholder="Reason to deny (optional)")

    def decide(choice: Literal["allow", "always"]) -> None:
        typed = slot.children[0].value if slot.children else None
        respond(Decision(choice, edited=None if typed in (None, printable(detail)) else typed))

    def edit() -> None:
        if not slot.children:
            edit_button.disabled = True
            # A text area would hide what `reveal` spells out.
            shown.value = markup.approval(request, with_details=reveal(detail) != detail)
            rows = min(detail.count("\n") + 2, 30)
            slot.children = [_typed(group, ipywidgets.Textarea, value=printable(detail), rows=rows)]

    buttons = [group.button("Allow", lambda: decide("allow"), button_style="primary")]
    if request.always:
        buttons.append(group.button("Always allow", lambda: decide("always")))
    if request.editable:
        buttons.append(edit_button := group.button("Edit", edit))
    buttons.append(group.button("Deny", lambda: respond(Decision("deny", reason.value.strip()))))
    return [shown, slot, group.make(ipywidgets.HBox, children=[*buttons, reason])]


def questions(
    group: WidgetGroup, asked: list[Question], respond: Callable[[Answers], None]
) -> list[Any]:
    fields = [_Field(group, question) for question in asked]
    send = group.button(
        "Answer", lambda: respond([field.answer() for field in fields]), button_style="primary"
    )
    skip = group.button("Skip", lambda: respond([[] for _ in asked]))
    row = group.make(ipywidgets.HBox, children=[send, skip])
    return [*(widget for field in fields for widget in field.widgets), row]


class _Field:
    def __init__(self, group: WidgetGroup, question: Question) -> None:
        self._question = question
        labels = [one_line(option, 500) for option in question.options]
        if question.multiple:
            self._choices = [
                group.make(
                    ipywidgets.Checkbox, description=label.translate(_NO_MATHS), indent=False
                )
                for label in labels
            ]
        else:
            # The page tells options apart by their labels, which the numbers keep distinct.
            options = [f"{number}. {label}" for number, label in enumerate(labels, 1)]
            self._choices = [group.make(ipywidgets.RadioButtons, options=options, index=None)]
        hint = "Or type your own answer" if labels else "Your answer"
        self._text = _typed(group, ipywidgets.Text, placeholder=hint)
        title = f'<div class="ag"><p><b>{markup.lines(question.text)}</b></p></div>'
        self.widgets = [group.make(ipywidgets.HTML, value=title), *self._choices, self._text]

    def answer(self) -> list[str]:
        options = self._question.options
        if self._question.multiple:
            chosen = [each for each, box in zip(options, self._choices, strict=True) if box.value]
        else:
            chosen = [] if (index := self._choices[0].index) is None else [options[index]]
        return [*chosen, *filter(None, [self._text.value.strip()])]


def _typed(group: WidgetGroup, kind: Any, **state: Any) -> Any:
    # Keystrokes are throttled, so a click could overtake the last of them. This way the whole
    # value is sent when the box loses focus, which is always before the click.
    return group.make(kind, continuous_update=False, **state)
