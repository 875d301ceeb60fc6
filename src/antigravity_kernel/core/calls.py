"""One tool call, from the model's request through the gate to the result that it is given."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from ..errors import AgentError, ApprovalError, UsageError, unknown
from ..models.wire import Json
from ..system.tracing import span
from ..values.content import Content, shorten
from .call_access import CallAccess, CallScope, RunInHarness
from .events import CallState, Printed, ToolCall
from .hooks import HookRefusal
from .live_output import following
from .performed import Performed
from .permissions.gate import Admission, Denied
from .permissions.joint_approval import EarlyAnswer
from .prompt import media_part
from .tools import Action, ProgramFailure, Tool, ToolFailure
from .turn_spec import PastCall

MAX_PARALLEL = 4
MAX_IMAGES = 8  # that the model is shown from one call
_SHOWN_CHARS = 4000
_SHOWN_OUTPUT_CHARS = 20_000  # of a program's output, which is nowhere else on the page


class Call:
    """`admit` and `perform` each do their work once, however often they are awaited."""

    def __init__(
        self,
        scope: CallScope,
        id: str,
        number: int,
        request: Json,
        offered: dict[str, tuple[Tool, Json]],
        run_in_harness: RunInHarness | None,
    ) -> None:
        """`offered` has the turn's tools, each with the schema that the model was shown."""
        arguments = request.get("args")
        self.number = number  # within its reply
        self.name: str = request["name"]
        self.event = ToolCall(id, self.name, arguments if isinstance(arguments, dict) else {})
        self.tool = offered[self.name][0] if self.name in offered else None
        self.siblings: Sequence[Call] = ()  # all the calls of its reply
        self.early_answer: EarlyAnswer | None = None
        self._scope, self._request, self._offered = scope, request, offered
        self._access = CallAccess(scope, id, number, run_in_harness)
        self._admission: Admission | None = None
        self._content: Content | None = None
        self._started: float | None = None
        self._program_failed = False
        self._performed: Performed | None = None

    @property
    def finished(self) -> bool:
        return self._content is not None

    @property
    def denial(self) -> str:
        """Why the gate did not let it run, if that is so."""
        if self._content and self.event.state == "denied" and not self._admission:
            return self._content.text
        return ""

    @property
    def result(self) -> Json:
        """What the model is told, but for any media. An unfinished call ends here."""
        if self._content is None:
            self._end("stopped", self._unfinished())
        assert self._content
        state = self.event.state
        is_output = state == "done" or (state == "failed" and self._program_failed)
        return {"output" if is_output else "error": self._content.text}

    def response(self) -> tuple[Json, list[Json]]:
        """The part that answers the call, and its media."""
        answer = {key: self._request[key] for key in ("id", "name") if self._request.get(key)}
        answer["response"] = self.result
        assert self._content
        return {"functionResponse": answer}, [media_part(each) for each in self._content.media]

    def check(self, arguments: Json) -> Json:
        tool, schema = self._offered[self.name]
        return tool.check(arguments, schema)

    def plan(self, arguments: Json) -> Action:
        assert self.tool
        action = self.tool.plan(arguments, self._access)
        self._show(
            arguments=action.arguments,
            summary=action.summary,
            detail=action.detail,
            language=action.language,
            change=action.change,
        )
        return action

    def plan_another(self, name: str, arguments: Json) -> tuple[Tool, Action] | None:
        if name not in self._offered:
            return None
        tool, schema = self._offered[name]
        try:
            return tool, tool.plan(tool.check(arguments, schema), self._access)
        except UsageError:
            return None

    def end_as(self, past: PastCall) -> None:
        """Show it as it once ended, and run nothing."""
        if self._is_governed and past.event.name == self.name:
            self._content = Content("".join(past.result.values()))
            self._program_failed = "output" in past.result
            self._scope.undo.add_irreversible("its edits, as it was only shown again this time")
            self.event = replace(past.event, id=self.event.id, seconds=0.0)
            self._show()

    async def admit(self) -> None:
        """Take it through the gate. A call that may not run, or cannot, is finished by this."""
        if self._admission or self.finished:
            return
        try:
            self._admission = await self._pass_gate()
        except Denied as denial:
            self._end("denied", Content(str(denial).strip(), for_user=denial.for_user))
        except UsageError as error:
            await self._fail(self._worded(error), error)
        except ToolFailure as failure:
            await self._fail(failure.content, failure.cause)
        except ApprovalError:
            self._end("denied", Content("It needs approval, and nobody could give it."))
            raise

    async def perform(self) -> None:
        await self.admit()
        if self.finished:
            return
        with span(f"execute_tool {self.name}", {"gen_ai.tool.name": self.name}):
            try:
                content = await self._run()
            except UsageError as error:
                await self._fail(self._worded(error), error)
            except ToolFailure as failure:
                await self._fail(self._with_edit(failure.content), failure.cause)
            except ProgramFailure as failure:
                self._program_failed = True
                await self._conclude("failed", self._with_edit(failure.content))
            else:
                await self._conclude("done", self._with_edit(content))

    @property
    def _is_governed(self) -> bool:
        return self.tool is None or not self.tool.only_answers

    async def _pass_gate(self) -> Admission:
        if self.tool is None:
            raise unknown("tool", self.name, self._offered)
        if not self._is_governed:
            return Admission(self.plan(dict(self.event.arguments)))
        self._scope.agent.budget.spend_tool_call()
        await self.tool.prepare(self._access)
        return await self._scope.gate.admit(self, self.tool)

    async def _run(self) -> Content:
        assert self.tool and self._admission
        action = self._admission.action
        if action.failure:
            raise UsageError(action.failure, *action.advice)
        self._started = time.monotonic()
        self._show(state="running", edited=self._admission.edited)
        read_only = self.tool.read_only or self.tool.only_answers
        self._performed = self._access.performed = Performed(self.event, read_only)
        self._scope.performed.append(self._performed)
        with following(
            lambda: self._access.output_so_far().for_user or "",
            self._scope.agent.secrets.redact,
            lambda text: self._scope.reporter.show(Printed(self.event.id, text)),
        ):
            try:
                content = await self.tool.run(action, self._access)
            except Exception:
                self._performed.outcome = "failed"
                raise
        self._performed.outcome = "done"
        return content

    def _unfinished(self) -> Content:
        if not self._started:
            return Content("The turn was stopped. It did not run.", for_user="")
        text, output = "The turn was stopped. It may have partly run.", self._access.output_so_far()
        # A hook may be there to withhold results, and a stopped turn can no longer ask it.
        if not output.text or self._scope.agent.hooks.of("post_tool"):
            return Content(text, for_user=output.for_user or "")
        return replace(output, text=f"{text} Its output until then:\n{output.text}")

    def _worded(self, error: AgentError) -> Content:
        """Advice in plain words is for the model, which made the call. The rest names a setting."""
        wording = self._scope.agent.wording
        for_user = error.worded(lambda remedy: "" if isinstance(remedy, str) else wording(remedy))
        return Content(error.worded(wording), for_user=for_user)

    def _with_edit(self, content: Content) -> Content:
        if not (self._admission and self._admission.edited):
            return content
        note = f"The user edited the call first, to:\n{self._admission.action.detail}"
        for_user = content.text if content.for_user is None else content.for_user
        return Content(f"{note}\n\n{content.text}", content.media, for_user)

    async def _fail(self, content: Content, error: BaseException) -> None:
        if self.tool and self._is_governed:
            event = replace(self.event, state="failed", result=content.text)
            value = await self._scope.hooks.first_answer("tool_error", event, error)
            if value is not None:
                return await self._conclude("done", self._as_content(value))
        await self._conclude("failed", content)

    async def _conclude(self, state: CallState, content: Content) -> None:
        """End with this result, as far as the hooks leave it so."""

        def as_event(content: Content) -> ToolCall:
            return replace(self.event, state=state, result=content.text)

        def revised(content: Content, answer: object) -> Content:
            return content if answer is None or answer is True else self._as_content(answer)

        try:
            if self._is_governed:
                content = await self._scope.hooks.review("post_tool", content, as_event, revised)
        except HookRefusal as refusal:
            hook, reason = refusal.hook, refusal.reason
            if refusal.error:  # whose message may quote the result, so only the user sees it
                reason = f"It raised {type(refusal.error).__name__}."
                self._scope.reporter.warn(f"The post_tool hook {hook} raised {refusal.error!r}.")
            withheld = f"The call ran, but the hook {hook} withheld its result. {reason}"
            state, content = "denied", Content(withheld.strip())
        self._end(state, content)

    def _end(self, state: CallState, content: Content) -> None:
        agent, limit = self._scope.agent, self._access.equipment.result_limit
        code = "\n".join(each for each in self.event.arguments.values() if isinstance(each, str))
        if self._is_governed:
            agent.learn_secrets()  # the call may have loaded some
            agent.secrets.learn_code(code)
        if self.tool:
            limit = self.tool.result_limit(limit)
        text = shorten(agent.secrets.redact(content.text, code), limit)
        if len(text) < len(content.text) > limit:
            self._scope.reporter.warn(
                f"A long result of {self.name} was cut to {limit:,} characters."
            )
        if len(content.media) > MAX_IMAGES:
            text += f"\n[Only the last {MAX_IMAGES} of {len(content.media)} images follow.]"
        self._content = Content(text, content.media[-MAX_IMAGES:])
        for_user = content.for_user and agent.secrets.redact(content.for_user, code)
        self._show(
            state=state,
            for_user=for_user and shorten(for_user, _SHOWN_OUTPUT_CHARS),
            result=shorten(text, _SHOWN_CHARS),
            seconds=time.monotonic() - self._started if self._started else 0.0,
            images=self._access.images,
        )

    def _as_content(self, value: object) -> Content:
        from ..values.results import to_content

        return to_content(value, self._access.equipment.result_limit)

    def _show(self, **changes: Any) -> None:
        self.event = replace(self.event, **changes)
        if self._performed:
            self._performed.event = self.event
        self._scope.reporter.show(self.event)


def in_order(calls: Sequence[Call]) -> Iterator[list[Call]]:
    """Each call alone, except for neighbours that may run at once.

    A call is planned only when those before it have had their effect.
    """
    for parallel, neighbours in groupby(calls, lambda call: bool(call.tool and call.tool.parallel)):
        if parallel:
            yield list(neighbours)
        else:
            yield from ([call] for call in neighbours)


async def perform_together(calls: Sequence[Call]) -> None:
    if len(calls) == 1:
        return await calls[0].perform()
    slots = asyncio.Semaphore(MAX_PARALLEL)

    async def in_a_slot(call: Call) -> None:
        async with slots:
            await call.perform()

    try:
        async with asyncio.TaskGroup() as tasks:
            for call in calls:
                tasks.create_task(in_a_slot(call))
    except* AgentError as errors:
        raise errors.exceptions[0] from None
