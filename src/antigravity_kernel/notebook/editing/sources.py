"""What the source of a cell is to the agent, and the model's text made fit to be one."""

import re
from collections import Counter
from typing import Any

from ...errors import UsageError
from ...values.secrets.redaction import Secrets
from ..cell_kinds import is_prompt_cell, is_users_code

_FENCED = re.compile(r"\s*(`{3,}|~{3,})[ \t]*([\w+-]*)[ \t]*\n(.*?)\n?[ \t]*\1\s*", re.DOTALL)
_LEFT_OUT = re.compile(r"\[… [\d,]+ characters left out …\]")
_FOR_THE_AGENT = re.compile(
    r"^.*(?:%agent\b|_magic\(\s*['\"]agent"
    r"|\bagent\.(?:allow|confirm|deny|add_folder|budget|settings|hooks|tools|chat|stream)\b).*$",
    re.MULTILINE,
)
# The browser fetches these as soon as it shows the cell, so an address could carry data away.
_FETCHED = re.compile(
    r"!\[|\b(?:src|srcset|poster|background|style)\s*=|<(?:svg|style|link)\b|mermaid", re.IGNORECASE
)

STEERS = "A prompt or a command to the agent is involved, which can change what the agent may do."
_FETCHES = "The Markdown has a picture or a style, which the browser may fetch from an address."


def agent_may_run(shell: Any, source: str) -> bool:
    """Not empty, and neither a prompt nor only commands to the agent."""
    only_comments = all(line.lstrip()[:1] in ("", "#") for line in source.splitlines())
    if only_comments:  # which clears the outputs of code that was commented out
        return bool(source.strip())
    return is_users_code(shell, source)


def steers_the_agent(source: str) -> bool:
    return bool(_FOR_THE_AGENT.search(source))


def caution(shell: Any, kind: str, before: str, after: str) -> str:
    """Why the user has to see this change, whatever their rules allow."""
    if kind == "markdown":
        lines = set(after.splitlines()) - set(before.splitlines())
        # A picture may take its address from a line of its own.
        return _FETCHES if _FETCHED.search(after) and any(map(_may_load, lines)) else ""
    if kind != "code":
        return ""
    same_lines = Counter(_FOR_THE_AGENT.findall(before)) == Counter(_FOR_THE_AGENT.findall(after))
    if not same_lines or any(each and is_prompt_cell(shell, each) for each in (before, after)):
        return STEERS
    return ""


def _may_load(line: str) -> bool:
    return bool(_FETCHED.search(line)) or any(sign in line for sign in ("//", "\\", "&", "]:"))


def without_fence(text: str, kind: str = "code") -> str:
    """A Markdown cell may be meant to hold one block of code, so only its own fence goes."""
    fenced = _FENCED.fullmatch(text)
    if fenced is None or (kind != "code" and fenced[2] not in ("markdown", "md")):
        return text
    is_several_blocks = re.search(rf"^{fenced[1]}", fenced[3], re.MULTILINE)
    return text if is_several_blocks and kind == "code" else fenced[3]


def with_secrets(text: str, before: str, secrets: Secrets) -> str:
    """A secret may stay in the cell that holds it, but goes into no other."""
    if _LEFT_OUT.search(text) and not _LEFT_OUT.search(before):
        raise UsageError(
            "This source was shortened for you, so writing it back would lose its middle.",
            "read the cell with read_notebook",
            "tell the user what to change",
        )
    for placeholder, value in secrets.placeholders(text).items():
        if placeholder not in before and (value is None or value not in before):
            raise UsageError(
                f"{placeholder} stands for a secret and cannot be written into this cell.",
                "use the variable that holds it",
            )
    return secrets.restore(text)
