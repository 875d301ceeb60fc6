"""Turns the `<think>` block that some servers leave at the start of an answer into thoughts."""

from ..wire import OnText

OPEN, CLOSE = "<think>", "</think>"


class ThinkTags:
    """Holds back only what may yet be a tag. A tag later in the answer is the answer's own."""

    def __init__(self, emit: OnText) -> None:
        self._emit = emit
        self._state = "start"
        self._blank: list[str] = []
        self._held = ""

    def feed(self, text: str) -> None:
        if self._state == "start":
            if not self._held:
                self._blank.append(text[: len(text) - len(text.lstrip())])
                text = text.lstrip()
            self._held += text
            if not self._held.startswith(OPEN):
                if not OPEN.startswith(self._held):
                    self.close()
                return
            text, self._held, self._blank = self._held[len(OPEN) :], "", []
            self._state = "thinking"
        if self._state == "thinking":
            thought, closed, text = (self._held + text).partition(CLOSE)
            cut = thought.rfind("<")
            if closed or cut < 0 or not CLOSE.startswith(thought[cut:]):
                cut = len(thought)
            self._emit(thought[:cut], True)
            self._held = thought[cut:]
            if closed:
                self._state = "after"
        if self._state == "after" and (text := text.lstrip()):
            self._state = "answer"
        self._emit(text, False)

    def close(self) -> None:
        self._emit("".join(self._blank) + self._held, self._state == "thinking")
        self._state, self._blank, self._held = "answer", [], ""
