"""Asks about the rows of a plan, many at once. Each answer is recorded as soon as it is there."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from ...errors import (
    AccessError,
    AgentError,
    ContextWindowError,
    LimitError,
    ModelError,
    QuotaError,
    RefusalError,
    ResultError,
    TransientError,
    UsageError,
)
from ...models.tape import Recording
from ...models.wire import Usage
from ..events import Event, Notice, Spent
from ..host import Forwarding, Host
from .estimate import Estimate, estimated
from .plan import Plan
from .questioner import Answer, CutShort

# So many requests in a row fail only when the service is down, and the rest would fail too.
_HOPELESS = 20


@dataclass
class Spending:
    requests: int = 0
    usage: Usage = field(default_factory=Usage)


class MapJob:
    """The plan's `values` and `errors` fill as rows finish, so nothing is lost if it stops."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.finished = plan.reused + len(plan.errors)  # rows, the equal ones included
        self.failed = len(plan.errors)
        self.settled = self.answered = 0  # distinct rows that this job has asked about
        self.spent = Spending()
        self.expected: Estimate | None = None
        self._questioner = plan.questioner
        self._planned = plan.requests()
        self._again: deque[list[int]] = deque()  # what a pack has left unanswered
        self._unwritten: list[Recording] = []
        self._workers = 0
        self._failures_in_a_row = 0
        self._fatal: AgentError | None = None

    async def run(self, host: Host) -> bool:
        """Returns True once every row has been tried."""
        self._host = _RowHost(host, self.spent)
        estimating = asyncio.create_task(self._estimate())
        try:
            async with asyncio.TaskGroup() as self._group:
                self._add_workers(len(self.plan.waiting))
        except* Exception as errors:
            raise errors.exceptions[0] from None
        finally:
            estimating.cancel()
            self._write()
            del self._host  # which holds this job, and so would keep the user's rows alive
        if self._fatal:
            raise self._fatal
        return True

    async def _estimate(self) -> None:
        self.expected = await estimated(self.plan)

    def _add_workers(self, wanted: int) -> None:
        for _ in range(min(wanted, self._questioner.settings.concurrency - self._workers)):
            self._workers += 1
            self._group.create_task(self._work())

    async def _work(self) -> None:
        """After a failure that ends the job, the requests that are under way still finish."""
        while not self._fatal and (numbers := self._next()):
            try:
                await (self._ask_pack(numbers) if len(numbers) > 1 else self._ask(numbers[0]))
                self._failures_in_a_row = 0
            except (AccessError, QuotaError) as error:
                self._fatal = self._fatal or error
            except (ModelError, ResultError, LimitError) as error:
                self._fail(numbers, error)
            except AgentError as error:
                self._fatal = self._fatal or error
            await asyncio.sleep(0)  # rows that never wait would keep a stop out
        self._workers -= 1

    def _next(self) -> list[int]:
        return self._again.popleft() if self._again else next(self._planned, ([], 0))[0]

    async def _ask(self, number: int) -> None:
        plan = self.plan
        try:
            row = plan.rows.fill(number)
        except UsageError as error:  # its file has changed since the plan was made
            return self._fail([number], error)
        assert row
        prompt, saved = self._questioner.prompt(row.text, row.attachments), plan.saved.get(number)
        self._take(
            number, await self._questioner.answer(prompt, plan.key(number), self._host, saved)
        )

    async def _ask_pack(self, numbers: list[int]) -> None:
        plan = self.plan
        filled = {number: plan.rows.fill(number) for number in numbers}
        rows = {number: row for number, row in filled.items() if row and plan.can_pack(row)}
        answers: dict[int, Answer] = {}
        try:
            if rows:
                text, keys = plan.packer.text(list(rows.values())), list(map(plan.key, rows))
                answers = await self._questioner.answer_pack(text, keys, self._host)
        except (ContextWindowError, CutShort, RefusalError):  # too many, or one that is refused
            half = len(numbers) // 2
            return self._ask_again([numbers[:half], numbers[half:]])
        for position, number in enumerate(rows):
            if position in answers:
                self._take(number, answers[position])
                del filled[number]
        self._ask_again([[number] for number in filled])

    def _ask_again(self, requests: list[list[int]]) -> None:
        self._again += requests
        self._add_workers(len(requests))

    def _take(self, number: int, answer: Answer) -> None:
        self.plan.values[number] = answer.value
        self.finished += self.plan.equal_rows(number)
        self.settled, self.answered = self.settled + 1, self.answered + 1
        if not self._unwritten:  # those that arrive together are written together
            asyncio.get_running_loop().call_soon(self._write)
        self._unwritten.append(answer.recording)

    def _fail(self, numbers: list[int], error: AgentError) -> None:
        message = self._questioner.agent.secrets.redact(str(error))
        for number in numbers:
            self.plan.errors[number] = message
            self.finished += self.plan.equal_rows(number)
            self.failed += self.plan.equal_rows(number)
            self.settled += 1
        if isinstance(error, TransientError):
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= _HOPELESS:
                self._fatal = self._fatal or error

    def _write(self) -> None:
        if not self._unwritten:
            return
        recordings, written, self._unwritten = (
            self._questioner.agent.recordings,
            self._unwritten,
            [],
        )
        recordings.keep(self.plan.origin, written, is_row=True)
        if problem := recordings.take_problem():
            self._host.show(Notice(problem, warning=True))


class _RowHost(Forwarding):
    """Rows' text is of no interest. What they spend is counted, and each notice is told once."""

    def __init__(self, host: Host, spent: Spending) -> None:
        super().__init__(host)
        self._spent = spent
        self._told: set[Notice] = set()

    def show(self, event: Event) -> None:
        if isinstance(event, Spent):
            self._spent.requests += 1
            self._spent.usage += event.usage
        elif isinstance(event, Notice) and event not in self._told:
            self._told.add(event)
            self._host.show(event)
