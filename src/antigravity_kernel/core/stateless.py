"""Stateless questions, one or many at once. Each sends only what it is given."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import (
    AccessError,
    AgentError,
    LimitError,
    ModelError,
    QuotaError,
    ResultError,
    StoppedError,
    TransientError,
)
from .agent import Agent
from .events import Event, Notice
from .host import Forwarding, Host
from .prompt import Prompt
from .recorded_questions import RecordedQuestion
from .restoring import restored_turn
from .run import TurnRun
from .tools import Context, Equipment
from .turn import Turn
from .turn_spec import SavedAnswer, TurnSpec

# So many rows in a row fail only when the service is down, and the rest would fail too.
_HOPELESS = 20


def stateless_spec(agent: Agent, equipment: Equipment, prompt: Prompt) -> TurnSpec:
    return TurnSpec(equipment, prompt, Context("", agent.workspace.root, {}))


async def ask(agent: Agent, equipment: Equipment, prompt: Prompt, host: Host) -> tuple[Turn, str]:
    """The turn, from a recording if one fits, and the id of its recording."""
    question = RecordedQuestion(agent, equipment, prompt)
    question.take()
    saved = SavedAnswer(question.saved) if question.saved else None
    run = TurnRun(agent, replace(stateless_spec(agent, equipment, prompt), saved=saved), host)
    turn = await run.play()
    if run.recording is None:
        question.give_back()
        return turn, ""
    if problem := question.keep(run.recording):
        host.show(Notice(problem, warning=True))
    return turn, run.recording.id


async def would_replay(agent: Agent, equipment: Equipment, prompt: Prompt) -> bool:
    """Whether a recording would answer, so that no model is needed. It stays unused."""
    return RecordedQuestion(agent, equipment, prompt).saved is not None


def value_of(turn: Turn, typed: bool) -> Any:
    """What the user's code receives from a turn."""
    if turn.exception:
        raise turn.exception
    if turn.status == "stopped":
        raise StoppedError("The turn was cancelled before it had an answer. Ask again.")
    return turn.value if typed else turn.answer.strip()


@dataclass
class Batch:
    """Many rows. `values` and `errors` fill as they finish, so nothing is lost if it stops."""

    size: int
    # Each row's number, and what makes its prompt. A row that is left out keeps None.
    rows: Iterator[tuple[int, Callable[[], Prompt]]]
    values: list[Any] = field(init=False)
    errors: dict[int, str] = field(default_factory=dict)
    finished: int = 0
    tokens: int = 0
    replayed: int = 0
    _recordings: list[str] = field(default_factory=list)
    _failures_in_a_row: int = 0

    def __post_init__(self) -> None:
        self.values = [None] * self.size

    async def run(self, agent: Agent, equipment: Equipment, host: Host) -> bool:
        """Returns True once every row has been tried."""
        row_host, whole = _RowHost(host), False
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(equipment.settings.concurrency, self.size)):
                    workers.create_task(self._work(agent, equipment, row_host))
            whole = not self.errors
        except* AgentError as errors:
            raise errors.exceptions[0] from None
        finally:
            if not whole:  # running it again must not pay for these again
                agent.recordings.owed.update(self._recordings)
        return True

    async def _work(self, agent: Agent, equipment: Equipment, host: Host) -> None:
        for number, make in self.rows:
            try:
                prompt = make()
                turn, recording = await ask(agent, equipment, prompt, host)
                if turn.status == "stopped":
                    raise asyncio.CancelledError
                self.tokens += turn.usage.total
                self.values[number] = value_of(
                    restored_turn(turn, agent.secrets), prompt.result is not None
                )
                self.replayed += bool(turn.replayed)
                self._recordings.append(recording)
                self._failures_in_a_row = 0
            except (AccessError, QuotaError):
                raise
            except (ModelError, ResultError, LimitError) as error:
                self.errors[number] = str(error)
                if isinstance(error, TransientError):
                    self._failures_in_a_row += 1
                if self._failures_in_a_row >= _HOPELESS:
                    raise
            self.finished += 1
            await asyncio.sleep(0)  # replayed rows never wait, and would keep a stop out


class _RowHost(Forwarding):
    """Rows' text is of no interest, and each notice is told once."""

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._told: set[Notice] = set()

    def show(self, event: Event) -> None:
        if isinstance(event, Notice) and event not in self._told:
            self._told.add(event)
            self._host.show(event)
