"""The one exception tree. Every message says what happened and what to do next."""

from collections.abc import Iterable

from .remedies import Remedy, Wording, for_notebooks


class AgentError(Exception):
    """Anything that this package raises: what happened, in whole sentences, and the ways out."""

    def __init__(self, cause: str, *remedies: Remedy) -> None:
        super().__init__(cause, *remedies)
        self.cause, self.remedies = cause, remedies

    def worded(self, wording: Wording) -> str:
        advice = ", or ".join(filter(None, map(wording, self.remedies)))
        return f"{self.cause} {advice[0].upper()}{advice[1:]}." if advice else self.cause

    def __str__(self) -> str:
        return self.worded(for_notebooks)

    def _render_traceback_(self) -> list[str]:
        # IPython shows these lines in place of a traceback through our own code.
        return [f"\x1b[31m{type(self).__name__}\x1b[0m: {self}"]


class UsageError(AgentError):
    """A command, setting, tool or argument is wrong. Nothing was changed."""


class LimitError(UsageError):
    """The input is past a stated limit of size or nesting."""


class SetupError(AgentError):
    """Something that the agent needs is missing: a key, a model or a program."""


class ModelError(AgentError):
    """The model's service refused a request or gave no usable reply."""


class TransientError(ModelError):
    """A failure that may pass. `delay` is the wait in seconds that the server asked for."""

    def __init__(self, cause: str, *remedies: Remedy, delay: float | None = None) -> None:
        super().__init__(cause, *remedies)
        self.delay = delay


class RateLimitError(TransientError):
    """Too many requests or tokens for the moment."""


class QuotaError(ModelError):
    """A daily quota or the account's credit is spent, so asking again will not help."""


class AccessError(ModelError):
    """The key, the model's name or the server's address is wrong, so every request will fail."""


class RefusalError(ModelError):
    """The model, or a filter in front of it, declined to answer."""


class ContextWindowError(ModelError):
    """The request is larger than the model's context window."""


class HarnessError(AgentError):
    """The `localharness` program failed."""


class ApprovalError(AgentError):
    """A call needed approval and nobody could give it."""


class BudgetError(AgentError):
    """A budget or a turn's limit is spent."""


class ReplayError(AgentError):
    """Replay is set to `only` and no recording fits."""


class ResultError(AgentError):
    """The model did not give a value of the type that was asked for."""


class HookError(AgentError):
    """A hook refused the turn."""


class StoreError(AgentError):
    """Saved conversations or recordings cannot be read or written."""


class StoppedError(AgentError):
    """The turn was cancelled before it gave the value that was asked for."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a mistyped name, with the nearest one and the valid choices."""
    import difflib

    choices = list(known)
    near = difflib.get_close_matches(name[:100], choices, n=1)
    guess = f" Did you mean {near[0]!r}?" if near else ""
    listed = ", ".join(choices[:40]) + (", …" if len(choices) > 40 else "")
    rest = f" Choose from: {listed}." if choices else " There are none yet."
    return UsageError(f"There is no {kind} {name[:100]!r}.{guess}{rest}")
