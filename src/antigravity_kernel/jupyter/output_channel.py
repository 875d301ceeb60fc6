"""The one door through which our output leaves, marked as ours."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from .frontend import front_end

MARK = "antigravity"  # the key of our outputs' metadata
Bundle = dict[str, Any]


class OutputChannel:
    def __init__(self, shell: Any, kind: str) -> None:
        self.front = front_end(shell)
        self.kernel = getattr(shell, "kernel", None)
        # Kept, because a tool may swap it to capture its own output.
        self._publisher: Any = getattr(shell, "display_pub", None)
        self._metadata = {MARK: {"version": 1, "kind": kind}}
        # Under `%%capture`, nothing that is published reaches the page.
        self.captured = self.kernel is not None and not hasattr(shell.display_pub, "session")
        self.can_update = not (self.captured or self.front.callback or self._in_output_widget())

    def show(self, bundle: Bundle, display_id: str | None = None) -> str:
        """Add an output, or replace the one with this id. Returns the id."""
        update = display_id is not None
        display_id = display_id or os.urandom(8).hex()
        if self.front.terminal:
            self.write(bundle["text/plain"] + "\n")
        else:
            self._publisher.publish(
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

    @contextmanager
    def watching(
        self, on_output: Callable[[], None], on_clear: Callable[[], None]
    ) -> Iterator[None]:
        """Call back just before other code adds to the cell's output, or clears it."""

        def published(*_: Any, **options: Any) -> None:
            if not options.get("update") and options.get("metadata") is not self._metadata:
                on_output()

        def cleared(*_: Any, **__: Any) -> None:
            if not self._in_output_widget():
                on_clear()

        with ExitStack() as stack:
            for stream in (sys.stdout, sys.stderr):
                stack.enter_context(_preceded(stream, "write", lambda *_: on_output()))
            stack.enter_context(_preceded(self._publisher, "publish", published))
            stack.enter_context(_preceded(self._publisher, "clear_output", cleared))
            yield

    def _in_output_widget(self) -> bool:
        """An `Output` widget takes new outputs, but ignores updates to them."""
        # Read without importing, so a module that is absent or half loaded counts as no widgets.
        output = getattr(sys.modules.get("ipywidgets"), "Output", None)
        if output is None or self.kernel is None:
            return False
        widgets = getattr(sys.modules["ipywidgets.widgets.widget"], "_instances", {})
        return any(isinstance(each, output) and each.msg_id for each in list(widgets.values()))


@contextmanager
def _preceded(owner: Any, name: str, before: Callable[..., None]) -> Iterator[None]:
    if not hasattr(owner, "__dict__"):
        yield
        return
    original, shadowed = getattr(owner, name), name in vars(owner)
    process: int | None = os.getpid()

    def wrapper(*arguments: Any, **options: Any) -> Any:
        # The wrapper can outlive this block, in a forked child or in code that kept it.
        if process == os.getpid():
            before(*arguments, **options)
        return original(*arguments, **options)

    try:
        setattr(owner, name, wrapper)
        yield
    finally:
        process = None
        if vars(owner).get(name) is wrapper:
            setattr(owner, name, original) if shadowed else delattr(owner, name)
