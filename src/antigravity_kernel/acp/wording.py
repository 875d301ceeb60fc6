"""The core's advice names `%agent` commands. This puts it in terms that work in an editor."""

import re

from ..display.render.characters import printable
from ..settings import SETTINGS

INSTRUCTIONS = (
    "You are in the user's editor or chat, not in a notebook. `%agent` commands do not exist "
    "here, so never suggest one. To ask the user something, end your answer with the question."
)

_SETTING = re.compile(r"`%agent (?:set )?(\w+) ([^`]+)`")
_COMMAND = re.compile(r"`%agent (models?|reset)\b")
_REPLACEMENTS = {
    "put this line in an earlier cell: %agent allow ": "start the server with ANTIGRAVITY_ALLOW=",
    "`%agent set`": "the server's configuration",
    "`%agent setup`": "`%agent setup` in a notebook",
}
_FOLDER = re.compile(r"with `%agent workspace add [^`]*`")


def for_editors(message: str) -> str:
    for old, new in _REPLACEMENTS.items():
        message = message.replace(old, new)
    message = _FOLDER.sub("by adding its folder to the session", _COMMAND.sub(r"`/\1", message))
    return printable(_SETTING.sub(_as_variable, message))


def _as_variable(advice: re.Match[str]) -> str:
    name, value = advice.groups()
    return f"`{SETTINGS[name].variable}={value}`" if name in SETTINGS else advice[0]
