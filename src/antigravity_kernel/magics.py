"""`%%agent` and `%agent`, and their tab completion. The work is imported on first use."""

from typing import Any

from IPython.core.magic import no_var_expand

from .jupyter import completion, reloads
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
    completion.offer(shell, _complete)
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


def _complete(cell: str, line: str) -> tuple[int, list[str]]:
    if line.lstrip().startswith(("%agent ", "%%agent ")):
        from .commands import complete

        return complete(line)
    if "@" in line and _is_prompt(cell):
        from .notebook.prompt_references import complete as complete_reference

        return complete_reference(notebook_session.running.agent, line)
    return len(line), []


def _is_prompt(cell: str) -> bool:
    is_prose = getattr(notebook_session.shell, "is_prose", None)
    return cell.lstrip().startswith("%%agent") or bool(is_prose and is_prose(cell))
