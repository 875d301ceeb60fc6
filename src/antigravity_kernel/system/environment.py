"""The process's environment variables, which each turn looks at several times."""

import os
from collections.abc import Mapping
from types import MappingProxyType

_last: tuple[object, Mapping[str, str]] = (None, {})


def environment() -> Mapping[str, str]:
    """As they are now. It is the same object for as long as none changes."""
    global _last
    # `os.environ` decodes each name and value at every look. What it holds compares at once.
    held = dict(getattr(os.environ, "_data", os.environ))
    last = _last
    if last[0] != held:
        last = _last = (held, MappingProxyType(dict(os.environ)))
    return last[1]
