"""The Antigravity kernel: IPython's, in which a cell of prose goes to the agent."""

import os
import sys
from functools import partial
from typing import Any, cast

from ipykernel.ipkernel import IPythonKernel
from ipykernel.kernelapp import IPKernelApp
from ipykernel.zmqshell import ZMQInteractiveShell
from traitlets import Type

from .jupyter import reloads
from .jupyter.frontend import is_whole_cell
from .magics import attach, warm_up
from .notebook.session import notebook_session
from .routing.decision import is_prompt, without_python_line
from .routing.on_the_page import answer_the_page, offer_to_ask

# The front end's first requests are answered before our imports compete with them.
_WARM_UP_DELAY = 0.25


class AntigravityShell(ZMQInteractiveShell):
    def transform_cell(self, raw_cell: str) -> str:
        """Prose is taken before IPython could read "load the data" as `%load`."""
        if is_whole_cell(self, raw_cell) and self.is_prose(raw_cell):
            return f"get_ipython().run_cell_magic('agent', '', {raw_cell!r})\n"
        transformed: str = super().transform_cell(without_python_line(raw_cell))
        return transformed

    def is_prose(self, cell: str) -> bool:
        return is_prompt(cell, self.is_defined)

    def is_defined(self, name: str) -> bool:
        return name in self.user_ns and name != "open"  # IPython puts its own there


class AntigravityKernel(IPythonKernel):
    implementation = "antigravity"
    shell_class = Type(AntigravityShell)

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._shell = cast(AntigravityShell, self.shell)
        self._shell.events.register("post_run_cell", partial(offer_to_ask, self._shell))
        attach(self._shell)

    def start(self) -> None:
        super().start()
        if pages := reloads.follow(self):
            answer_the_page(pages.channel, self._shell.is_defined)
            pages.channel.listeners.append(notebook_session.hear)
        # The kernelspec's -P keeps the notebook's folder out of start-up, and IPython then leaves
        # it out for good. The user's own modules belong where IPython would have put them.
        unwanted = getattr(self.parent, "ignore_cwd", False) or os.environ.get("PYTHONSAFEPATH")
        if "" not in sys.path and not unwanted:
            packages = (n for n, path in enumerate(sys.path) if path.endswith("-packages"))
            sys.path.insert(next(packages, 0), "")
        warm_up(_WARM_UP_DELAY)

    def do_is_complete(self, code: str) -> Any:
        """A console asks this on Enter, and an apostrophe must not keep a prompt open."""
        return (
            {"status": "complete"} if self._shell.is_prose(code) else super().do_is_complete(code)
        )


if __name__ == "__main__":  # in the kernelspecs that 0.1 installed
    IPKernelApp.launch_instance(kernel_class=AntigravityKernel)
