"""Reads a text file that the user wrote, or says why it cannot."""

from pathlib import Path

from ..errors import LimitError, UsageError


def read_text(path: Path, max_bytes: int) -> str:
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            raise UsageError(f"{path} is not a file. Name one that exists.")
        if path.stat().st_size > max_bytes:
            raise LimitError(f"{path} is over the limit of {max_bytes // 1000:,} kB. Shorten it.")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
