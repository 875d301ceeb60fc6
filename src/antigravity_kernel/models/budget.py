"""Limits on what may be spent, each counted from the moment that it is set."""

from collections import Counter

from ..errors import BudgetError, UsageError, unknown
from ..remedies import UseCommand
from .wire import Usage

MEASURES = ("model_calls", "tool_calls", "input_tokens", "output_tokens", "total_tokens")


class Budget:
    def __init__(self) -> None:
        self.limits: dict[str, int] = {}
        self.used: Counter[str] = Counter()

    def set(self, **limits: int | None) -> None:
        """Set limits by measure; None lifts one."""
        for measure, limit in limits.items():
            if measure not in MEASURES:
                raise unknown("budget", measure, MEASURES)
            if limit is not None and (type(limit) is not int or limit < 0):
                raise UsageError(f"{measure} cannot be {limit!r}. Give a whole number, or off.")
        for measure, limit in limits.items():
            self.used[measure] = 0
            if limit is None:
                self.limits.pop(measure, None)
            else:
                self.limits[measure] = limit

    def spend_model_call(self) -> None:
        self._check("model_calls", "input_tokens", "output_tokens", "total_tokens")
        self.used["model_calls"] += 1

    def spend_tool_call(self) -> None:
        self._check("tool_calls")
        self.used["tool_calls"] += 1

    def spend_tokens(self, usage: Usage) -> None:
        self.used.update(
            input_tokens=usage.input, output_tokens=usage.output, total_tokens=usage.total
        )

    def _check(self, *measures: str) -> None:
        for measure in measures:
            limit = self.limits.get(measure)
            if limit is not None and self.used[measure] >= limit:
                raise BudgetError(
                    f"The budget {measure}={limit} is spent.",
                    UseCommand("grant more", "budget", f"{measure}=N"),
                    UseCommand("lift it", "budget", "off"),
                )
