"""What `%agent` and `%%agent` do with their lines."""

import re

from ..display import show_table
from ..errors import unknown
from ..notebook.session import notebook_session
from . import conversation, extending, permissions, reports, steering
from .declaration import COMMANDS, command
from .prompts import OPTIONS, send

__all__ = [
    "COMMANDS",
    "complete",
    "conversation",
    "extending",
    "permissions",
    "reports",
    "run",
    "send",
    "steering",
]


def run(line: str) -> None:
    name, rest = [*line.split(maxsplit=1), "", ""][:2]
    if (name := name or "help") not in COMMANDS:
        error = unknown("%agent command", name, sorted(COMMANDS))
        raise type(error)(f"{error} To send a prompt, start the cell with %%agent.")
    COMMANDS[name].run(rest.strip())
    notebook_session.running.prepare()  # a new setting may call for another harness


def complete(line: str) -> tuple[int, list[str]]:
    """Where the last word starts, and what it could become."""
    magic, *words, last = re.split(r"\s+", line.lstrip())
    if magic == "%%agent":
        choices = list(OPTIONS)
    elif not words:
        choices = sorted(COMMANDS)
    else:
        choices = list(COMMANDS[words[0]].complete(words[1:])) if words[0] in COMMANDS else []
    return len(line) - len(last), [choice for choice in choices if choice.startswith(last)]


@command("help", "[COMMAND]", lambda words: COMMANDS)
def show_help(name: str = "") -> None:
    """List the commands, or explain one."""
    if name and name not in COMMANDS:
        raise unknown("%agent command", name, sorted(COMMANDS))
    rows = [(each.usage, each.help) for key, each in sorted(COMMANDS.items()) if name in ("", key)]
    if not name:
        rows += [
            (f"%%agent {option} {value}".strip(), text) for option, (value, text) in OPTIONS.items()
        ]
    show_table("Commands", rows)
