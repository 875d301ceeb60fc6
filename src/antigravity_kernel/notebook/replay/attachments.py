"""A digest of all of an attachment, where the model may have been sent only a part."""

import hashlib
import os
from pathlib import Path

import xxhash

from ...values.content import Content
from ...values.describe.kinds import Kind, kind_of
from ...values.describe.whole_fingerprints import whole_fingerprint
from .statements import short_digest


def attachment_digest(value: object, sent: Content) -> str:
    if issubclass(type(value), Path):
        return _path_digest(Path(str(value)), sent)
    pictures = [xxhash.xxh3_64_hexdigest(each.data) for each in sent.media]
    # A connection or a lazy frame does not hold its data, and is known by what it told of it.
    told = sent.text if kind_of(value) in (Kind.OBJECT, Kind.LAZY) else ""
    return short_digest(whole_fingerprint(value), pictures, told)


def _path_digest(path: Path, sent: Content) -> str:
    if not os.path.isfile(path):
        return short_digest(sent.text.replace(str(path), ""))  # a folder's listing
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
    except OSError:
        return os.urandom(8).hex()
