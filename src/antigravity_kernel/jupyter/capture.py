"""Listening to what code prints and displays, while it reaches the page as usual."""

import base64
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar, Self

from ..values.content import Media
from .output_channel import MARK

_KEPT_CHARS = 40_000  # at each end
_KEPT_IMAGES = 50
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# What differs from one run to the next. Left in, it would keep a notebook from replaying.
_UNSTABLE = re.compile(
    r" at 0x[0-9A-Fa-f]{6,}|^(CPU times|Wall time): .*\n?|^.* per loop \(mean .*\n?"
    r"|(?<=ipykernel)_\d+[/\\]\d+\.py|^.*\[\d[\d:]*<[\d:?]+, .*(it/s|s/it).*\n?",
    re.MULTILINE,
)


class Capture:
    """Captures nest, and only the innermost hears anything."""

    _active: ClassVar[list["Capture"]] = []

    def __init__(self, shell: Any, everything: bool = False) -> None:
        """With `everything`, also images, stderr and what other threads print."""
        self.images: list[Media] = []
        self._shell, self._everything = shell, everything
        self._head = self._tail = ""
        self._dropped = 0
        self._thread = threading.get_ident()
        self._patches: list[tuple[object, str, object, object]] = []

    def __enter__(self) -> Self:
        self._active.append(self)
        self._listen(sys.stdout, "write", self.write)
        if self._everything:
            self._listen(sys.stderr, "write", self.write)
        self._listen(self._shell.display_pub, "publish", self._displayed)
        self._listen(self._shell.displayhook, "write_format_data", self._displayed)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ValueError):  # an interrupt may have cut an earlier exit short
            self._active.remove(self)
        for owner, name, ours, theirs in self._patches:
            # IPython patches the streams too, and may already have put back its own original.
            if vars(owner).get(name) is ours:
                if theirs is None:
                    delattr(owner, name)
                else:
                    setattr(owner, name, theirs)
        self._patches.clear()

    @property
    def text(self) -> str:
        gap = f"\n[… {self._dropped:,} characters left out …]\n" if self._dropped else ""
        text = _ESCAPES.sub("", self._head + gap + self._tail).replace("\r\n", "\n")
        lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
        return steady("\n".join(lines)).strip("\n")

    def write(self, text: str = "", *_: object, **__: object) -> None:
        room = _KEPT_CHARS - len(self._head)
        self._head += text[:room]
        if len(text) > room:
            length = len(self._tail) + len(text) - room
            self._tail = (self._tail + text[max(room, len(text) - _KEPT_CHARS) :])[-_KEPT_CHARS:]
            self._dropped += length - len(self._tail)

    def _displayed(self, data: Any = None, metadata: Any = None, *_: object, **rest: Any) -> None:
        if MARK in (metadata or {}) or rest.get("update"):
            return
        for kind in ("image/png", "image/jpeg"):
            if self._everything and (image := data.get(kind)):
                raw = image if isinstance(image, bytes) else base64.b64decode(image)
                self.images = [*self.images, Media(kind, raw)][-_KEPT_IMAGES:]
                break
        if "application/vnd.jupyter.widget-view+json" not in data:
            self.write(f"{data.get('text/markdown') or data.get('text/plain', '')}\n")

    def _listen(self, owner: Any, name: str, listener: Callable[..., None]) -> None:
        original = getattr(owner, name, None)

        def both(*arguments: Any, **keywords: Any) -> Any:
            result = original(*arguments, **keywords)  # type: ignore[misc]
            ours = self._everything or threading.get_ident() == self._thread
            if ours and self._active and self._active[-1] is self:
                with suppress(Exception):  # odd output is no reason to fail the user's code
                    listener(*arguments, **keywords)
            return result

        with suppress(AttributeError, TypeError):  # a stream that cannot be patched
            theirs = vars(owner).get(name)
            setattr(owner, name, both)
            self._patches.append((owner, name, both, theirs))


def steady(text: str) -> str:
    return _UNSTABLE.sub("", text)
