"""Finds values that are known to be secret in a text."""

import re
from collections.abc import Iterator

from ..secret_names import looks_random
from .found import Found

MIN_FRAGMENT = 6

_CUT_AFTER = ("…", "...", "\n[…", " …")
_CUT_BEFORE = ("…", "...", "…]\n", "… ")
# An escaped line break in a repr ends a word too.
_RUN = re.compile(r"(?:\\[nt])?([^\W_]+)")
_HEAD = 16
_CUT_SHORT = re.compile(r"""(?<![^\s"'])[^\s"']{16,100}?(?=\.\.\.|…)""")
_CONTINUES = re.compile(r"\w|(?<=\d)[.,]\d")
_CONTINUED = re.compile(r"(?<=_)|(?<=\d\.)\d")


class WholeValues:
    """Any number of values, found where they stand whole in one pass over a text."""

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}
        # By a value's first run of letters and digits: where that starts, and the value's length.
        self._extents: dict[str, set[tuple[int, int]]] = {}
        self._heads: dict[str, str] = {}  # of values that are long enough to be printed cut

    def add(self, value: str, label: str) -> None:
        if value not in self.labels and (run := _RUN.search(value)):
            self.labels[value] = label
            self._extents.setdefault(run[1], set()).add((run.start(1), len(value)))
            if len(value) > _HEAD:
                self._heads[value[:_HEAD]] = label

    def search(self, text: str) -> Iterator[Found]:
        if self._heads and ("..." in text or "…" in text):
            for cut in _CUT_SHORT.finditer(text):
                if label := self._heads.get(cut[0][:_HEAD]):
                    yield Found(*cut.span(), f"start-of-{label}")
        if len(self._extents) < 20 and not any(run in text for run in self._extents):
            return
        for run in _RUN.finditer(text):
            for offset, length in self._extents.get(run[1], ()):
                start = run.start(1) - offset
                end = start + length
                label = self.labels.get(text[start:end])
                if label and not _CONTINUED.match(text, start) and not _CONTINUES.match(text, end):
                    yield Found(start, end, label)


def _positions(text: str, part: str) -> Iterator[int]:
    position = text.find(part)
    while position >= 0:
        yield position
        position = text.find(part, position + len(part))


def occurrences(text: str, value: str, name: str) -> Iterator[Found]:
    """Where a known value stands, whole or as the piece that a cut left."""
    if value[:MIN_FRAGMENT] not in text and value[-MIN_FRAGMENT:] not in text:
        return
    is_word = value.isalpha() and (value.islower() or value.istitle() or value.isupper())
    is_wordlike = is_word or value.isdigit() or len(value) < MIN_FRAGMENT
    for start in _positions(text, value):
        end = start + len(value)
        around = text[max(0, start - 1) : start] + text[end : end + 1]
        inside_word = re.search("[A-Za-z0-9]", around) and text[max(0, start - 2) : start] != "\\n"
        if not (is_wordlike and len(value) < 16 and inside_word):
            yield Found(start, end, name)
    if len(value) <= MIN_FRAGMENT:
        return
    done = 0
    for start in _positions(text, value[:MIN_FRAGMENT]):
        if start >= done:
            piece = _shared_start(value, text[start : start + len(value)])
            done = start + len(piece)
            if _is_fragment(piece, value, text.startswith(_CUT_AFTER, done), done == len(text)):
                yield Found(start, done, f"start-of-{name}")
    done = 0
    for position in _positions(text, value[-MIN_FRAGMENT:]):
        end = position + MIN_FRAGMENT
        piece = _shared_start(value[::-1], text[max(done, end - len(value)) : end][::-1])[::-1]
        start, done = end - len(piece), end
        if _is_fragment(piece, value, text.endswith(_CUT_BEFORE, 0, start), start == 0):
            yield Found(start, end, f"end-of-{name}")


def _shared_start(one: str, other: str) -> str:
    differences = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return one[: next(differences, len(other))]


def _is_fragment(piece: str, value: str, at_cut: bool, at_edge: bool) -> bool:
    if piece == value:
        return False
    is_telling = len(piece) >= 8 and looks_random(piece)
    is_word = piece.replace("_", "").strip().isalpha()
    return at_cut or is_telling or (at_edge and not is_word)
