"""Work on the background loop, attended by the thread that asked for it.

That thread shows the events, answers the questions and runs the user's code. So output lands in the
cell that asked, an interrupt reaches a running tool, and thread-bound objects stay usable.
"""

import asyncio
import concurrent.futures
import contextvars
import inspect
import queue
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ..system import interrupts
from ..system.tasks import contained_task, without_exit
from .events import Event, Printed
from .host import Answers, Approval, Decision, Host, Question
from .view import View

T = TypeVar("T")

_TICK_SECONDS = 0.02
_STOP_SECONDS = 5


@dataclass
class _Job:
    """Something for the attending thread to do. `answer` is cancelled when it is withdrawn."""

    function: Callable[..., Any]
    question: bool = False
    answer: concurrent.futures.Future[Any] = field(default_factory=concurrent.futures.Future)

    def respond(self, value: object) -> None:
        with suppress(concurrent.futures.InvalidStateError):  # a second click, or one after Stop
            self.answer.set_result(value)

    def fail(self, error: BaseException) -> None:
        if not isinstance(error, Exception) or isinstance(error, StopIteration):
            error = RuntimeError(f"The code raised {error!r}.")  # these would stop the event loop
        with suppress(concurrent.futures.InvalidStateError):
            self.answer.set_exception(error)


