"""The set-up questions: on a card if a page draws it, and otherwise through `input()`."""

import getpass
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from ...core.runtime import what_leaves
from ...display.keyboard import until_the_box_is_gone
from ...display.render import markup
from ...display.render.characters import printable
from ...jupyter.clicks import Clicks
from ...jupyter.output_channel import OutputChannel

if TYPE_CHECKING:
    from .card import Card

Kind = Literal["gemini", "server", "local"]

KINDS: dict[Kind, str] = {
    "gemini": "Gemini key",
    "server": "OpenAI-compatible server",
    "local": "This machine",
}
TITLE = "Choose a model"
KEY_PAGE = "https://aistudio.google.com/apikey"
REMEMBER = "Remember on this machine, in a file that only you can read"
HINTS = {
    "server": "Address, such as http://localhost:11434/v1",
    "model": "Model (empty lists them)",
    "key": "Key, if it needs one",
    "local": "Optional: a .litertlm file or Hub id, in place of Gemma",
}


@dataclass(frozen=True)
class Choice:
    kind: Kind
    model: str = ""
    server: str = ""
    key: str = field(default="", repr=False)
    remember: bool = False


class Unseen(Exception):
    """No page draws the card."""


def privacy(kind: Kind, gemini: str) -> str:
    """What leaves the machine with this choice. `gemini` is the address of Gemini's server."""
    return {
        "gemini": what_leaves(urlsplit(gemini).netloc, gemini="aiplatform" not in gemini),
        "server": what_leaves("that server", gemini=False),
        "local": "No key is needed, and prompts and data stay on this machine. A small model is "
        "slower and makes more mistakes. You are asked before it is downloaded.",
    }[kind]


class Dialog:
    """It may be used again after `close`, and then opens a new card."""

    def __init__(self, shell: Any) -> None:
        self._channel = channel = OutputChannel(shell, "setup")
        self._clickable = not (channel.front.terminal or channel.captured) and (
            channel.can_update and Clicks.possible(channel.kernel) and Clicks.widgets_work()
        )
        self._card: Card | None = None

    def choose(self, gemini: str, problem: str) -> Choice | None:
        """None if the user cancels. `problem` says what was wrong with their last choice."""
        try:
            return self._open().choose(gemini, problem)
        except Unseen:
            self._give_up_card()
        try:
            with until_the_box_is_gone(self._channel.kernel):
                return _typed_choice(gemini, problem)
        except (EOFError, NotImplementedError):  # the latter: a front end that has no input box
            return None

    def confirm(self, question: str, detail: str) -> bool:
        try:
            return self._open().confirm(question, detail)
        except Unseen:
            self._give_up_card()
        try:
            with until_the_box_is_gone(self._channel.kernel):
                return _yes(f"{question} {detail}")
        except (EOFError, NotImplementedError):
            return False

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


def _typed_choice(gemini: str, problem: str) -> Choice | None:
    kinds = {str(number): kind for number, kind in enumerate(KINDS, 1)}
    menu = [f"  {n}. {KINDS[kind]}. {privacy(kind, gemini)}" for n, kind in kinds.items()]
    opening = [printable(problem) or f"{TITLE}.", *menu, "A number (Enter cancels): "]
    # Hidden, because a key pasted here by mistake would be saved with the notebook.
    while (typed := getpass.getpass("\n".join(opening)).strip()) and typed not in kinds:
        opening = ["Type 1, 2 or 3 (Enter cancels): "]
    match kinds.get(typed):
        case "gemini":
            key = getpass.getpass(f"Paste a key from {KEY_PAGE}: ").strip()
            return Choice("gemini", key=key, remember=bool(key) and _yes(f"{REMEMBER}?"))
        case "server":
            server, model = (input(f"{HINTS[name]}: ").strip() for name in ("server", "model"))
            key = getpass.getpass(f"{HINTS['key']}: ").strip()
            return Choice("server", model, server, key, _yes(f"{REMEMBER}?"))
        case "local":
            return Choice("local", input(f"{HINTS['local']}: ").strip(), remember=True)
    return None


def _yes(question: str) -> bool:
    return input(f"{printable(question)} (y/N): ").strip().lower() in ("y", "yes")
