"""Runs a cell in the middle of another, with its outputs and its count in its own place."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..core.thread_bridge import settle
from .capture import output_elsewhere
from .extension import Json
from .page_editor import PageEditor
from .queued_cells import queued_cells


@contextmanager
def run_in_cell(
    shell: Any, editor: PageEditor, id: str, source: str
) -> Iterator[Callable[[], bool]]:
    """Clears the cell, if it has this source. Gives the function that runs it and says how it went.

    The page lends a request whose outputs go to that cell, so they are drawn as any others are.
    """
    lent = editor.ask("open", cell=id, expected=source)
    count, succeeded = None, False

    def run() -> bool:
        nonlocal count, succeeded
        with _outputs_to(shell, lent["header"]), _counted_apart(shell):
            count = shell.execution_count
            result = _run(shell, id, source)
        if isinstance(result.error_in_exec, KeyboardInterrupt):
            raise KeyboardInterrupt
        succeeded = bool(result.success)
        return succeeded

    try:
        yield run
    finally:
        editor.tell("ran", cell=id, count=count)
        if lent["queued"]:
            queued_cells(shell.kernel).ran_ahead(lent["queued"], count if succeeded else None)


def _run(shell: Any, id: str, source: str) -> Any:
    """As ipykernel does it."""
    try:
        python = shell.transform_cell(source)
    except Exception:  # `run_cell` meets it again, and reports it
        python = ""
    if not (python and shell.should_run_async(source, transformed_cell=python)):
        return shell.run_cell(source, store_history=True, cell_id=id)
    result = None
    try:
        result = settle(
            shell.run_cell_async(source, store_history=True, transformed_cell=python, cell_id=id)
        )
    finally:
        shell.events.trigger("post_execute")
        shell.events.trigger("post_run_cell", result)
    return result


@contextmanager
def _outputs_to(shell: Any, header: Json) -> Iterator[None]:
    """The running turn goes on drawing itself with the publisher that it has."""
    parent, publisher = shell.get_parent(), shell.display_pub
    _flush()
    shell.display_pub = type(publisher)(parent=shell, shell=shell)
    shell.display_pub.session, shell.display_pub.pub_socket = (
        publisher.session,
        publisher.pub_socket,
    )
    try:
        shell.set_parent({"header": header})
        with output_elsewhere():
            yield
    finally:
        _flush()
        shell.display_pub = publisher
        shell.set_parent(parent)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


@contextmanager
def _counted_apart(shell: Any) -> Iterator[None]:
    """The inner cell takes the next count, and the outer keeps its own."""
    # In IPython 8, the count goes up when a cell ends, and not when it starts.
    counts_late = len(shell.history_manager.input_hist_raw) > shell.execution_count
    if counts_late:
        shell.execution_count += 1
    _keep_count_in_reply(shell.kernel, shell.execution_count - 1)
    outer_result = shell.displayhook.exec_result
    try:
        yield
    finally:
        shell.displayhook.exec_result = outer_result
        if counts_late:
            shell.execution_count -= 1


def _keep_count_in_reply(kernel: Any, count: int) -> None:
    """ipykernel replies with the last count that was given out."""

    def finish_metadata(parent: Json, metadata: Json, reply: Json) -> Any:
        del kernel.finish_metadata
        reply["execution_count"] = count
        return kernel.finish_metadata(parent, metadata, reply)

    vars(kernel).setdefault("finish_metadata", finish_metadata)
