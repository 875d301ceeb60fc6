"""What a user can do about an error, as data. Each front end puts it in its own words."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class ChangeSetting:
    purpose: str  # "raise the limit"
    name: str
    value: str  # or a word that stands for one, such as "SECONDS"


@dataclass(frozen=True)
class UseCommand:
    purpose: str  # "start afresh"
    name: str
    arguments: str = ""


@dataclass(frozen=True)
class AllowTool:
    tool: str
    pattern: str = ""


@dataclass(frozen=True)
class AddFolder:
    folder: str


@dataclass(frozen=True)
class CheckKey:
    variable: str


@dataclass(frozen=True)
class CheckAddress:
    variable: str


# Text is advice that reads the same everywhere, such as "reword the prompt".
Remedy = str | ChangeSetting | UseCommand | AllowTool | AddFolder | CheckKey | CheckAddress

# Gives an imperative clause that starts in lower case, or nothing if the remedy is of no use there.
Wording = Callable[[Remedy], str]


def for_notebooks(remedy: Remedy) -> str:
    match remedy:
        case ChangeSetting(purpose, name, value):
            return f"{purpose} with `%agent set {name} {value}`"
        case UseCommand(purpose, name, arguments):
            return f"{purpose} with `%agent {f'{name} {arguments}'.strip()}`"
        case AllowTool(tool, pattern):
            rule = f"{tool} {shlex.quote(pattern)}" if pattern else tool
            return f"permit it by putting `%agent allow {rule}` in an earlier cell"
        case AddFolder(folder):
            return f"open the folder with `%agent workspace add {folder}`"
        case CheckKey(variable) | CheckAddress(variable):
            return f"check {variable}"
    return remedy
