"""Finds and completes the `@` references in a prompt."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from .attachments import entry_name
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
_CONTINUES = re.compile(rf"[./\\]{_LETTER}|-[\w-]*\.[A-Za-z]")
_CALL = re.compile(r"([^\W\d]\w*(?:\.[^\W\d]\w*)+)\(")
_NAME_OR_PATH = re.compile(r"[\w./\\~-]*\w")
_AMOUNT = re.compile(r"[\d.]+[A-Za-z]{0,3}")  # as in "3 @2.50" and "@5pm"
_BUILT_IN_DECORATORS = ("property", "staticmethod", "classmethod", "dataclass")
_PARENTHESES = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"
_DECORATOR = re.compile(
    rf"(?:@[\w.]++(?:{_PARENTHESES})?(?:\s|#.*|>>>|\.\.\.)++)++(?:async\s+)?(?:def|class)\s+\w+\s*[(:\[]"
)


@dataclass(frozen=True)
class Reference:
    label: str  # without `@` or quotes
    kind: Literal["variable", "file", "missing"]
    value: Any = None  # for a file, its path
    call: str = ""  # such as `df.head`, of which only `df` is taken


def find(prompt: str, namespace: Mapping[str, Any], folder: Path) -> list[Reference]:
    """Each variable or path that a prompt names, or seems to, once."""
    text = _URL.sub(" ", _FENCE.sub("\n", prompt))
    found: dict[tuple[str, str], Reference] = {}
    tried = set()
    for match in _REFERENCE.finditer(text):
        quoted, word, at = match[1] or match[2] or match[3], match[4], match.start()
        if (quoted, word) in tried or _DECORATOR.match(text, at, at + 2000):
            continue
        tried.add((quoted, word))
        if quoted:
            reference = _file(quoted, folder) or Reference(quoted, "missing")
        elif known := _method_call(word, namespace) or _known(word, namespace, folder):
            reference = known
        elif label := _meant(word, text[max(0, at - 80) : at], namespace):
            reference = Reference(label, "missing")
        else:
            continue
        found.setdefault((reference.label, reference.kind), reference)
    return list(found.values())


def _known(word: str, namespace: Mapping[str, Any], folder: Path) -> Reference | None:
    for label in _readings(word):
        if (value := _variable(label, namespace)) is not kinds.MISSING:
            return Reference(label, "variable", value)
        if file := _file(label, folder):
            return file
    return None


def _method_call(word: str, namespace: Mapping[str, Any]) -> Reference | None:
    """A prompt runs no code, so `df.head()` gives `df`. A module's function stands for itself."""
    if not (call := _CALL.match(word)):
        return None
    parts = call[1].split(".")
    owner, reached = names.resolve(namespace, parts[:-1])
    if not reached or kinds.kind_of(owner) is Kind.MODULE:
        return None
    return Reference(".".join(parts[:reached]), "variable", owner, call[1])


def _meant(word: str, before: str, namespace: Mapping[str, Any]) -> str:
    """The name that an `@` was probably meant to attach. Nothing if it looks like code."""
    name = _NAME_OR_PATH.match(word)
    if not name or _AMOUNT.fullmatch(name[0]) or before.endswith("`"):
        return ""
    first, rest = name[0].partition(".")[0], word[name.end() :]
    is_module = kinds.kind_of(namespace.get(first)) is Kind.MODULE
    is_decorator = is_module or rest.startswith("(") or name[0] in _BUILT_IN_DECORATORS
    return "" if is_decorator else name[0]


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


def _file(label: str, folder: Path) -> Reference | None:
    is_there = names_a_file(label, folder)
    return Reference(label, "file", _located(label, folder)) if is_there else None


def names_a_file(label: str, folder: Path) -> bool:
    # Windows would log in to the host in `//host/share` just to see whether it exists.
    if not re.search(r"\w", label) or re.match(r"[/\\]{2}", label) or "\0" in label:
        return False
    return os.path.exists(_located(label, folder))


def is_property(label: str, namespace: Mapping[str, Any]) -> bool:
    """Whether a name that gives no value stops at an attribute that only code can read."""
    parts = label.split(".")
    owner, reached = names.resolve(namespace, parts)
    if not 0 < reached < len(parts):
        return False
    return kinds.class_attribute(type(owner), parts[reached]) is not kinds.MISSING


def neighbours(label: str, namespace: Mapping[str, Any], folder: Path) -> list[str]:
    """The names and paths that a mistyped one may stand for."""
    owner = label[: label.rfind(".") + 1]
    parent = label[: label.rfind("/") + 1]
    return [*_variables_starting(owner, namespace), *_paths_starting(parent, folder)]


def spelled(label: str) -> str:
    """As it is written after `@`."""
    return f'"{label}"' if re.search(r"[\s@]|^[^\w./~]", label) else label


def complete(
    text: str,
    cursor: int,
    namespace: Mapping[str, Any],
    folder: Path,
    is_offered: Callable[[Path], bool] = lambda path: True,
) -> tuple[int, list[str]]:
    """Replacements for `text[start:cursor]`, where `start` is just after the `@`."""
    match = _TYPING.search(text, max(0, cursor - MAX_REFERENCE_CHARACTERS), cursor)
    if not match:
        return cursor, []
    typed = match[1]
    is_quoted = typed.startswith('"')
    options = [] if is_quoted else _variables_starting(typed, namespace)
    for path in _paths_starting(typed.removeprefix('"'), folder)[:MAX_COMPLETIONS]:
        if not is_offered(_located(path, folder)):
            continue
        if is_quoted or spelled(path) != path:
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
                parent + slash + entry_name(entry)
                for entry in islice(scan, 50_000)
                if entry.name.startswith(start) and (start or not entry.name.startswith("."))
            )
    except (OSError, ValueError):
        return []
