"""A prompt cell: its options, its slash commands and its typed result."""

import keyword
import re
import typing
from typing import Any

from ..core.prompt import expected
from ..core.stateless import value_of
from ..errors import UsageError, unknown
from ..notebook.cell_kinds import PROMPT_MAGIC
from ..notebook.session import notebook_session
from .declaration import COMMANDS

OPTIONS = {
    "--to": ("NAME", "Put the answer in a variable."),
    "--schema": ("TYPE", "The type of that variable, such as list[int]. By default it is text."),
    "--fresh": ("", "Ask outside the conversation."),
}
_SLASHES = {"/help": "help", "/clear": "reset", "/plan": ""}
_OPTION = re.compile(r"(?:^|\s)(--[a-z]+)(?:=|(?=\s|$))")


def send(line: str, body: str) -> None:
    chat = notebook_session.chat
    chat.cell_log.catch_up()
    if cell := chat.cell_log.current:
        # IPython has dedented the body and stripped `>>>` from it. A prompt goes as it was typed.
        typed = PROMPT_MAGIC.match(cell.source)
        body = cell.source[typed.end() :] if typed else body
        cell.is_prompt = True
    opening, options = parse_options(line)
    text = f"{opening}\n{body}".replace("\r\n", "\n").strip("\n").rstrip()
    if re.fullmatch(r"/[a-z]+", text.strip()):
        if (slash := text.strip()) not in _SLASHES:
            raise unknown("slash command", slash, _SLASHES)
        if _SLASHES[slash]:
            return COMMANDS[_SLASHES[slash]].run("")
    name = options.get("--to")
    returns = _type(options["--schema"], chat.shell.user_ns) if "--schema" in options else None
    result = expected(returns, any_class=True)
    fresh = "--fresh" in options
    turn = chat.stream(text, (), result, whole=bool(name), fresh=fresh, to=name or "").wait()
    if name:
        chat.assign(name, value_of(turn, result is not None))


def parse_options(line: str) -> tuple[str, dict[str, str]]:
    """Any text before the options, which opens the prompt, and each option's value."""
    opening, *rest = _OPTION.split(line)
    options = {name: value.strip() for name, value in zip(rest[::2], rest[1::2], strict=True)}
    for name, value in options.items():
        if name not in OPTIONS:
            raise unknown("%%agent option", name, OPTIONS)
        if bool(value) != bool(OPTIONS[name][0]):
            form = f"%%agent {name} {OPTIONS[name][0]}".strip()
            raise UsageError(f"Write it as `{form}`, with the prompt on the lines below.")
    name = options.get("--to", "result")
    if not name.isidentifier() or keyword.iskeyword(name):
        raise UsageError(
            f"{name!r} is not a variable's name. Write `--to NAME`, with the prompt below."
        )
    if "--schema" in options and "--to" not in options:
        raise UsageError("--schema needs a variable for the result. Add `--to NAME`.")
    return opening.strip(), options


def _type(text: str, namespace: dict[str, Any]) -> Any:
    known = {name: getattr(typing, name) for name in ("Literal", "Optional", "Annotated", "Any")}
    try:
        found = eval(text, known | namespace)
        return eval(found, known | namespace) if isinstance(found, str) else found
    except Exception as error:
        raise UsageError(
            f"--schema {text} is not a type: {error}. Write one as in Python, such as list[int], "
            "and import or define it first."
        ) from None
