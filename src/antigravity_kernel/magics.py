"""`%%agent` and `%agent`, and their tab completion. The work is imported on first use."""

from typing import Any

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher
from IPython.core.magic import no_var_expand

from .jupyter import reloads
from .notebook.session import notebook_session
from .system.interrupts import held


@held()
def load(shell: Any) -> None:
    if attach(shell):
        reloads.follow(getattr(shell, "kernel", None))
        notebook_session.warm_up()


def attach(shell: Any) -> bool:
    """Give a shell the magics, once. Says whether that is new."""
    if not notebook_session.attach(shell):
        return False
    shell.register_magic_function(agent, "line_cell")
    shell.Completer.custom_matchers.append(_complete)
    return True


@no_var_expand
def agent(line: str, cell: str | None = None) -> None:
    """`%%agent` sends the cell to the agent as a prompt. `%agent help` lists the commands."""
    with held():
        from . import commands

    if cell is None:
        commands.run(line)
    else:
        commands.send(line, cell)


@context_matcher(identifier="antigravity", priority=100)
def _complete(context: CompletionContext) -> Any:
    line = context.text_until_cursor
    start = len(line)
    words: list[str] = []
    if line.lstrip().startswith(("%agent ", "%%agent ")):
        from .commands import complete

        start, words = complete(line)
    elif "@" in line and _is_prompt(context.full_text):
        from .notebook.prompt_references import complete as complete_reference

        start, words = complete_reference(notebook_session.running.agent, line)
    return {
        "completions": [SimpleCompletion(word) for word in words],
        "matched_fragment": line[start:],
        "suppress": bool(words),
    }


def _is_prompt(cell: str) -> bool:
    is_prose = getattr(notebook_session.shell, "is_prose", None)
    return cell.lstrip().startswith("%%agent") or bool(is_prose and is_prose(cell))
