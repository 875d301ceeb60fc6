"""Code that does what a call of a file or command tool did."""

import re
import shlex
import sys
from pathlib import Path

from ...core.performed import Performed
from ...system.python_text import string_literal
from ..replay.page_edits import PAGE_TOOLS

# One program that only looks, so that its failure has left nothing behind.
_LOOKING = re.compile(r"(cat|head|tail|ls|wc|grep|file|stat|which)\b[^\n;&|<>`$]*")
_CODEC = 'errors="surrogateescape"'


def code_for(call: Performed, root: Path) -> str | None:
    """Empty if the call changed nothing, and None if no code can stand for it."""
    match call.event.name:
        case "run_command":
            return _command(call, root)
        case "write_to_file" | "replace_file_content" if call.outcome == "failed":
            return ""
        case "write_to_file" | "replace_file_content" if call.outcome == "done":
            return _writing(call, root)
        case name if name in PAGE_TOOLS:  # the cells are in the notebook
            return ""
        case "read_job" | "stop_job" | "run_workflow":  # its agents' calls have their own entries
            return ""
    return "" if call.read_only else None


def _command(call: Performed, root: Path) -> str | None:
    arguments = call.event.arguments
    command, folder = arguments["CommandLine"].strip(), _relative(arguments.get("Cwd") or ".", root)
    if call.outcome != "done" and _LOOKING.fullmatch(command):
        return ""
    if call.outcome == "stopped" or arguments.get("Background"):
        return None
    # A search that finds nothing counts as done, but exits with 1.
    may_fail = call.outcome == "failed" or re.search(r"grep|\brg\b", command)
    option = " --no-raise-error" if may_fail else ""
    if sys.platform == "win32":
        magic, place = f"%%script{option} powershell -Command -", folder.replace("'", "''")
        move = f"Set-Location -LiteralPath '{place}'"
    else:
        magic, move = f"%%bash{option}", f"cd {shlex.quote(folder)} || exit"
    return "\n".join([magic, command] if folder == "." else [magic, move, command])


def _writing(call: Performed, root: Path) -> str | None:
    """It holds the model's own text alone, and does no harm where the change is already made."""
    arguments, change = call.event.arguments, call.event.change
    path = _relative(arguments["TargetFile"], root)
    lines = ["import pathlib", f"_file = pathlib.Path({path!r})"]
    before = (change.before or "") if change else ""

    def as_saved(text: str) -> str:
        return text.replace("\n", "\r\n") if "\r\n" in before and "\r" not in text else text

    read = f"_text = _file.read_bytes().decode({_CODEC})"
    if "CodeContent" in arguments:
        text = arguments["CodeContent"]
        text = as_saved(text if text.endswith("\n") or not text else f"{text}\n")
        if "/" in path:
            lines.append("_file.parent.mkdir(parents=True, exist_ok=True)")
        if not arguments.get("Append"):
            return "\n".join([*lines, f"_file.write_bytes({string_literal(text)}.encode());"])
        lines += [f"_new = {string_literal(text)}", "_file.touch()", read]
        lines.append("if not _text.endswith(_new):")
        return "\n".join([*lines, f"    _file.write_bytes((_text + _new).encode({_CODEC}))"])
    old, new = as_saved(arguments["TargetContent"]), as_saved(arguments["ReplacementContent"])
    if change and change.after not in (before, before.replace(old, new)):
        return None  # it was held to some lines
    lines += [f"_old = {string_literal(old)}", f"_new = {string_literal(new)}", read]
    lines.append("if _new not in _text:" if old in new else "if _old in _text:")
    return "\n".join([*lines, f"    _file.write_bytes(_text.replace(_old, _new).encode({_CODEC}))"])


def _relative(path: str, root: Path) -> str:
    return (
        Path(path).relative_to(root) if Path(path).is_relative_to(root) else Path(path)
    ).as_posix()
