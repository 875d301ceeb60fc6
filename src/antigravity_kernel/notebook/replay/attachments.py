"""A digest of all of an attachment, where the model may have been sent only a part."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import xxhash

from ...values.content import Content
from ...values.describe.kinds import Kind, kind_of
from ...values.describe.whole_fingerprints import whole_fingerprint
from ...values.quotations import Words
from ...values.volatile import steadied
from .statements import short_digest


@dataclass(frozen=True)
class AttachmentDigest:
    exact: str
    steady: str = ""  # without the clock, where an object tells when it was made
    masked: tuple[str, ...] = ()

    def for_turn(self, words: Words) -> str:
        return (
            self.steady if self.steady and not any(map(words.quotes, self.masked)) else self.exact
        )


def attachment_digest(value: object, sent: Content, made: tuple[float, float]) -> AttachmentDigest:
    """The value was `made` between these two times."""
    if issubclass(type(value), Path):
        return AttachmentDigest(_path_digest(Path(str(value)), sent))
    whole = whole_fingerprint(value), [xxhash.xxh3_64_hexdigest(each.data) for each in sent.media]
    if kind_of(value) not in (Kind.OBJECT, Kind.LAZY):
        return AttachmentDigest(short_digest(whole))
    # A connection or a lazy frame does not hold its data, and is known by what it told of it.
    told = steadied(sent.text, *made)
    return AttachmentDigest(
        short_digest(whole, sent.text), short_digest(whole, told.text), told.masked
    )


def _path_digest(path: Path, sent: Content) -> str:
    if not os.path.isfile(path):
        return short_digest(sent.text.replace(str(path), ""))  # a folder's listing
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
    except OSError:
        return os.urandom(8).hex()
