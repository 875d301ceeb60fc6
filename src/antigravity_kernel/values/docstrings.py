"""Reads what a function's docstring says of it and of its arguments."""

import functools
import inspect
import re
from typing import Any


def documentation(function: Any, inner: Any) -> tuple[str, dict[str, str]]:
    """The docstring without its list of arguments, and what that list says of each."""
    own = vars(function).get("__doc__") if isinstance(function, functools.partial) else None
    is_instance = not (inspect.isroutine(inner) or inspect.isclass(inner))
    text = own or (is_instance and type(inner).__call__.__doc__) or inspect.getdoc(inner) or ""
    text = inspect.cleandoc(text)
    if not re.search(r"^\s*(?:[:@]param|\w[\w ]*:$|---)", text, re.MULTILINE):
        return text, {}
    import docstring_parser

    try:
        parsed = docstring_parser.parse(text)
    except (docstring_parser.ParseError, ValueError, IndexError):
        return text, {}
    notes = {
        name.strip(" *\\"): " ".join(entry.description.split())
        for entry in parsed.params
        for name in entry.arg_name.split(",")
        if entry.description
    }
    if not notes:
        return text, {}
    parts = [(parsed.description or "").strip()]
    parts += [
        f"{entry.args[0].capitalize()}: {entry.description}"
        for entry in parsed.meta
        if entry.description and entry not in parsed.params
    ]
    return "\n".join(filter(None, parts)), notes
