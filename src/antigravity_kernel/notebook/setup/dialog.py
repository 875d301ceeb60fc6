"""The set-up questions: on a card if a page draws it, and otherwise through `input()`."""

import asyncio
import getpass
from collections.abc import Coroutine, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from ...display.keyboard import until_the_box_is_gone
from ...display.render import markup
from ...display.render.characters import printable
from ...jupyter.clicks import Clicks
from ...jupyter.output_channel import OutputChannel
from ...settings import DEFAULT_MODEL
from .choices import (
    ANOTHER_SERVICE,
    KEY_PAGE,
    REMEMBER,
    TITLE,
    Cancelled,
    Choice,
    Feedback,
    Menu,
    Unseen,
)

if TYPE_CHECKING:
    from .card import Card

T = TypeVar("T")


class Dialog:
    """It may be used again after `close`, and then opens a new card."""

    def __init__(self, shell: Any) -> None:
        self._channel = channel = OutputChannel(shell, "setup")
        self._clickable = not (channel.front.terminal or channel.captured) and (
            channel.can_update and Clicks.possible(channel.kernel) and Clicks.widgets_work()
        )
        self._card: Card | None = None

    def choose(self, menu: Menu, feedback: Feedback, last: Choice | None) -> Choice | None:
        """None if the user cancels. `feedback` is what came of their `last` choice."""
        try:
            return self._open().choose(menu, feedback)
        except Unseen:
            self._give_up_card()
        try:
            with until_the_box_is_gone(self._channel.kernel):
                question = feedback.problem or "Which model?"
                if last and feedback.models and (model := _picked(question, feedback.models)):
                    return replace(last, model=model)
                return _typed_choice(menu, feedback.problem)
        except (EOFError, NotImplementedError):  # the latter: a front end that has no input box
            return None

    async def unless_cancelled(self, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.create_task(work)
        try:
            while not task.done():
                if self._card and self._card.is_cancelled():
                    raise Cancelled
                await asyncio.wait([task], timeout=0.05)
            return task.result()
        finally:
            task.cancel()

    def confirm(self, question: str, detail: str, yes: str, no: str) -> bool | None:
        """`yes` and `no` are the buttons' words. None if nobody could be asked."""
        try:
            return self._open().confirm(question, detail, yes, no)
        except Unseen:
            self._give_up_card()
        try:
            return _yes(f"{question} {detail}")
        except (EOFError, NotImplementedError):
            return None

    def close(self, note: str = "") -> None:
        """Leave a line of text in the card's place: a saved widget would reopen as an error."""
        card, self._card = self._card, None
        display_id = card.display_id if card else None
        if note or display_id:
            bundle = {"text/html": note and markup.note(note), "text/plain": printable(note)}
            self._channel.show(bundle, display_id)
        if card:
            card.close()

    def _open(self) -> "Card":
        if not self._clickable:
            raise Unseen
        if self._card is None:
            from .card import Card

            self._card = Card(self._channel)
        return self._card

    def _give_up_card(self) -> None:
        self._clickable = False
        self.close()


def _typed_choice(menu: Menu, problem: str) -> Choice | None:
    kinds = {"1": "gemini", "2": "server", "3": "local", "4": "service"}
    lines = [
        f"  {number}. {offer.title}. {offer.privacy}"
        for number, kind in kinds.items()
        if (offer := menu.offers.get(kind))
    ]
    heading = printable(problem) or f"{TITLE}."
    opening = [heading, *lines, f"  4. {ANOTHER_SERVICE}.", "A number (Enter cancels): "]
    # Hidden, because a key pasted here by mistake would be saved with the notebook.
    while (typed := getpass.getpass("\n".join(opening)).strip()) and typed not in kinds:
        opening = [f"Type a number from 1 to {len(kinds)} (Enter cancels): "]
    if not typed:
        return None
    kind, privacy = kinds[typed], ""
    if kind == "service":
        if not (title := _picked("Which service?", list(menu.services))):
            return None
        kind = menu.services[title]
        privacy = f"{menu.offers[kind].privacy}\n"
    if kind == "gemini":
        key = getpass.getpass(f"Paste a key from {KEY_PAGE}: ").strip()
        model = menu.present.model if menu.present.kind == kind else DEFAULT_MODEL
        return Choice(kind, model, key=key, remember=bool(key) and _yes(f"{REMEMBER}?"))
    answers = {}
    for name, hint in menu.offers[kind].asks.items():
        ask = getpass.getpass if name == "key" else input
        answers[name], privacy = ask(f"{privacy}{hint}: ").strip(), ""
    return Choice(kind, remember=kind == "local" or _yes(f"{REMEMBER}?"), **answers)


def _picked(question: str, names: Sequence[str]) -> str:
    """Empty if the user picks none."""
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    lines = [printable(f"  {number}. {name}") for number, name in numbered.items()]
    opening = [printable(question), *lines, "A number (Enter picks none): "]
    while (typed := getpass.getpass("\n".join(opening)).strip()) and typed not in numbered:
        opening = [f"Type a number from 1 to {len(names)} (Enter picks none): "]
    return numbered.get(typed, "")


def _yes(question: str) -> bool:
    return input(f"{printable(question)} (y/N): ").strip().lower() in ("y", "yes")
