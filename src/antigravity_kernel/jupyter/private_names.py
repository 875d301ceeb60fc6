"""Every private name of Jupyter's that this package uses, and what happens if one goes."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reliance:
    """Names that are only of use together. `owner` is given the kernel."""

    library: str
    owner: Callable[[Any], object]
    names: tuple[str, ...]
    without: str
    needed: Callable[[Any], bool] = lambda kernel: True

    def missing(self, kernel: Any) -> list[str]:
        if not self.needed(kernel):
            return []
        try:
            owner = self.owner(kernel)
        except (AttributeError, ImportError):
            return list(self.names)
        return [name for name in self.names if getattr(owner, name, None) is None]

    def exists(self, kernel: Any) -> bool:
        return not self.missing(kernel)


def reads_on_the_cells_thread(kernel: Any) -> bool:
    """True of ipykernel 6. From 7 on, a thread of its own reads the shell socket."""
    return getattr(kernel, "shell_channel_thread", None) is None


def _widget_module(_: Any) -> Any:
    from ipywidgets.widgets import widget

    return widget


def _has_widgets_8(_: Any) -> bool:
    import ipywidgets

    return not ipywidgets.__version__.startswith("7.")


def _dom_widget(_: Any) -> Any:
    from ipywidgets import DOMWidget

    return DOMWidget


def _comm(_: Any) -> Any:
    from ipykernel.comm import Comm

    comm = Comm(primary=False)
    comm.on_msg(print)
    return comm


_TYPED = "questions are typed and not clicked"

SOCKET = Reliance("pyzmq", lambda kernel: kernel.shell_stream, ("_recv_callback",), _TYPED)
LENDING_THE_SOCKET = Reliance(
    "pyzmq",
    lambda kernel: kernel.shell_stream,
    ("_handle_events", "_init_io_state", "_rebuild_io_state", "_run_callback"),
    _TYPED,
    reads_on_the_cells_thread,
)
STATUS = Reliance("ipykernel", lambda kernel: kernel, ("_publish_status",), _TYPED)
WIDGETS = Reliance(
    "ipywidgets", _dom_widget, ("_handle_msg", "_view_count", "_dom_classes"), _TYPED
)
RESTORING_WIDGETS = Reliance(
    "comm", _comm, ("_msg_callback",), "reloading the page stops a turn that is asking a question"
)
OUTPUT_WIDGETS = Reliance(
    "ipywidgets",
    _widget_module,
    ("_instances",),
    "a turn inside an Output widget may show only its beginning",
    _has_widgets_8,  # version 7 keeps them under a public name
)
ABORTING = Reliance(
    "ipykernel",
    lambda kernel: kernel,
    ("_aborting",),
    "a prompt that is run again while it waits has to be run once more",
)
REFUSING_INPUT = Reliance(
    "ipykernel",
    lambda kernel: kernel,
    ("_allow_stdin",),
    "a trigger's function that calls input() may wait until it is interrupted",
)
DESCRIPTORS = Reliance(
    "ipykernel",
    lambda _: sys.stdout,
    ("_fid",),
    "the agent may miss the last lines that a child process prints",
    lambda _: hasattr(sys.stdout, "watch_fd_thread"),
)
PASSWORD_PROMPTS = Reliance(
    "ipykernel",
    lambda kernel: kernel,
    ("_input_request",),
    "the answer to a getpass that was imported before this package is not known to be a secret",
)
SHOWING_ERRORS = Reliance(
    "IPython", lambda kernel: kernel.shell, ("_showtraceback",), "a stop is also shown as an error"
)

ALL = (
    SOCKET,
    LENDING_THE_SOCKET,
    STATUS,
    WIDGETS,
    RESTORING_WIDGETS,
    OUTPUT_WIDGETS,
    ABORTING,
    REFUSING_INPUT,
    DESCRIPTORS,
    PASSWORD_PROMPTS,
    SHOWING_ERRORS,
)
