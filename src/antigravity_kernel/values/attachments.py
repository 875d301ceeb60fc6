"""Turns an object or a file that the user hands to a prompt into content."""

import io
import os
import stat
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import LimitError, UsageError
from ..system.text_files import Encoding, decode, first_break, last_break, with_plain_line_ends
from ..system.words import counted
from . import media, results
from .content import Content, Media, shorten
from .describe import kinds, summaries
from .describe.data_files import describe_file
from .describe.kinds import Kind
from .describe.previews import listed, preview
from .displays.objects import read_object

MAX_STRING_CHARACTERS = 4_000_000
MAX_MEDIA_BYTES = 50_000_000  # Gemini's limit for a PDF. As base64 it fits its 100 MB a request.
MAX_FILE_TEXT_BYTES = 100_000  # Of a longer text file, the start and the end are sent.
MAX_WHOLE_CHARACTERS = 20_000  # An object that needs more is summarised.
MAX_FOLDER_ENTRIES = 10_000
_LISTING_CHARACTERS = 8_000


def attach(value: Any, cut_at: int = 0) -> Content:
    """With `cut_at`, a table or collection is cut to so many characters, and not summarised."""
    if type(value) is Content:
        return value
    if type(value) is Media:
        _check_size("The attachment", len(value.data))
        return Content(media=(value,))
    if issubclass(type(value), Path):
        return _path(value)
    match kinds.kind_of(value):
        case Kind.OBJECT if shown := read_object(value):
            picture = shown.picture()
            text = shorten(shown.text, cut_at or MAX_WHOLE_CHARACTERS)
            return Content(text, (picture,) if picture else ())
        case Kind.TEXT:
            if len(text := str.__str__(value)) > MAX_STRING_CHARACTERS:
                raise LimitError(
                    f"The text has {len(text):,} characters, and the limit is "
                    f"{MAX_STRING_CHARACTERS:,}. Pass a part of it, or split it with agent.map."
                )
            return Content(text)
        case Kind.BYTES:
            return _stream("The data", io.BytesIO(value), len(value))
        case Kind.FIGURE | Kind.IMAGE:
            try:
                picture = media.picture_of(value)
            except (ValueError, RuntimeError, OSError) as error:
                cause = preview(error, 300)
                raise UsageError(f"The picture cannot be drawn: {cause}. Mend it first.") from None
            return Content(summaries.brief(value), (picture,) if picture else ())
        case Kind.OBJECT:
            return Content(summaries.describe(value))
    limit = cut_at or MAX_WHOLE_CHARACTERS
    content, whole = results.render(value, limit, is_result=False)
    return content if whole or cut_at else Content(summaries.describe(value), content.media)


def _check_size(name: str, size: int) -> None:
    if size > MAX_MEDIA_BYTES:
        raise LimitError(
            f"{name} has {size:,} bytes, and the limit for an image, PDF, sound or video is "
            f"{MAX_MEDIA_BYTES:,}. Attach a part of it, or a compressed copy."
        )


def _path(path: Path) -> Content:
    try:
        path = path.expanduser()
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            return Content(_listing(path))
        if not stat.S_ISREG(status.st_mode):  # Reading a pipe or a device may never end.
            raise UsageError(f"{path} is not an ordinary file. Save its data to one first.")
        if tables := describe_file(path):
            return Content(tables)
        with path.open("rb") as file:
            return _stream(path.name, file, status.st_size)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot attach {path}: {cause}. Check the path.") from None


def entry_name(entry: os.DirEntry[str]) -> str:
    return f"{entry.name}/" if entry.is_dir() else entry.name


def _listing(folder: Path) -> str:
    with os.scandir(folder) as scan:
        entries = list(islice(scan, MAX_FOLDER_ENTRIES + 1))
    if len(entries) > MAX_FOLDER_ENTRIES:
        return f"A folder of more than {MAX_FOLDER_ENTRIES:,} entries, too many to list."
    names = sorted(entry_name(entry) for entry in entries if not entry.name.startswith("."))
    title = f"A folder of {counted(len(names), 'item')}:\n"
    return title + listed(names, len(names), _LISTING_CHARACTERS, "\n")


def _stream(name: str, file: BinaryIO, size: int) -> Content:
    start = file.read(MAX_FILE_TEXT_BYTES)
    if mime_type := media.media_type(start):
        _check_size(name, size)
        file.seek(0)
        return Content(media=(media.media_of(file.read(size), mime_type),))
    if not start:
        return Content(f"{name} is empty.")
    text = _whole_text(start) if size <= MAX_FILE_TEXT_BYTES else _both_ends(start, file, size)
    if text is None:
        return Content(
            f"{name} is binary or not UTF-8 ({size:,} bytes, starting {start[:16]!r}), "
            "so its content is not attached. Read it with code."
        )
    return Content(text)


def _whole_text(data: bytes) -> str | None:
    decoded = decode(data)
    return _as_attached(decoded.text, decoded.encoding) if decoded else None


def _both_ends(start: bytes, file: BinaryIO, size: int) -> str | None:
    # Half a row would pass for a whole one with a wrong number in it.
    head = start[: last_break(start[: MAX_FILE_TEXT_BYTES * 4 // 5])]
    tail_start = size - MAX_FILE_TEXT_BYTES // 5
    file.seek(tail_start - tail_start % 4)
    tail = file.read(MAX_FILE_TEXT_BYTES // 5 + 4)
    tail = tail[first_break(tail) :]
    # Both ends together tell the encoding, since either may be plain ASCII.
    if (decoded := decode(head + tail)) is None:
        return None
    encoding = decoded.encoding
    length = len(head.removeprefix(encoding.bom).decode(encoding.name, "ignore"))
    first, last = decoded.text[:length], decoded.text[length:].removeprefix("\n")
    left_out = size - len(encoding.encode(first.removesuffix("\n") + last))
    gap = f"[… {left_out:,} of {size:,} bytes left out …]"
    return _as_attached(f"{first.rstrip()}\n{gap}\n{last}", encoding)


def _as_attached(text: str, encoding: Encoding) -> str:
    """Code that opens the file must be told its encoding, so the model is."""
    text = with_plain_line_ends(text)
    return text if encoding.name == "utf-8" else f"[Read as {encoding.name}.]\n{text}"
