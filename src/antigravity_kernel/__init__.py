"""Google's Antigravity agent in a Jupyter notebook. Each name is imported when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .system.interrupts import held

if TYPE_CHECKING:
    from .api import agent, tool
    from .core.events import Text, Thought, ToolCall
    from .core.hooks import Deny
    from .core.tools import Context
    from .core.turn import Turn
    from .errors import AgentError

__all__ = ["AgentError", "Context", "Deny", "Text", "Thought", "ToolCall", "Turn", "agent", "tool"]

_MODULES = {
    "agent": "api",
    "tool": "api",
    "AgentError": "errors",
    "Context": "core.tools",
    "Deny": "core.hooks",
    "Text": "core.events",
    "Thought": "core.events",
    "ToolCall": "core.events",
    "Turn": "core.turn",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with held():
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)


@held()
def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext antigravity` runs."""
    import_module(".magics", __name__).load(shell)
