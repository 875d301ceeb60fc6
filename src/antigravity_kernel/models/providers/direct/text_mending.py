"""What a server should have done to a reply's text, and did not."""

import re
from dataclasses import replace

from ...wire import Json, OnText, Reply

OPEN, CLOSE = "<think>", "</think>"
_UNQUOTED_CLOSE = re.compile(rf"(?<![`'\"]){CLOSE}|{CLOSE}(?![`'\"])")


class LiveText:
    """Passes text on as it comes, and keeps what was passed on as the answer.

    If the model's last reply began with reasoning that had no opening tag, this one is taken to.
    """

    def __init__(self, on_text: OnText, in_thought: bool) -> None:
        self.began = False
        self._on_text, self._in_thought = on_text, in_thought
        self._held = ""  # what may be the beginning of the closing tag
        self._just_closed = False
        self._answer: list[str] = []

    @property
    def answer(self) -> str:
        return "".join(self._answer)

    def feed(self, text: str, thought: bool) -> None:
        self.began = True
        if thought:  # the server has told the two apart itself
            self.close()
            self._on_text(text, True)
            return
        if self._in_thought:
            reasoning, closed, text = (self._held + text).partition(CLOSE)
            cut = reasoning.rfind("<")
            if closed or cut < 0 or not CLOSE.startswith(reasoning[cut:]):
                cut = len(reasoning)
            self._held = reasoning[cut:]
            self._in_thought, self._just_closed = not closed, bool(closed)
            if cut:
                self._on_text(reasoning[:cut], True)
        if self._just_closed:
            text = text.lstrip()
        if text:
            self._just_closed = False
            self._answer.append(text)
            self._on_text(text, False)

    def close(self) -> None:
        held, self._held, self._in_thought = self._held, "", False
        if held:
            self._on_text(held, True)


def with_unopened_thought(parts: tuple[Json, ...]) -> tuple[Json, ...]:
    """Some chat templates put `<think>` in the prompt, so the reply has only the closing tag.

    A tag in quotes or in a block of code, or one that was opened, is the answer's own.
    """
    if not parts or parts[0].get("thought"):
        return parts
    text = parts[0].get("text", "")
    if not (tag := _UNQUOTED_CLOSE.search(text)):
        return parts
    thought, answer = text[: tag.start()], text[tag.end() :].lstrip()
    if OPEN in thought or thought.count("```") % 2:
        return parts
    split = [{"text": thought, "thought": True}, {**parts[0], "text": answer}]
    return (*(part for part in split if part["text"]), *parts[1:])


def cut_at_stop(reply: Reply, stop: tuple[str, ...]) -> Reply:
    """The Responses API and some servers have no stop sequences."""
    for index, part in enumerate(reply.parts):
        text = "" if part.get("thought") else part.get("text", "")
        if ends := [text.index(each) for each in stop if each in text]:
            last = {**part, "text": text[: min(ends)]}
            return replace(reply, parts=(*reply.parts[:index], last), finish="STOP")
    return reply
