"""A typed result from a model that cannot call `set_result`: asking for it, and reading it."""

import ast
import json
import re
from contextlib import suppress

from ..wire import Json
from .functions import as_json

_FENCED = re.compile(r"```\w*\s*(.*?)\s*(?:```|\Z)", re.DOTALL)
_KINDS = {
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


def described(parameters: Json) -> str:
    """The type in a few words where it is simple, and else its schema."""
    schema = parameters["properties"]["value"]
    if words := _in_words(schema):
        return words
    if "$defs" in parameters:
        schema = schema | {"$defs": parameters["$defs"]}
    return f"of this JSON schema: {json.dumps(schema, ensure_ascii=False)}"


def _in_words(schema: Json) -> str:
    match schema:
        case {"enum": list(choices)}:
            return "one of " + ", ".join(json.dumps(each, ensure_ascii=False) for each in choices)
        case {"type": "array", "items": dict(item)} if len(schema) == 2 and _in_words(item):
            return f"a list, each item {_in_words(item)}"
        case {"type": str(kind)} if len(schema) == 1:
            return _KINDS.get(kind, "")
    return ""


def value_in(text: str, parameters: Json) -> object:
    """The value that a reply gives. Failing that its text, for validation to refuse in words."""
    fence = _FENCED.search(text)
    text = fence[1] if fence else text.strip()
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            value = as_json(read(text))
            return value["value"] if isinstance(value, dict) and list(value) == ["value"] else value
    for choice in parameters["properties"]["value"].get("enum", ()):
        if str(choice).casefold() == text.strip(" .*\"'").casefold():
            return choice
    return text
