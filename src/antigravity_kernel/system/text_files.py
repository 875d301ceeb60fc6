"""The one place where the bytes of a user's file become text, and text becomes those bytes."""

import codecs
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from ..errors import LimitError, UsageError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# What editors, Windows and Excel save, likeliest first. Naming "ascii" would let the library stop
# at its first clean CJK reading, and "März" has one.
_ENCODINGS = (
    *("utf_8", "utf_16", "utf_32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "cp950"),
    *("utf_16_le", "utf_16_be"),
)
_WITH_BOM = ("utf_8", "utf_32_le", "utf_32_be", "utf_16_le", "utf_16_be", "gb18030")
_PIECE_BYTES = 2**20
# No byte below "0" is the inside of a character, except in UTF-16 and UTF-32.
_BREAKS = (rb"\n", rb"[\t-/]")


@dataclass(frozen=True)
class Encoding:
    name: str = "utf-8"  # as Python's `open` takes it
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        try:
            return self.bom + text.encode(self.name)
        except UnicodeEncodeError as error:
            raise UsageError(
                f"The file is saved as {self.name}, which has no {text[error.start]!r}, so nothing "
                "was written.",
                "do without that character",
                "convert the file to UTF-8 first",
            ) from None


@dataclass(frozen=True)
class Decoded:
    text: str  # without the BOM, and with the line ends as they are
    encoding: Encoding


def decode(data: bytes) -> Decoded | None:
    """None if the data is not text."""
    from charset_normalizer import from_bytes

    # This mark stays at the start of a file to which another program has added its own code page.
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    data = data.removeprefix(bom)
    # With a threshold, the library turns down true UTF-8 that has many accents or symbols.
    readings = from_bytes(
        data, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False
    )
    best = min(readings, key=_rank, default=None)
    if best is None or _is_binary(best):
        return None
    name = min(best.could_be_from_charset, key=_ENCODINGS.index)
    if best.bom:
        name = next(each for each in _WITH_BOM if data.startswith("\ufeff".encode(each)))
        bom += "\ufeff".encode(name)
    return Decoded(str(best), Encoding(name.replace("_", "-"), bom))


def _is_binary(reading: "CharsetMatch") -> bool:
    """A NUL marks it, but for the stray ones that exports and logs leave in plain text."""
    return "\0" in str(reading) and not (reading.encoding == "utf_8" and reading.chaos < 0.3)


def _rank(reading: "CharsetMatch") -> tuple[bool, float, float, int]:
    """The library's own scores. It would settle a tie by the alphabet, which makes "año" "ańo"."""
    place = min(map(_ENCODINGS.index, reading.could_be_from_charset))
    # UTF-16 is often valid UTF-8 too, but then it is a mess of NULs and other controls.
    is_utf_8 = reading.encoding == "utf_8" and (reading.chaos < 1 or "\0" not in str(reading))
    return not is_utf_8, round(reading.chaos, 2), -reading.coherence, place


def read_text(path: Path, max_bytes: int) -> str:
    """A whole file, with `\\n` for every kind of line end."""
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            raise UsageError(f"{path} is not a file. Name one that exists.")
        if path.stat().st_size > max_bytes:
            raise LimitError(f"{path} is over the limit of {max_bytes // 1000:,} kB. Shorten it.")
        text = _text_of(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    if text is None:
        raise UsageError(f"{path} is not text. Save it as plain text.")
    return text


@lru_cache(maxsize=256)  # rule files and skills are read before every turn
def _text_of(data: bytes) -> str | None:
    decoded = decode(data)
    return with_plain_line_ends(decoded.text) if decoded else None


def read_pieces(file: BinaryIO) -> Iterator[Decoded]:
    """A file of any size, in whole lines where they are not too long. It ends where text does."""
    data, bom = b"", b""
    while data := data + file.read(_PIECE_BYTES - len(data)):
        end = last_break(data) if len(data) == _PIECE_BYTES else len(data)
        if (piece := decode(bom + data[:end])) is None:
            return
        yield piece
        data, bom = data[end:], piece.encoding.bom


def last_break(data: bytes) -> int:
    """Where to end a part of a file so that no character is split, in whichever encoding."""
    return _break(data, rb"(?s).+") or len(data) - len(data) % 12  # whole characters of 1-4 bytes


def first_break(data: bytes) -> int:
    """Where to begin one. The data starts at an even offset in its file."""
    return _break(data, rb"(?s).+?") or len(data) % 12


def _break(data: bytes, lead: bytes) -> int:
    found = next(filter(None, (re.match(lead + each, data) for each in _BREAKS)), None)
    # An even offset is just before or just after that character, in UTF-16 of either order.
    return found.end() - found.end() % 2 if found else 0


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
