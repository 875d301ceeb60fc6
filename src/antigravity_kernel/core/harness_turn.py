"""A turn that the harness runs. It asks for each reply, asks the gate, and runs or calls the tool.

If the process is lost, another takes up the turn where it stood, and no call runs twice.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import groupby

from ..errors import HarnessError
from ..harness.connection import HarnessConnection, HarnessLostError, HarnessResult, OnAgent
from ..harness.frames import CALL_TOOL
from ..harness.relay import RequestHandler
from ..harness.trajectory import HandedCall, Trajectory
from ..models.wire import Json
from .calls import Call, in_order, perform_together
from .steps import Steps

_MOST_LOSSES = 3


class HarnessTurn:
    def __init__(
        self,
        connection: HarnessConnection,
        trajectory: Trajectory,
        begin_again: Callable[[], Awaitable[HarnessConnection]] | None = None,
    ) -> None:
        """A workflow's agent cannot begin again, since its script is lost with the process."""
        self.connection = connection
        self._trajectory, self._begin_again = trajectory, begin_again
        self._losses = 0
        self._said: list[Json] = []  # the model's text, which goes with the calls that follow it
        self._ran_own_tool = False

    async def run(self, steps: Steps) -> None:
        steps.declare(self._trajectory.declarations)
        while not steps.finished:
            await self._until_asked()
            reply, calls = await steps.reply(self._run_own_tool)
            self._said += [
                {"text": part["text"], "thought": bool(part.get("thought"))}
                for part in reply.parts
                if part.get("text")
            ]
            for its_own, neighbours in groupby(calls, _is_for_harness):
                if its_own:
                    for call in neighbours:
                        await self._perform_own(call)
                else:
                    await self._perform_ours(list(neighbours))

    def end(self, last_words: str) -> None:
        """Give the harness the last reply. It needs one with text, or it would ask for ever."""
        if last_words or not any(not part["thought"] for part in self._said):
            self._said.append({"text": last_words.strip() or "Done."})
        self._trajectory.end(self._take_said())

    async def _perform_ours(self, calls: list[Call]) -> None:
        while calls:
            await self._until_asked()
            requests = [
                (CALL_TOOL, {"name": call.name, "arguments": call.event.arguments})
                for call in calls
            ]
            handed = dict(
                zip(calls, self._trajectory.reply(self._take_said(), requests), strict=True)
            )
            with suppress(HarnessLostError):
                for together in in_order(calls):
                    for call in together:
                        await self._serve(call, handed[call], together)
            calls = [call for call in calls if not call.finished]

    async def _serve(self, call: Call, handed: HandedCall, together: list[Call]) -> None:
        await self.connection.wait(handed.gate_asked)
        await call.admit()
        handed.decide(call.denial)
        if not call.denial:
            await self.connection.wait(handed.tool_called)
            # The harness calls tools one by one, so those that run at once start with the first.
            await perform_together(together)
            handed.respond(call.result)

    async def _perform_own(self, call: Call) -> None:
        """These pass the gate before the harness has them, and go to it one at a time.

        It cannot take changed arguments with its gate's answer, tells a result only with its next
        request, and drops the rest of a reply after a call that it cannot use.
        """
        self._ran_own_tool = False
        await call.perform()
        if not self._ran_own_tool:  # it was denied, or we could answer it: that is recorded too
            await self._perform_ours([call])

    async def _run_own_tool(
        self,
        name: str,
        arguments: Json,
        on_request: RequestHandler | None,
        on_agent: OnAgent | None,
    ) -> HarnessResult:
        self._ran_own_tool = True
        while True:
            await self._until_asked()
            with suppress(HarnessLostError):  # which means that the call had not begun
                return await self.connection.run_tool(
                    self._trajectory, self._take_said(), name, arguments, on_request, on_agent
                )

    async def _until_asked(self) -> None:
        try:
            await self.connection.wait(self._trajectory.asking)
        except HarnessLostError:
            self._losses += 1
            if self._begin_again is None:
                raise HarnessError(
                    "The harness ended during a workflow.", "run the prompt again"
                ) from None
            if self._losses > _MOST_LOSSES:
                raise HarnessError(
                    "The harness keeps ending.", "run `antigravity-kernel doctor`"
                ) from None
            self.connection = await self._begin_again()
            self._trajectory = self.connection.main

    def _take_said(self) -> list[Json]:
        said, self._said = self._said, []
        return said


def _is_for_harness(call: Call) -> bool:
    return call.tool is not None and call.tool.in_harness
