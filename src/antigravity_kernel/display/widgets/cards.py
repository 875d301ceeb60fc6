"""The widgets of an approval, and of the agent's questions."""

import threading
from collections.abc import Callable
from typing import Any, Literal

import ipywidgets

from ...core.host import Answers, Approval, Decision, Question
from ..render import markup, plain
from ..render.characters import one_line, printable, reveal
from .group import WidgetGroup

# A check box typesets its label whatever the markup around it, so these become look-alikes.
_NO_MATHS = str.maketrans("$\\", "＄⧵")
_SHORT_LINES, _SHORT_CHARACTERS = 10, 600  # a card so small can float over a long answer
_ENTER_SECONDS = 0.5  # for a box's text, which the page sends only after it has told of Enter
# Notes that changed as a click on Allow took the focus would move the button from under it.
_REVIEW_SECONDS = 0.3


class ApprovalCard:
    def __init__(
        self, group: WidgetGroup, request: Approval, respond: Callable[[Decision], None]
    ) -> None:
        self._group, self._request, self._respond = group, request, respond
        self._detail = request.calls[0].detail if request.editable else ""
        self._editor: Any = None
        self._reviewing: threading.Timer | None = None
        self._calls = group.make(ipywidgets.HTML, value=markup.approval_calls(request))
        notes = markup.approval_notes(request.notes, request.always)
        self._notes = group.make(ipywidgets.HTML, value=notes)
        self._reason = _typed(group, ipywidgets.Text, placeholder="Reason to deny (optional)")
        _on_enter(self._reason, self._deny)

        buttons = [group.button("Allow", lambda: self._allow("allow"), button_style="primary")]
        if request.always:
            buttons.append(group.button("Always allow", lambda: self._allow("always")))
        if request.editable:
            self._edit_button = group.button("Edit", self._edit)
            buttons.append(self._edit_button)
        buttons.append(group.button("Deny", self._deny))
        row = group.make(ipywidgets.HBox, children=[*buttons, self._reason])
        self._choices = group.make(ipywidgets.VBox, "ag-choices", children=[self._notes, row])
        classes = ("ag-card", "ag-short") if _is_short(request) else ("ag-card",)
        self.box = group.make(ipywidgets.VBox, *classes, children=[self._calls, self._choices])

    def _allow(self, choice: Literal["allow", "always"]) -> None:
        is_edited = self._editor is not None and self._editor.value != printable(self._detail)
        self._respond(Decision(choice, edited=self._editor.value if is_edited else None))

    def _deny(self) -> None:
        self._respond(Decision("deny", self._reason.value.strip()))

    def _edit(self) -> None:
        if self._editor is not None:
            return
        detail, language = self._detail, self._request.calls[0].language
        self._edit_button.disabled = True
        # A text area would hide what `reveal` spells out.
        self._calls.value = markup.approval_calls(self._request, reveal(detail) != detail)
        self._editor = _typed(
            self._group,
            ipywidgets.Textarea,
            "ag-editor",
            f"ag-language-{language}",
            value=printable(detail),
            rows=detail.count("\n") + 2,
        )
        # Our extension copies the text to this one as it is typed. Only the editor's own is run.
        copy = _typed(self._group, ipywidgets.Textarea, "ag-as-typed")
        for each in (self._editor, copy):
            each.observe(lambda change: self._review_soon(change.new), "value")
        self.box.children = [self._calls, copy, self._editor, self._choices]

    def _review_soon(self, edit: str) -> None:
        if self._reviewing:
            self._reviewing.cancel()
        self._reviewing = _later(_REVIEW_SECONDS, lambda: self._review(edit))

    def _review(self, edit: str) -> None:
        if (review := self._request.review) and self._notes.comm:
            self._notes.value = markup.approval_notes(review(edit), self._request.always)


def _is_short(request: Approval) -> bool:
    text = plain.approval(request)
    return text.count("\n") < _SHORT_LINES and len(text) < _SHORT_CHARACTERS


def questions(group: WidgetGroup, asked: list[Question], respond: Callable[[Answers], None]) -> Any:
    fields = [_Field(group, question) for question in asked]

    def answer() -> None:
        respond([field.answer() for field in fields])

    _on_enter(fields[-1].text, answer)
    send = group.button("Answer", answer, button_style="primary")
    skip = group.button("Skip", lambda: respond([[] for _ in asked]))
    row = group.make(ipywidgets.HBox, "ag-choices", children=[send, skip])
    children = [*(widget for field in fields for widget in field.widgets), row]
    return group.make(ipywidgets.VBox, "ag-card", children=children)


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
        self.text = _typed(group, ipywidgets.Text, placeholder=hint)
        title = f'<div class="ag"><p><b>{markup.lines(question.text)}</b></p></div>'
        self.widgets = [group.make(ipywidgets.HTML, value=title), *self._choices, self.text]

    def answer(self) -> list[str]:
        options = self._question.options
        if self._question.multiple:
            chosen = [each for each, box in zip(options, self._choices, strict=True) if box.value]
        else:
            chosen = [] if (index := self._choices[0].index) is None else [options[index]]
        return [*chosen, *filter(None, [self.text.value.strip()])]


def _typed(group: WidgetGroup, kind: Any, *classes: str, **state: Any) -> Any:
    # Keystrokes are throttled, so a click could overtake the last of them. This way the whole
    # value is sent when the box loses focus, which is always before the click.
    return group.make(kind, *classes, continuous_update=False, **state)


def _on_enter(box: Any, action: Callable[[], None]) -> None:
    """The action may be called twice, of which a question takes only the first."""

    def entered(_: Any, message: dict[str, Any], __: Any) -> None:
        if message.get("event") == "submit":
            box.observe(lambda _: action(), "value")
            _later(_ENTER_SECONDS, action)

    box.on_msg(entered)


def _later(seconds: float, action: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer
