"""The set-up questions: on a card if a page draws it, and otherwise through `input()`."""

import getpass
from typing import TYPE_CHECKING, Any

from ...display.keyboard import until_the_box_is_gone
from ...display.render import markup
from ...display.render.characters import printable
from ...jupyter.clicks import Clicks
from ...jupyter.output_channel import OutputChannel
from .choices import HINTS, KEY_PAGE, REMEMBER, TITLE, Choice, Offers, Unseen

if TYPE_CHECKING:
    from .card import Card


class Dialog:
    """It may be used again after `close`, and then opens a new card."""

    def __init__(self, shell: Any) -> None:
        self._channel = channel = OutputChannel(shell, "setup")
        self._clickable = not (channel.front.terminal or channel.captured) and (
            channel.can_update and Clicks.possible(channel.kernel) and Clicks.widgets_work()
        )
        self._card: Card | None = None

    def choose(self, offers: Offers, problem: str) -> Choice | None:
        """None if the user cancels. `problem` says what was wrong with their last choice."""
        try:
            return self._open().choose(offers, problem)
        except Unseen:
            self._give_up_card()
        try:
            with until_the_box_is_gone(self._channel.kernel):
                return _typed_choice(offers, problem)
        except (EOFError, NotImplementedError):  # the latter: a front end that has no input box
            return None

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


def _typed_choice(offers: Offers, problem: str) -> Choice | None:
    kinds = {str(number): kind for number, kind in enumerate(offers, 1)}
    menu = [f"  {n}. {offers[kind].title}. {offers[kind].privacy}" for n, kind in kinds.items()]
    opening = [printable(problem) or f"{TITLE}.", *menu, "A number (Enter cancels): "]
    # Hidden, because a key pasted here by mistake would be saved with the notebook.
    while (typed := getpass.getpass("\n".join(opening)).strip()) and typed not in kinds:
        opening = [f"Type a number from 1 to {len(kinds)} (Enter cancels): "]
    match kinds.get(typed):
        case "gemini" | "service" as kind:
            source = f" from {KEY_PAGE}" if kind == "gemini" else ""
            key = getpass.getpass(f"Paste a key{source}: ").strip()
            return Choice(kind, key=key, remember=bool(key) and _yes(f"{REMEMBER}?"))
        case "server":
            server, model = (input(f"{HINTS[name]}: ").strip() for name in ("server", "model"))
            key = getpass.getpass(f"{HINTS['key']}: ").strip()
            return Choice("server", model, server, key, _yes(f"{REMEMBER}?"))
        case "local":
            return Choice("local", input(f"{HINTS['local']}: ").strip(), remember=True)
    return None


def _yes(question: str) -> bool:
    return input(f"{printable(question)} (y/N): ").strip().lower() in ("y", "yes")
