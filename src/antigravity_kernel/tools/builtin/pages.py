"""A page of `view_file` for text that is not UTF-8, which the harness cannot read."""

from pathlib import Path

from ...errors import UsageError
from ...models.wire import Json
from ...system.text_files import read_pieces
from ...values.media import media_type

MAX_FILE_BYTES = 100 * 2**20
_PAGE_LINES = 800
_PAGE_CHARS = 46_080


def page_of(path: Path, arguments: Json) -> str | None:
    """None for a file that is left to the harness. It gives as many lines as the harness would."""
    encoding = _other_encoding(path)
    if encoding is None:
        return None
    with path.open("rb") as file:
        lines = "".join(piece.text for piece in read_pieces(file)).split("\n")
    first = max(arguments.get("StartLine", 1), 1)
    last = min(arguments.get("EndLine") or len(lines), len(lines), first + _PAGE_LINES - 1)
    if first > last:
        raise UsageError(f"StartLine is past EndLine, or past the file's {len(lines):,} lines.")
    numbered = "\n".join(f"{n}: {line}" for n, line in enumerate(lines[first - 1 : last], first))
    start = arguments.get("ContentOffset", 0)
    end = start + _PAGE_CHARS
    parts = [
        f"File Path: `{path}`",
        f"Encoding: {encoding}",
        f"Total Lines: {len(lines)}",
        f"Showing lines {first} to {last}, each after its number, a colon and a space.",
        numbered[start:end],
    ]
    if end < len(numbered):
        parts.append(f"These lines go on. Ask for them again with ContentOffset={end}.")
    elif last < len(lines):
        parts.append(f"The file goes on. Call again with StartLine={last + 1}.")
    return "\n".join(parts)


def _other_encoding(path: Path) -> str | None:
    if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        return None
    with path.open("rb") as file:
        if media_type(file.read(64)):
            return None
        file.seek(0)
        names = (piece.encoding.name for piece in read_pieces(file))
        return next((name for name in names if name != "utf-8"), None)
