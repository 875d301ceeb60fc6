"""Whether the source of a cell is a prompt, a command to the agent, or the user's own code."""

import re
from typing import Any

PROMPT_MAGIC = re.compile(r"\A\s*%%agent\b[^\n]*\n?")
_OUR_LINE = re.compile(r"\s*(%agent\b.*|%(re)?load_ext\s+antigravity(_kernel)?\s*|#.*)?")


def is_prompt_cell(shell: Any, source: str) -> bool:
    """Only our own kernel's shell takes prose."""
    is_prose = getattr(shell, "is_prose", None)
    return bool(PROMPT_MAGIC.match(source) or (is_prose and is_prose(source)))


def has_only_commands(source: str) -> bool:
    """Beside comments and blank lines."""
    return all(map(_OUR_LINE.fullmatch, source.splitlines()))


def is_users_code(shell: Any, source: str) -> bool:
    return not (has_only_commands(source) or is_prompt_cell(shell, source))
