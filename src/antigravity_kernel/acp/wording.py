"""Remedies in terms that work in an editor, where there is no `%agent`."""

from ..remedies import AddFolder, AllowTool, ChangeSetting, Remedy, UseCommand, for_notebooks
from ..settings import SETTINGS
from .commands import COMMANDS

INSTRUCTIONS = (
    "You are in the user's editor or chat, not in a notebook. `%agent` commands do not exist "
    "here, so never suggest one. To ask the user something, end your answer with the question."
)


def for_editors(remedy: Remedy) -> str:
    match remedy:
        case UseCommand(purpose, name, arguments) | ChangeSetting(purpose, name, arguments) if (
            name in COMMANDS
        ):
            return f"{purpose} with `/{f'{name} {arguments}'.strip()}`"
        case UseCommand(name="setup"):  # what the card remembers holds for editors too
            return f"{for_notebooks(remedy)} in a notebook"
        case UseCommand():
            return ""
        case ChangeSetting(purpose, name, value):
            return f"{purpose} by starting the server with `{SETTINGS[name].variable}={value}`"
        case AllowTool(tool, pattern):
            rule = f"{tool} {pattern}".strip()
            return f"to permit it, start the server with {SETTINGS['allow'].variable}={rule}"
        case AddFolder():
            return "open it by adding its folder to the session"
    return for_notebooks(remedy)
