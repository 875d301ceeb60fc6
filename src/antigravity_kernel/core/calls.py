"""One tool call, from the model's request through the gate to the result that it is given."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

from ..errors import AgentError, UsageError, unknown
from ..models.wire import Json
from ..system.tracing import span
from ..values.content import Content, Media, shorten
from ..values.failures import explain
from .events import CallState, ToolCall
from .hooks import Deny
from .permissions.gate import Denied, admit
from .prompt import media_part
from .results import SetResult
from .tools import Action, Tool

if TYPE_CHECKING:
    from .run import Run

MAX_PARALLEL = 4
MAX_IMAGES = 8  # that the model is shown from one call
_SHOWN_CHARS = 4000
# The harness cuts these itself, and says how to read on.
_PAGED = {"view_file": 60_000}


class ToolFailure(Exception):
    """The user's code raised. `content` is what the model is told."""

    def __init__(self, content: Content, cause: BaseException) -> None:
        self.content, self.cause = content, cause


class Call:
    def __init__(self, run: "Run", number: int, request: Json) -> None:
        self.run = run
        self.number = number  # within its reply
        self.id = str(next(run.root.call_ids))
        self.name: str = request["name"]
        arguments = request.get("args")
        self.arguments: Json = arguments if isinstance(arguments, dict) else {}
        self.tool = run.tools.get(self.name)
        self.event = ToolCall(self.id, self.name, self.arguments)
        self.summary = ""
        self.edited = False
        self.images: tuple[Media, ...] = ()
        self._request = request
        self._content: Content | None = None
        self._started: float | None = None

    def plan(self, tool: Tool, arguments: Json) -> Action:
        action = tool.plan(arguments, self)
        self.summary = " ".join(action.subject[:400].split())[:100]
        self._show(
            arguments=action.arguments,
            summary=self.summary,
            detail=action.detail,
            language=action.language,
            change=action.change,
        )
        return action

    async def on_host(self, function: Callable[[], Any]) -> Any:
        """Run code that the user wrote, or that touches their objects."""
        try:
            return await self.run.host.call(function)
        except UsageError:
            raise
        except Exception as error:
            raise ToolFailure(Content(explain(error)), error) from None

    async def perform(self) -> None:
        with span(f"execute_tool {self.name}", {"gen_ai.tool.name": self.name}):
            try:
                state, content = await self._attempt()
                self.end(state, await self._review(state, content))
            except Denied as denial:
                self.end("denied", str(denial).strip())

    def end(self, state: CallState, result: Content | str) -> None:
        content = Content(result) if isinstance(result, str) else result
        agent, limit = self.run.agent, self.run.result_limit
        if not isinstance(self.tool, SetResult):
            agent.learn_secrets()  # the call may have loaded some
        if limit >= 24_000:
            limit = max(limit, _PAGED.get(self.name, 0))
        text = shorten(agent.secrets.redact(content.text), limit)
        if len(text) < len(content.text) > limit:
            self.run.warn(f"A long result of {self.name} was cut to {limit:,} characters.")
        if len(content.media) > MAX_IMAGES:
            text += f"\n[Only the last {MAX_IMAGES} of {len(content.media)} images follow.]"
        self._content = Content(text, content.media[-MAX_IMAGES:])
        seconds = time.monotonic() - self._started if self._started else 0.0
        self._show(
            state=state, result=shorten(text, _SHOWN_CHARS), seconds=seconds, images=self.images
        )

    def response(self) -> tuple[Json, list[Json]]:
        """The part that answers the call, and its media. An unfinished call ends here."""
        if self._content is None:
            ran = "It may have partly run." if self._started else "It did not run."
            self.end("stopped", f"The turn was stopped. {ran}")
        assert self._content
        outcome = "output" if self.event.state == "done" else "error"
        answer = {key: self._request[key] for key in ("id", "name") if self._request.get(key)}
        answer["response"] = {outcome: self._content.text}
        return {"functionResponse": answer}, [media_part(each) for each in self._content.media]

    async def _attempt(self) -> tuple[CallState, Content]:
        try:
            if self.tool is None:
                raise unknown("tool", self.name, self.run.tools)
            if isinstance(self.tool, SetResult):
                action = self.plan(self.tool, self.arguments)
            else:
                self.run.agent.budget.spend_tool_call()
                action = await admit(self, self.tool)
            if action.failure:
                raise UsageError(action.failure)
            self._started = time.monotonic()
            self._show(state="running")
            try:
                content = await self.tool.run(action, self)
            except ToolFailure as failure:
                failure.content = self._with_edit(failure.content, action)
                raise
            return "done", self._with_edit(content, action)
        except UsageError as error:
            return await self._mend(Content(str(error)), error)
        except ToolFailure as failure:
            return await self._mend(failure.content, failure.cause)

    def _with_edit(self, content: Content, action: Action) -> Content:
        note = f"The user edited the call first, to:\n{action.detail}\n\n" * self.edited
        return replace(content, text=note + content.text)

    async def _mend(self, content: Content, error: BaseException) -> tuple[CallState, Content]:
        if self.tool and not isinstance(self.tool, SetResult):
            event = replace(self.event, state="failed", result=content.text)
            if (value := await self.run.first_answer("tool_error", event, error)) is not None:
                return "done", self._as_content(value)
        return "failed", content

    async def _review(self, state: CallState, content: Content) -> Content:
        hooks = [] if isinstance(self.tool, SetResult) else self.run.agent.hooks.of("post_tool")
        for hook in hooks:
            event = replace(self.event, state=state, result=content.text)
            try:
                answer = await self.run.host.call(hook.bind((event,), self.run.context))
            except Exception as error:
                answer = Deny(f"It raised {type(error).__name__}.")
                self.run.warn(f"The post_tool hook {hook.name} raised {error!r}.")
            if answer is False or isinstance(answer, Deny):
                reason = getattr(answer, "reason", "")
                raise Denied(
                    f"The call ran, but the hook {hook.name} withheld its result. {reason}"
                )
            if answer is not None and answer is not True:
                content = self._as_content(answer)
        return content

    def _as_content(self, value: object) -> Content:
        from ..values.results import to_content

        return to_content(value, self.run.result_limit)

    def _show(self, **changes: Any) -> None:
        self.event = replace(self.event, **changes)
        self.run.show(self.event)


async def perform_all(run: "Run", calls: Sequence[Call]) -> None:
    """In the model's order. A call is planned only once those before it have had their effect."""
    for in_harness, group in groupby(calls, lambda call: bool(call.tool and call.tool.in_harness)):
        batch = list(group)
        if run.loop is None:
            await _perform(batch)
        elif in_harness:
            for call in batch:
                await run.loop.freshen()
                await call.perform()
        else:
            await run.loop.freshen()
            await run.loop.dispatch(lambda batch=batch: _perform(batch))  # type: ignore[misc]


async def _perform(calls: list[Call]) -> None:
    slots = asyncio.Semaphore(MAX_PARALLEL)

    async def in_a_slot(call: Call) -> None:
        async with slots:
            await call.perform()

    for parallel, group in groupby(calls, lambda call: bool(call.tool and call.tool.parallel)):
        if not parallel:
            for call in group:
                await call.perform()
            continue
        try:
            async with asyncio.TaskGroup() as tasks:
                for call in group:
                    tasks.create_task(in_a_slot(call))
        except* AgentError as errors:
            raise errors.exceptions[0] from None
