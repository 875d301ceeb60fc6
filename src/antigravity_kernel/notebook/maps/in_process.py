"""`agent.map` over rows that are in memory: its progress, and what it says when it ends."""

import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...core.asking.estimate import Estimate, estimated
from ...core.asking.job import MapJob
from ...core.asking.packs import MAX_ROWS
from ...core.asking.plan import Plan
from ...display import Progress
from ...errors import AgentError, ModelError, QuotaError, StoppedError, UsageError
from ...models.prices import as_money
from ...system.interrupts import interruption, let_in
from ...system.words import counted
from ...values.rows.columns import shaped, shaped_with_errors
from ...values.rows.items import Rows
from ..ask_and_map import ApprovalsOnlyView, Asker, warn
from ..stream import attending

_FREE_REQUESTS_A_DAY = 20  # on a free Gemini key
_BATCH_STEP = 50


@dataclass(frozen=True)
class MapOptions:
    returns: Any
    batch: int = 1
    with_errors: bool = False

    def check(self, has_tools: bool) -> None:
        if type(self.batch) is not int or not 1 <= self.batch <= MAX_ROWS:
            raise UsageError(f"batch cannot be {self.batch!r}. Give a number from 1 to {MAX_ROWS}.")
        if self.batch > 1 and has_tools:
            raise UsageError("Rows that use tools cannot share a request. Leave out batch=.")

    def shape(self, source: Any, values: list[Any], errors: dict[int, str]) -> Any:
        shape = shaped_with_errors if self.with_errors else shaped
        return shape(source, values, errors, self.returns)


class RowMap:
    def __init__(self, asker: Asker, rows: Rows, options: MapOptions) -> None:
        self._asker, self._running, self._options = asker, asker.running, options
        self._plan = Plan(asker.questioner, rows, asker.origin, options.batch)
        template = [{"text": "".join(map(str, rows.pieces))}]
        self._name = asker.questioner.keys.of(template)  # the same for the same question

    def estimate(self) -> Estimate:
        let_in(lambda: self._plan.make(self._since(), only_looking=True))
        measured = self._running.output_per_row.get((self._name, self._options.batch))
        return self._running.background.wait(estimated(self._plan, measured))

    def run(self) -> Any:
        return self._options.shape(self._plan.rows.source, *self.ask(warn, is_part=False))

    def ask(self, report: Callable[[str], None], is_part: bool) -> tuple[list[Any], dict[int, str]]:
        """A part of a larger job may well have no row but those that fail."""
        plan, since = self._plan, self._since()
        let_in(lambda: plan.make(since, only_looking=False))
        self._asker.ensure_model(replays=len(plan.waiting) == len(plan.saved))
        job, unfinished = MapJob(plan), self._running.unfinished_maps
        if self._asker.settings.replay == "off":  # which must not cost the rows of a broken run
            unfinished.setdefault(self._name, time.time())
        try:
            self._attend(job)
            if not (plan.errors and job.answered):
                unfinished.pop(self._name, None)
            if plan.wanted and len(plan.errors) == plan.wanted and not is_part:
                raise ModelError(f"Every row failed. The first: {plan.errors[min(plan.errors)]}")
        except AgentError as error:
            self._explain(error, job)
            if not is_part:
                results = self._options.shape(plan.rows.source, plan.values, plan.errors)
                vars(error)["results"] = results
            raise
        if plan.errors:
            report(self._failures())
        return plan.values, plan.errors

    def _since(self) -> float | None:
        if self._asker.settings.replay != "off":
            return 0
        return self._running.unfinished_maps.get(self._name)

    def _attend(self, job: MapJob) -> None:
        shell = self._asker.shell
        with Progress(shell, "agent.map", self._plan.wanted) as progress:
            view = ApprovalsOnlyView(shell, lambda: progress.update(job.finished, _note(job)))
            try:
                with attending(self._running, job.run, view) as bridge:
                    bridge.wait()
            except AgentError:
                progress.update(job.finished, _spent(job))
                raise
            except KeyboardInterrupt:
                progress.update(job.finished, f"{_spent(job)} · stopped. {_kept(job)}", now=True)
                raise interruption("") from None
            finally:
                self._plan.spread()
            progress.update(job.finished, _note(job))
        if not bridge.result:
            raise StoppedError("agent.map was cancelled.")
        if job.answered:
            measured = job.spent.usage.output / job.answered
            self._running.output_per_row[self._name, self._options.batch] = measured

    def _explain(self, error: AgentError, job: MapJob) -> None:
        may_pack = self._options.batch < MAX_ROWS and not self._asker.equipment.tools
        if isinstance(error, QuotaError) and re.search("daily.*is spent", error.cause) and may_pack:
            left = len(self._plan.waiting) - job.answered
            steps = max(left / _FREE_REQUESTS_A_DAY, 2 * self._options.batch) / _BATCH_STEP
            size = min(math.ceil(steps) * _BATCH_STEP, MAX_ROWS)
            requests = counted(math.ceil(left / size), "request")
            advice = f"pass batch={size}, which needs {requests} for the rows that are left"
            error.remedies = (advice, *error.remedies)
        error.cause = f"{error.cause} {_kept(job)}".strip()
        error.args = (error.cause, *error.remedies)

    def _failures(self) -> str:
        plan, first = self._plan, min(self._plan.errors)
        index: Any = getattr(plan.rows.source, "index", None)
        label = index[first : first + 1].tolist()[0] if hasattr(index, "tolist") else first
        return (
            f"{len(plan.errors):,} of {len(plan.rows):,} rows failed and have no value. Run it "
            f"again to ask only those. Row {label!r}: {plan.errors[first]}"
        )


def _kept(job: MapJob) -> str:
    done = job.finished - job.failed
    if done == 1:
        return "The 1 finished row is kept: run it again to go on."
    return f"The {done:,} finished rows are kept: run it again to go on." if done else ""


def _cost(requests: float, tokens: float, dollars: float) -> str:
    parts = [counted(math.ceil(requests), "request"), f"{round(tokens):,} tokens"]
    if dollars:
        parts.append(as_money(dollars))
    return ", ".join(parts)


def _spent(job: MapJob) -> str:
    return _cost(job.spent.requests, job.spent.usage.total, job.spent.usage.dollars)


def _note(job: MapJob) -> str:
    """What is to come is the estimate at first, and then goes by what the rows so far took."""
    parts, left = [_spent(job)], len(job.plan.waiting) - job.settled
    if left and job.answered and job.spent.requests:
        scale = left / job.answered
        requests = max(job.spent.requests * scale, left / job.plan.batch)
        coming = _cost(requests, job.spent.usage.total * scale, job.spent.usage.dollars * scale)
        parts = [f"{parts[0]} so far", f"about {coming} to come"]
    elif left and (expected := job.expected):
        coming = _cost(expected.requests, expected.tokens, expected.dollars or 0)
        parts = [f"{parts[0]} so far", f"about {coming} to come"]
    if job.plan.reused:
        parts.append(f"{job.plan.reused:,} replayed")
    if job.failed:
        parts.append(f"{job.failed:,} failed")
    return " · ".join(parts)
