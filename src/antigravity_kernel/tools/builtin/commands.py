"""Shell commands."""

import re
import shlex
from typing import ClassVar

from ...core.tools import Action, ProgramFailure, ToolAccess, ToolFailure
from ...errors import UsageError
from ...models.wire import Json
from ...system import shells
from ...values.content import Content, shorten
from .command_output import CommandOutput
from .harness_tool import HarnessTool, read_result

_EXIT_CODE = re.compile(r"The command exited with code (-?\d+)")
_SILENT = re.compile(r".*\s*Stdout:\s*Stderr:")
_SEARCHES = (["grep"], ["egrep"], ["fgrep"], ["zgrep"], ["rg"], ["git", "grep"])


def plan_command(arguments: Json, access: ToolAccess, title: str) -> Action:
    """The action for a `CommandLine` that runs in `Cwd`."""
    workspace = access.workspace
    command, folder = arguments["CommandLine"], workspace.resolve(arguments.get("Cwd") or ".")
    bypass = bool(arguments.get("BypassSandbox")) and access.equipment.settings.sandbox
    elsewhere = folder != workspace.root
    # Quoted, or a folder's name could pass for part of a command.
    where = f" in {str(folder)!r}" if elsewhere else ""
    notes = [f"It runs in {folder}."] if elsewhere else []
    if bypass:
        notes.append("It asks to leave the sandbox.")
    return Action(
        arguments | {"Cwd": str(folder)},
        subject=command,
        detail=command,
        language=shells.LANGUAGE,
        asks=True,
        always_asks=bypass,
        refusal=workspace.refusal(folder),
        title=title,
        notes=tuple(notes),
        always="" if bypass else f"this exact command{where}: {command}",
    )


class RunCommand(HarnessTool):
    name = "run_command"
    asks = True
    pattern_kind = "command"
    takes = ("CommandLine", "Cwd", "BypassSandbox")
    needs = takes[:1]
    hints: ClassVar = {"BypassSandbox": "Only if it failed for the sandbox. The user is asked."}

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        return plan_command(arguments, access, "Run this command?")

    async def run(self, action: Action, access: ToolAccess) -> Content:
        access.undo.add_irreversible(f"the command `{shorten(action.subject, 200)}`")
        output, settings = CommandOutput(), access.equipment.settings
        access.if_stopped(lambda: Content(output.text, for_user=output.text_with_bars))
        sandboxed = settings.sandbox and not action.arguments.get("BypassSandbox")
        with output.copied(action.subject, sandboxed) as line:
            result = await access.run_in_harness(
                self.name, action.arguments | {"CommandLine": line, "WaitMsBeforeAsync": 10_000}
            )
        try:
            report = read_result(result).text.replace("\r\n", "\n").strip()
        except UsageError as error:
            for_user = _for_user(error.cause, output.text, settings.command_timeout)
            raise ToolFailure(Content(error.cause, for_user=for_user), error) from None
        content = Content(report, for_user=_for_user(report, output.text, settings.command_timeout))
        if has_failed(action.subject, content.text):
            raise ProgramFailure(content)
        return content


def _for_user(report: str, copied: str, timeout: float) -> str:
    """The output, and how the command ended if that was badly. The report addresses a model."""
    ending, _, reported = report.partition("\nOutput:\n")
    if found := _EXIT_CODE.match(ending):
        ending = "" if found[1] == "0" else f"Exit code {found[1]}."
    elif ending.startswith("Command timed out"):
        ending = f"It was ended after {timeout:g} s, which is the setting command_timeout."
    return "\n".join(filter(None, [copied or reported, ending]))


def has_failed(command: str, report: str) -> bool:
    """By the harness's report. A search that finds nothing exits with 1, and has done its work."""
    found = _EXIT_CODE.match(report)
    code = int(found[1]) if found else 0
    if code == 1 and _SILENT.fullmatch(report):
        return not _ends_in_search(command)
    return code != 0


def _ends_in_search(command: str) -> bool:
    """Whether the exit code is surely a search's. After `&&`, it may be an earlier command's."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars="|&;")
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return False
    if "\n" in command.strip() or {"&&", "||", ";", "&"} & set(words):
        return False
    while "|" in words:
        words = words[words.index("|") + 1 :]
    return any(words[: len(search)] == search for search in _SEARCHES)
