"""Waiting for the agent from a cell: plainly, with `await`, or event by event."""

from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any, TypeVar

from ..core.events import Event
from ..core.host import Host
from ..core.restoring import RestoredEvents, restored_turn
from ..core.thread_bridge import ThreadBridge
from ..core.turn import Turn
from ..core.view import View
from ..errors import UsageError
from ..system.interrupts import held, interruption
from ..values.secrets.redaction import Secrets
from .running_agent import RunningAgent

T = TypeVar("T")


@contextmanager
def attending(
    running: RunningAgent,
    work: Callable[[Host], Coroutine[Any, Any, T]],
    view: View,
    prompt: str = "",
    before_closing: Callable[[], None] = lambda: None,
) -> Iterator[ThreadBridge[T]]:
    """A bridge that `agent.cancel` can reach, and whose view is closed however it ends."""
    bridge: ThreadBridge[Any] = ThreadBridge(running.background.loop, work, view)
    running.bridges.add(bridge)
    turn = Turn(prompt, status="failed")
    try:
        yield bridge
    finally:
        running.bridges.discard(bridge)
        try:
            result = bridge.result
            turn = (
                result
                if isinstance(result, Turn)
                else Turn(prompt, status="done" if result else "stopped")
            )
            before_closing()
        finally:
            view.close(turn)
    if bridge.interrupted:
        is_told = view.tells_of_a_stop and turn.status == "stopped"
        raise interruption("") if is_told else interruption()


class Stream:
    """A turn's events as they come, with `for` or `async for`. Afterwards, read `turn`."""

    def __init__(
        self, turn: AbstractContextManager[ThreadBridge[Turn]], prompt: str, secrets: Secrets
    ) -> None:
        self._manager: AbstractContextManager[ThreadBridge[Turn]] | None = turn
        self._prompt, self._secrets = prompt, secrets
        self._bridge: ThreadBridge[Turn] | None = None

    @property
    def turn(self) -> Turn:
        if self._bridge is None:
            raise UsageError("The turn has not started. Iterate over the stream first.")
        turn = self._bridge.result or Turn(self._prompt, status="stopped")
        return restored_turn(turn, self._secrets)

    def __iter__(self) -> Iterator[Event]:
        # Interrupts are held step by step, since the caller's own code runs in between.
        events = self._events()
        step = held()(lambda: next(events, None))
        try:
            yield from iter(step, None)
        finally:
            with held():
                events.close()

    async def __aiter__(self) -> AsyncIterator[Event]:
        with self._begin() as bridge:
            events, restored = aiter(bridge), RestoredEvents(self._secrets)
            try:
                async for event in events:
                    for each in restored.add(event):
                        yield each
                for each in restored.finish():
                    yield each
            finally:
                await events.aclose()  # type: ignore[attr-defined]

    @held()
    def wait(self) -> Turn:
        with self._begin() as bridge:
            bridge.wait()
        return self.turn

    async def wait_async(self) -> Turn:
        with self._begin() as bridge:
            await bridge.wait_async()
        return self.turn

    def _events(self) -> Generator[Event, None, None]:
        with self._begin() as bridge:
            restored = RestoredEvents(self._secrets)
            with closing(iter(bridge)) as events:
                for event in events:
                    yield from restored.add(event)
            yield from restored.finish()

    @contextmanager
    def _begin(self) -> Iterator[ThreadBridge[Turn]]:
        if self._manager is None:
            raise UsageError("A stream runs once. Read its `turn`, or call agent.stream again.")
        manager, self._manager = self._manager, None
        with manager as self._bridge:
            yield self._bridge
        if self.turn.exception:
            raise self.turn.exception