class ThreadBridge(Generic[T]):
    """Iterate over it, plainly or with `async for`, to get its events. Then read `result`."""

    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        work: Callable[[Host], Coroutine[Any, Any, T]],
        view: View,
    ) -> None:
        self.interrupted = False  # by the user, through the keyboard or the Stop button
        self._loop, self._work, self._view = loop, work, view
        self._inbox: queue.SimpleQueue[Event | _Job | None] = queue.SimpleQueue()
        self._outcome: concurrent.futures.Future[T] = concurrent.futures.Future()
        self._task: asyncio.Task[T] | None = None
        self._stopped_at: float | None = None
        self._one_question = asyncio.Lock()
        self._wake: Callable[[], object] = lambda: None
        self._running: _Job | None = None  # on the main thread, where a signal can reach it
        self._question: _Job | None = None  # the last one put to the view
        self._signalled = False
        self._is_lent = False  # the user's code has the attending thread
        self._guard = threading.Lock()

    @property
    def result(self) -> T | None:
        """What the work returned or raises. None if it was stopped before it had anything."""
        return (
            self._outcome.result()
            if self._outcome.done() and not self._outcome.cancelled()
            else None
        )

    def cancel(self) -> None:
        """Stop the work, from any thread."""
        if self._stopped_at is None:
            self._stopped_at = time.monotonic()
            self._loop.call_soon_threadsafe(lambda: self._task and self._task.cancel())

    def wait(self) -> None:
        deque(self, maxlen=0)

    async def wait_async(self) -> None:
        async for _ in self:
            pass

    def __iter__(self) -> Generator[Event, None, None]:
        try:
            if interrupts.take():
                self._interrupt()
            self._start()
            while True:
                try:
                    yield from self._attend()
                    return
                except KeyboardInterrupt:
                    interrupts.take()
                    if self._signalled:  # ours, to end a job that was withdrawn
                        self._signalled = False
                    else:
                        self._interrupt()
        finally:
            self._abandon()

    async def __aiter__(self) -> AsyncIterator[Event]:
        arrived, loop = asyncio.Event(), asyncio.get_running_loop()
        self._wake = lambda: arrived.is_set() or loop.call_soon_threadsafe(arrived.set)
        try:
            self._start()
            while not self._over():
                if self._inbox.empty():
                    self._view.tick()
                    arrived.clear()
                    if self._inbox.empty():
                        timer = loop.call_later(_TICK_SECONDS, arrived.set)
                        await arrived.wait()
                        timer.cancel()
                elif isinstance(item := self._inbox.get(), _Job):
                    await self._do_awaiting(item)
                elif item:
                    self._view.show(item)
                    yield item
        finally:
            self._wake = lambda: None
            self._abandon()

    # The Host, called on the background loop.

    def show(self, event: Event) -> None:
        if self._is_lent and isinstance(event, Printed):
            self._view.show_meanwhile(event)
        else:
            self._post(event)

    async def approve(self, approval: Approval) -> Decision | None:
        decision: Decision | None = await self._put(
            lambda respond: self._view.approve(approval, respond)
        )
        return decision

    async def ask(self, questions: list[Question]) -> Answers | None:
        answers: Answers | None = await self._put(
            lambda respond: self._view.ask(questions, respond)
        )
        return answers

    async def call(self, function: Callable[[], Any]) -> Any:
        return await self._delegate(_Job(function))

    async def _put(self, question: Callable[[Callable[[Any], None]], None]) -> Any:
        async with self._one_question:
            return await self._delegate(_Job(question, question=True))

    async def _delegate(self, job: _Job) -> Any:
        self._post(job)
        try:
            return await asyncio.wrap_future(job.answer)
        except asyncio.CancelledError:
            with self._guard:
                job.answer.cancel()
                if self._running is job and not self._signalled:
                    self._signalled = True
                    interrupts.interrupt_main_thread()
            raise

    def _post(self, item: Event | _Job | None) -> None:
        self._inbox.put(item)
        self._wake()

    # The attending thread's side.

    def _start(self) -> None:
        def finished(task: asyncio.Task[T]) -> None:
            if task.cancelled():
                self._outcome.cancel()
            elif error := task.exception():
                self._outcome.set_exception(error)
            else:
                self._outcome.set_result(task.result())
            self._post(None)

        def begin() -> None:
            self._task = self._loop.create_task(self._work(self))
            self._task.add_done_callback(finished)
            if self._stopped_at is not None:
                self._task.cancel()

        self._view.open(self._interrupt)
        self._loop.call_soon_threadsafe(begin, context=contextvars.copy_context())

    def _interrupt(self) -> None:
        self.interrupted = True
        self.cancel()

    def _over(self) -> bool:
        if self._stopped_at is not None and time.monotonic() - self._stopped_at > _STOP_SECONDS:
            return True
        return self._outcome.done() and self._inbox.empty()

    def _attend(self) -> Iterator[Event]:
        while True:
            if interrupts.take():
                raise KeyboardInterrupt
            if self._over():
                return
            if self._inbox.empty():
                self._for(self._question, self._view.tick)  # which may fall back on `input()`
            try:
                item = self._inbox.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                continue
            if isinstance(item, _Job):
                self._do(item)
            elif item:
                self._view.show(item)
                yield item

    def _do(self, job: _Job) -> None:
        def run() -> None:
            self._view.tick()
            try:
                with self._lent():
                    value = interrupts.let_in(lambda: settle(job.function()))
            finally:  # an answer would let the turn go on, past an interrupt that the code caught
                if interrupts.take():
                    raise KeyboardInterrupt
            job.respond(value)

        try:
            if job.question:
                self._question = job
                self._for(job, lambda: job.function(job.respond))
            else:
                self._for(job, run)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            job.fail(error)

    @contextmanager
    def _lent(self) -> Iterator[None]:
        try:
            self._is_lent = True
            with self._view.running():
                yield
        finally:
            self._is_lent = False

    def _for(self, job: _Job | None, step: Callable[[], None]) -> None:
        """Take a step for a job, unless it is withdrawn. To withdraw it interrupts the step."""
        try:
            with self._guard:
                if job and job.answer.cancelled():
                    return
                if threading.current_thread() is threading.main_thread():
                    self._running = job
            step()
        finally:
            with self._guard:
                self._running = None

    async def _do_awaiting(self, job: _Job) -> None:
        if job.answer.cancelled():
            return
        try:
            if job.question:
                job.function(job.respond)
                return
            with self._lent():
                if inspect.isawaitable(value := job.function()):
                    loop = asyncio.get_running_loop()
                    task = contained_task(loop, value)
                    job.answer.add_done_callback(
                        lambda _: task.done() or loop.call_soon_threadsafe(task.cancel)
                    )
                    value = await task
            job.respond(value)
        except asyncio.CancelledError:
            if not job.answer.cancelled():
                raise
        except KeyboardInterrupt:
            self._interrupt()
        except BaseException as error:
            job.fail(error)

    def _abandon(self) -> None:
        """If the caller left early, stop the work and let it put its state in order."""
        if not self._outcome.done():
            self.cancel()
            with suppress(concurrent.futures.CancelledError, Exception):
                self._outcome.exception(_STOP_SECONDS)


def settle(value: Any) -> Any:
    """Await a tool's or hook's result from plain code, on this thread's loop if it has one."""
    if not inspect.isawaitable(value):
        return value
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(without_exit(value))
    # The coroutine may use objects that are bound to the kernel's loop, so that one is re-entered.
    import nest_asyncio2

    nest_asyncio2.apply(loop)
    task = contained_task(loop, value)
    try:
        return loop.run_until_complete(task)
    finally:
        if task.cancel():  # its clean-up belongs to this cell, not the next
            loop.run_until_complete(asyncio.wait([task], timeout=_STOP_SECONDS))
