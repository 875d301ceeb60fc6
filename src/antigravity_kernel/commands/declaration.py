"""A `%agent` command, declared once for running, help, completion and the manual."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from ..notebook.session import notebook_session

# Given the words typed so far, the choices for the next.
Completer = Callable[[list[str]], Iterable[str]]

_WORD = re.compile(r"""\s*(?:(#\s.*|#$)|((?:"[^"]*"|'[^']*'|[^\s"'])+)|(\S))""", re.DOTALL)
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")


@dataclass(frozen=True)
class Command:
    name: str
    arguments: str
    help: str
    function: Callable[..., None]
    complete: Completer
    raw: bool  # it takes the rest of the line as it is, in place of words

    @property
    def usage(self) -> str:
        return f"%agent {self.name} {self.arguments}".strip()

    def misuse(self) -> UsageError:
        return UsageError(f"Write it as `{self.usage}`. {self.help}")

    def run(self, rest: str) -> None:
        words = [rest] if self.raw else split(rest)
        try:
            inspect.signature(self.function).bind(*words)
        except TypeError:
            raise self.misuse() from None
        self.function(*words)


COMMANDS: dict[str, Command] = {}


def command(
    name: str, arguments: str = "", complete: Completer = lambda words: (), raw: bool = False
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The function's docstring is the help, and its parameters are the words that it takes."""

    def declare(function: Callable[..., None]) -> Callable[..., None]:
        help = " ".join((function.__doc__ or "").split())
        COMMANDS[name] = Command(name, arguments, help, function, complete, raw)
        return function

    return declare


def first(*choices: str) -> Completer:
    return lambda words: () if words else choices


def split(line: str) -> list[str]:
    """Words as a shell finds them, except that a backslash is ordinary, as Windows paths need."""
    words = []
    for comment, word, stray in _WORD.findall(line.rstrip()):
        if stray:
            raise UsageError(f"A {stray} is not closed. Close it, or put the other kind around it.")
        if comment:
            break
        words.append(_QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", word))
    return words


def path_of(text: str) -> Path:
    """A file that the user names, from Python's working folder."""
    return notebook_session.running.agent.workspace.resolve_as_python(text)
