"""Finds and completes the `@` references in a prompt."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from .describe import kinds, names
from .describe.kinds import Kind

MAX_REFERENCE_CHARACTERS = 300
MAX_COMPLETIONS = 200

# Scripts that put no space between words, or none before a particle: Thai to Khmer, and CJK.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uff66-\uff9f"
)
_LETTER = rf"[^\W{_UNSPACED}]"
# After a letter, a bracket or an operator, `@` is part of an address or of code.
_AT = rf"(?<!{_LETTER})(?<![@\\)\]=+-])(?<![A-Za-z0-9][.:])@"
_LONGEST = MAX_REFERENCE_CHARACTERS
_REFERENCE = re.compile(
    rf"""{_AT}(?:"([^"\n]{{1,{_LONGEST}}})"|'([^'\n]{{1,{_LONGEST}}})'|“([^”\n]{{1,{_LONGEST}}})”"""
    rf"|(?=([\w./~][^\s@]{{0,{_LONGEST}}})))"
)
_TYPING = re.compile(rf'{_AT}("[^"\n]*|[^\s@"]*)\Z')
_FENCE = re.compile(r"^[ \t]*(```|~~~)[^`\n]*\n.*?(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_URL = re.compile(r"://[!-~]+")
_ENDING = re.compile(rf"(?=[\W{_UNSPACED}])|(?<=[{_UNSPACED}])|\Z")
_CONTINUES = re.compile(rf"[./\\]{_LETTER}")
_PARENTHESES = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"
_DECORATOR = re.compile(
    rf"(?:@[\w.]++(?:{_PARENTHESES})?(?:\s|#.*|>>>|\.\.\.)++)++(?:async\s+)?(?:def|class)\s+\w+\s*[(:\[]"
)


def find(prompt: str, namespace: Mapping[str, Any], folder: Path) -> list[tuple[str, Any]]:
    """Each variable or path that a prompt names, once, as (label without `@` or quotes, value)."""
    text = _URL.sub(" ", _FENCE.sub("\n", prompt))
    found: dict[tuple[str, bool], tuple[str, Any]] = {}
    tried = set()
    for match in _REFERENCE.finditer(text):
        quoted, word = match[1] or match[2] or match[3], match[4]
        if (quoted, word) in tried or _DECORATOR.match(text, match.start(), match.start() + 2000):
            continue
        tried.add((quoted, word))
        for label in [quoted] if quoted else _readings(word):
            value = _variable(label, namespace) if not quoted else kinds.MISSING
            if value is kinds.MISSING:
                value = _file(label, folder)
            if value is not kinds.MISSING:
                found.setdefault((label, issubclass(type(value), Path)), (label, value))
                break
    return list(found.values())


def _readings(word: str) -> Iterator[str]:
    """Where a reference might end, longest first. `sales.typo` is never read as `sales`."""
    for end in reversed([match.start() for match in _ENDING.finditer(word, 1)][:60]):
        if not _CONTINUES.match(word, end) and not word[:end].endswith("."):
            yield word[:end]


def _variable(label: str, namespace: Mapping[str, Any]) -> Any:
    parts = label.split(".")
    if not all(part.isidentifier() for part in parts):
        return kinds.MISSING
    value, reached = names.resolve(namespace, parts)
    return value if reached == len(parts) else kinds.MISSING


def _located(label: str, folder: Path) -> Path:
    return folder / os.path.expanduser(label)


def _file(label: str, folder: Path) -> Any:
    # Windows would log in to the host in `//host/share` just to see whether it exists.
    if not re.search(r"\w", label) or re.match(r"[/\\]{2}", label) or "\0" in label:
        return kinds.MISSING
    path = _located(label, folder)
    return path if os.path.exists(path) else kinds.MISSING


def complete(
    text: str, cursor: int, namespace: Mapping[str, Any], folder: Path
) -> tuple[int, list[str]]:
    """Replacements for `text[start:cursor]`, where `start` is just after the `@`."""
    match = _TYPING.search(text, max(0, cursor - MAX_REFERENCE_CHARACTERS), cursor)
    if not match:
        return cursor, []
    typed = match[1]
    is_quoted = typed.startswith('"')
    options = [] if is_quoted else _variables_starting(typed, namespace)
    for path in _paths_starting(typed.removeprefix('"'), folder):
        if is_quoted or re.search(r"[\s@]|^[^\w./~]", path):
            is_closed = path.endswith("/") or text[cursor : cursor + 1] == '"'
            path = f'"{path}' if is_closed else f'"{path}"'
        options.append(path)
    return match.start(1), list(dict.fromkeys(options))[:MAX_COMPLETIONS]


def _variables_starting(typed: str, namespace: Mapping[str, Any]) -> list[str]:
    owner, dot, start = typed.rpartition(".")
    if not dot:
        return [
            name
            for name in names.variable_names(namespace)
            if name.startswith(start) and kinds.kind_of(namespace.get(name)) is not Kind.MODULE
        ]
    value = _variable(owner, namespace)
    if value is kinds.MISSING:
        return []
    return [f"{owner}.{name}" for name in names.member_names(value) if name.startswith(start)]


def _paths_starting(typed: str, folder: Path) -> list[str]:
    parent, slash, start = typed.rpartition("/")
    if re.match(r"[/\\]{2}", typed):
        return []
    try:
        with os.scandir(_located(parent + slash, folder)) as scan:
            return sorted(
                parent + slash + entry.name + "/" * entry.is_dir()
                for entry in islice(scan, 50_000)
                if entry.name.startswith(start) and (start or not entry.name.startswith("."))
            )
    except (OSError, ValueError):
        return []
