"""Reads what a function's docstring says of it and of its arguments."""

import functools
import inspect
import re
from typing import Any

_HEADING = "(?:Args|Arguments|Parameters|Params)"
_INDENTED = r"(?:[ \t].*\n|\n)*"
_ARGUMENT_LISTS = re.compile(
    rf"^{_HEADING}:\n{_INDENTED}"  # Google
    rf"|^{_HEADING}\n-{{3,}}\n(?:(?!.*\n-{{3,}}\n).*\n)*"  # NumPy
    rf"|^[:@](?:param|type) .*\n{_INDENTED}",  # Sphinx
    re.MULTILINE,
)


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
    # The parser drops sections that it does not know, so the rest is kept as it was written.
    return (_ARGUMENT_LISTS.sub("", text + "\n").strip() if notes else text), notes
