"""Sends our outputs to the front end, marked as ours."""

import os
import sys
from typing import Any

from .frontend import front_end

MARK = "antigravity"  # the key of our outputs' metadata
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
Bundle = dict[str, Any]


class OutputChannel:
    def __init__(self, shell: Any, kind: str) -> None:
        self.front = front_end(shell)
        self.kernel = getattr(shell, "kernel", None)
        # Kept, because a tool may swap it to capture its own output.
        self.publisher: Any = getattr(shell, "display_pub", None)
        self._metadata = {MARK: {"version": 1, "kind": kind}}
        # Under `%%capture`, nothing that is published reaches the page.
        self.captured = self.kernel is not None and not hasattr(shell.display_pub, "session")
        self.can_update = not (self.captured or self.front.callback or in_output_widget())

    def show(self, bundle: Bundle, display_id: str | None = None) -> str:
        """Add an output, or replace the one with this id. Returns the id."""
        update = display_id is not None
        display_id = display_id or os.urandom(8).hex()
        if self.front.terminal:
            self.write(bundle["text/plain"] + "\n")
        else:
            self.publisher.publish(
                bundle, metadata=self._metadata, transient={"display_id": display_id}, update=update
            )
        return display_id

    def write(self, text: str) -> None:
        """Print to a terminal, past whatever records a cell's `sys.stdout`."""
        stream = sys.stdout
        stream.flush()
        if self.kernel is None:
            # IPython records output by shadowing `write` on the instance.
            getattr(type(stream), "write", lambda _, text: stream.write(text))(stream, text)
            stream.flush()
        else:
            self.kernel.session.send(
                self.kernel.iopub_socket,
                "stream",
                {"name": "stdout", "text": text},
                parent=self.kernel.get_parent("shell"),
                metadata=self._metadata,
            )


def widget_bundle(widget: Any) -> Bundle:
    return {WIDGET_VIEW: {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}}


def in_output_widget() -> bool:
    """Whether an `Output` widget is taking the outputs. It ignores updates to them."""
    # Read without importing, so a module that is absent or half loaded counts as no widgets.
    output = getattr(sys.modules.get("ipywidgets"), "Output", None)
    widgets = getattr(sys.modules.get("ipywidgets.widgets.widget"), "_instances", None)
    if widgets is None:  # ipywidgets 7
        widgets = getattr(output, "widgets", {})
    return output is not None and any(
        isinstance(each, output) and each.msg_id for each in list(widgets.values())
    )
