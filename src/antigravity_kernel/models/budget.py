"""Limits on what may be spent, each counted from the moment that it is set."""

import math
from collections import defaultdict

from ..errors import BudgetError, UsageError, unknown
from ..remedies import UseCommand
from .wire import Usage

MEASURES = ("model_calls", "tool_calls", "input_tokens", "output_tokens", "total_tokens", "dollars")


def unpriced(model: str) -> BudgetError:
    return BudgetError(
        f"The price of {model} is not known, so a budget in dollars cannot be kept.",
        UseCommand("limit its tokens instead", "budget", "dollars=off total_tokens=N"),
    )


class Budget:
    def __init__(self) -> None:
        self.limits: dict[str, float] = {}
        self.used: defaultdict[str, float] = defaultdict(int)

    def set(self, **limits: float | None) -> None:
        """Set limits by measure; None lifts one."""
        for measure, limit in limits.items():
            if measure not in MEASURES:
                raise unknown("budget", measure, MEASURES)
            is_number = type(limit) is int or (type(limit) is float and measure == "dollars")
            if limit is not None and not (is_number and 0 <= limit < math.inf):
                wanted = "a number" if measure == "dollars" else "a whole number"
                raise UsageError(f"{measure} cannot be {limit!r}. Give {wanted}, or off.")
        for measure, limit in limits.items():
            self.used[measure] = 0
            if limit is None:
                self.limits.pop(measure, None)
            else:
                self.limits[measure] = limit

    def spend_model_call(self) -> None:
        self._check("model_calls", "input_tokens", "output_tokens", "total_tokens", "dollars")
        self.used["model_calls"] += 1

    def spend_tool_call(self) -> None:
        self._check("tool_calls")
        self.used["tool_calls"] += 1

    def spend_tokens(self, usage: Usage) -> None:
        self.used["input_tokens"] += usage.input
        self.used["output_tokens"] += usage.output
        self.used["total_tokens"] += usage.total
        self.used["dollars"] += usage.dollars

    def _check(self, *measures: str) -> None:
        for measure in measures:
            limit = self.limits.get(measure)
            if limit is not None and self.used[measure] >= limit:
                raise BudgetError(
                    f"The budget {measure}={limit} is spent.",
                    UseCommand("grant more", "budget", f"{measure}=N"),
                    UseCommand("lift it", "budget", "off"),
                )
