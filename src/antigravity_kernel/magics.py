"""`%%agent` and `%agent`, and their tab completion. The work is imported on first use."""

import re
from importlib import import_module
from typing import Any

from IPython.core.magic import no_var_expand

from .jupyter import completion, reloads
from .notebook.cell_kinds import is_prompt_cell
from .notebook.session import notebook_session
from .system.interrupts import held

_LINE_ENDING_IN_QUESTION = re.compile(r"%agent\s+(\S.*\?)\s*")
_WORDS_THEN_REFERENCE = re.compile(r"\s*(?:(\w[\w']*) [\w', ]*)?@\S*\s*")


@held()
def load(shell: Any) -> None:
    if attach(shell):
        if pages := reloads.follow(getattr(shell, "kernel", None)):
            pages.channel.listeners.append(notebook_session.hear)
        warm_up()


def warm_up(delay: float = 0) -> None:
    notebook_session.warm_up(delay, lambda: import_module(".commands", __package__))


def attach(shell: Any) -> bool:
    """Give a shell the magics, once. Says whether that is new."""
    if not notebook_session.attach(shell):
        return False
    shell.register_magic_function(agent, "line_cell")
    shell.input_transformers_cleanup.append(_keep_question_mark)
    completion.offer(shell, _complete)
    return True


@no_var_expand
def agent(line: str, cell: str | None = None) -> None:
    """`%%agent` sends the cell to the agent as a prompt. `%agent help` lists the commands."""
    with held():
        if cell is not None:
            notebook_session.without_chat()  # or our imports would hold up the harness's start
        from . import commands

    if cell is None:
        commands.run(line)
    else:
        commands.send(line, cell)


def _keep_question_mark(lines: list[str]) -> list[str]:
    """IPython would take `%agent how many rows?` for a request for help on `rows`."""
    found = _LINE_ENDING_IN_QUESTION.fullmatch(lines[-1]) if lines else None
    if not found or lines[0].startswith("%%"):
        return lines
    return [*lines[:-1], f"get_ipython().run_line_magic('agent', {found[1]!r})\n"]


def _complete(cell: str, line: str) -> tuple[int, list[str]]:
    if line.lstrip().startswith(("%agent ", "%%agent ")):
        from .commands import complete

        return complete(line)
    if "@" in line and _is_prompt(cell):
        from .notebook.prompt_references import complete as complete_reference

        start, words = complete_reference(notebook_session.running.agent, line)
        return start, [word for word in words if not _is_ipythons(word)]
    return len(line), []


def _is_ipythons(name: str) -> bool:
    """Such as `In` and `exit`, which stand among the user's variables."""
    shell = notebook_session.shell
    return name in shell.user_ns_hidden and shell.user_ns_hidden[name] is shell.user_ns.get(name)


def _is_prompt(cell: str) -> bool:
    shell = notebook_session.shell
    if is_prompt_cell(shell, cell):
        return True
    # A prompt that has only got as far as its `@` does not read as a sentence yet.
    begun = _WORDS_THEN_REFERENCE.fullmatch(cell)
    return bool(begun and hasattr(shell, "is_prose") and not shell.is_defined(begun[1] or ""))
