"""One turn in flight: model replies and tool calls, step by step, until there is an answer."""

import asyncio
import itertools
import json
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any

from ..errors import (
    AgentError,
    BudgetError,
    ContextWindowError,
    ModelError,
    ReplayError,
    UsageError,
)
from ..harness.session import Loop, Session
from ..models.pipeline import Dialogue
from ..models.service import is_local
from ..models.tape import Recording, Tape, digest
from ..models.wire import Json, Reply
from ..settings import Settings
from ..system.tracing import span
from .calls import Call, perform_all
from .events import Event, Notice, ToolCall
from .history.memory import Memory
from .host import Host
from .permissions.replay_grants import choose
from .prompt import Prompt
from .request_events import RequestEvents
from .results import REMINDER, SET_RESULT, SetResult
from .tools import Context
from .turn import Fold, Status, Turn

if TYPE_CHECKING:
    from .agent import Agent, Brief

log = logging.getLogger(__name__)

# Takes back something that a turn did, or says why it cannot. Returns a line for the user.
Effect = Callable[[], str]

_LIGHT_RESULT_CHARS = 600
# A small model that starts to repeat itself would go on for minutes, until its window is full.
_LIGHT_REPLY_TOKENS = 400
_LIGHT_STEPS = 8


class Run:
    def __init__(
        self,
        agent: "Agent",
        brief: "Brief",
        prompt: Prompt,
        host: Host,
        context: Context,
        parent: "Run | None" = None,
    ) -> None:
        self.agent, self.brief, self.prompt, self.host = agent, brief, prompt, host
        self.context, self.parent, self.settings = context, parent, brief.settings
        self.root: Run = parent.root if parent else self
        self.depth: int = parent.depth + 1 if parent else 0
        self.effects: list[Effect] = parent.effects if parent else []
        self.approvals: list[Json] = []
        self.call_ids = itertools.count(1)
        self.loop: Loop | None = None
        # A conversation sets these three before the turn plays.
        self.memory = Memory()
        self.follows = ""  # the digest of the earlier prompts
        self.may_replay = parent.replaying if parent else brief.recorded

        self.result = SetResult(prompt.result) if prompt.result else None
        self.tools = {**brief.tools, **({SET_RESULT: self.result} if self.result else {})}
        self.schemas: dict[str, Json] = {}
        self.tape = Tape(str(agent.workspace.root), self.settings.replay == "only")
        self.dialogue = Dialogue(agent.secrets, self.settings.model, self.tape)
        self.frame_weight = 0
        self.recording = ""  # the id of what served or was made
        self._key = ""
        self._fold = Fold()
        self._steps = 0
        self._warned: set[str] = set()
        self._partial: list[str] = []

    @property
    def replaying(self) -> bool:
        return self.tape.playing

    @property
    def leads_to(self) -> str:
        return digest(self.follows, self.agent.secrets.redact(self.prompt.text))

    @property
    def result_limit(self) -> int:
        # Not from the window that the service reports: a replay must cut at the same place.
        limits = (self.settings.context_window, _LIGHT_RESULT_CHARS * self.brief.light)
        return min([self.settings.max_result_chars, *filter(None, limits)])

    async def play(self, session: Session | None = None) -> Turn:
        """Never raises for a failed or stopped turn, except that a subagent passes a stop on."""
        started, failure = time.monotonic(), None
        status: Status = "done"
        try:
            with span(f"invoke_agent {self.brief.name or 'antigravity'}", {}):
                await self._within_time(session)
        except asyncio.CancelledError:
            status = "stopped"
            if self.parent:
                raise
        except AgentError as error:
            status, failure = "failed", error
        except Exception as error:  # what its tools did has to be kept all the same
            log.exception("The turn failed")
            status = "failed"
            failure = AgentError(f"The turn failed on {error!r}. `%agent log` has the details.")
        finally:
            self._conclude(status)
            if session and self.loop:
                session.end(self.loop, self.dialogue.contents[-1]["parts"][-1].get("text", ""))
        source = self.tape.source if self.replaying and status == "done" else None
        return Turn(
            self.prompt.text,
            self._fold.items(),
            tuple(self._fold.spent),
            status,
            self.agent.secrets.redact(str(failure or "")),
            self.settings.model,
            time.monotonic() - started,
            date.fromtimestamp(source.created).isoformat() if source else "",
            self.result.value if self.result else None,
            failure,
        )

    async def play_alone(self) -> Turn:
        """Play outside any conversation, with a harness only if a tool needs one."""
        if self.loop or not any(tool.in_harness for tool in self.tools.values()):
            return await self.play()
        session = Session(self.agent.runtime.relay)
        try:
            return await self.play(session)
        finally:
            await session.close()

    def show(self, event: Event) -> None:
        if isinstance(event, ToolCall):
            redact = self.agent.secrets.redact
            event = replace(event, summary=redact(event.summary), detail=redact(event.detail))
        self._fold.add(event)
        self.host.show(event)

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.show(Notice(message, warning=True))

    def cannot_undo(self, what: str) -> None:
        self.effects.append(lambda: f"Cannot take back {what}.")

    async def consult(self, dialogue: Dialogue) -> Reply:
        """A request on the side, whose text is no part of the answer."""
        pipeline, listener = self.agent.runtime.pipeline, RequestEvents(self, None)
        if reply := pipeline.replay(dialogue, listener):
            return reply
        if self.settings.replay == "only":
            raise ReplayError("This needs the model, and replay is set to `only`. Set it to `on`.")
        return await pipeline.generate(dialogue, self.settings, self.agent.budget, listener)

    async def first_answer(self, event: str, *values: object) -> Any:
        """What the first hook that has something to say returns. One that raises is passed over."""
        for hook in self.agent.hooks.of(event):
            if (answer := await self._try(hook.bind(values, self.context), hook.name)) is not None:
                return answer
        return None

    async def notify(self, event: str, *values: object) -> None:
        for hook in self.agent.hooks.of(event):
            await self._try(hook.bind(values, self.context), hook.name)

    async def _try(self, function: Callable[[], Any], name: str) -> Any:
        try:
            return await self.host.call(function)
        except Exception as error:
            self.warn(f"The hook {name} raised {error!r}.")
            return None

    async def _within_time(self, session: Session | None) -> None:
        seconds = self.settings.turn_timeout
        try:
            async with asyncio.timeout(seconds or None) as limit:
                if recording := self.find_recording():
                    self.agent.recordings.take(recording)
                    self.tape.load(recording)
                if session:
                    if not self.replaying and self.settings.replay != "only":
                        # A missing key is told without waiting for a harness.
                        self.agent.runtime.services.provider(self.settings.model, self.settings)
                    excerpt = self.agent.secrets.redact(self.prompt.text[:4000])
                    self.loop = await session.begin(self.agent.launch(), excerpt)
                self._declare()
                await self._converse()
        except TimeoutError:
            if not limit.expired():
                raise
            raise BudgetError(
                f"The turn reached its limit of {seconds:g} s. "
                "Raise it with `%agent set turn_timeout SECONDS`."
            ) from None

    def find_recording(self) -> Recording | None:
        """Open the dialogue with the prompt, and look for a recording that can answer it."""
        agent, prompt = self.agent, self.prompt
        self.dialogue.history = self.memory.contents()
        self.dialogue.add("user", prompt.parts())
        tools = [name if t.in_harness else t.declare({}) for name, t in self.tools.items()]
        settings = (self.settings.model, self.settings.thinking, self.settings.max_output_tokens)
        question = self.dialogue.contents[0]["parts"][bool(prompt.context) :]
        same = [agent.secrets.redact_recurring([self.brief.system, tools]), question, settings]
        above = self.parent._key if self.parent else self.follows
        self._key = digest(above, self.tape.portable(same), prompt.occurrence)
        if not self.may_replay:
            return None
        return choose(agent.recordings, self._key, prompt, self.settings.replay != "off")

    def _declare(self) -> None:
        harness = self.loop.track.declarations if self.loop else {}
        light = self.brief.light
        declared = [(light and t.light) or t.declare(harness) for t in self.tools.values()]
        self.schemas = {each["name"]: each["parametersJsonSchema"] for each in declared}
        tools = [{"functionDeclarations": declared}] * bool(declared)
        self.frame_weight = len(json.dumps(self.dialogue.frame(self.brief.system, tools)))

    async def _converse(self) -> None:
        force = SET_RESULT if list(self.tools) == [SET_RESULT] else ""
        while True:
            reply = await self._reply(force)
            if reply.calls:
                await self._call(reply.calls)
                if self.result and self.result.settled:
                    return
            elif self.result:
                # Some servers cannot force a call, and small models then answer in text.
                with suppress(UsageError, ValueError):
                    return self.result.offer(json.loads(self.agent.secrets.restore(reply.text)))
                self.result.fail(f"It answered in text: {reply.text[:200]!r}.")
                self.dialogue.add("user", [{"text": REMINDER}])
                force = SET_RESULT
            elif self.follows and isinstance(
                more := await self.first_answer("stop", reply.text), str
            ):
                self.show(Notice(f"A stop hook says to go on: {more}"))
                self.dialogue.add("user", [{"text": more or "Go on."}])
            else:
                return

    async def _reply(self, force: str) -> Reply:
        self.root._steps += 1
        small = self.brief.light and self.settings.origin("max_steps") == "default"
        most = _LIGHT_STEPS if small else self.settings.max_steps
        if self.root._steps > most:
            raise BudgetError(
                f"The turn made {most} model calls without finishing. "
                'Reply "go on", or raise the cap with `%agent set max_steps N`.'
            )
        listener = RequestEvents(self, self._partial)
        reply = self.agent.runtime.pipeline.replay(self.dialogue, listener)
        reply = reply or await self._ask_live(listener, force)
        self._partial.clear()
        if reply.finish == "MAX_TOKENS":
            cut = "The answer was cut short at the model's output limit."
            if self.prompt.whole:
                raise ModelError(f"{cut} Ask for less, or raise max_output_tokens.")
            self.warn(f'{cut} Reply "go on" for the rest.')
        return reply

    async def _ask_live(self, listener: RequestEvents, force: str) -> Reply:
        pipeline, model = self.agent.runtime.pipeline, self.settings.model
        settings = self.settings
        if self.brief.light and is_local(model) and not settings.max_output_tokens:
            settings = Settings(settings)
            settings.max_output_tokens = _LIGHT_REPLY_TOKENS
        await self.memory.fit(self)
        while True:
            try:
                with span(f"chat {model}", {"gen_ai.request.model": model}) as traced:
                    reply = await pipeline.generate(
                        self.dialogue, settings, self.agent.budget, listener, force
                    )
                    if traced:
                        traced.set_attribute("gen_ai.usage.input_tokens", reply.usage.input)
                        traced.set_attribute("gen_ai.usage.output_tokens", reply.usage.output)
                    return reply
            except ContextWindowError:
                if not await self.memory.fit(self, overflowed=True):
                    raise

    async def _call(self, requests: list[Json]) -> None:
        calls = [Call(self, number, request) for number, request in enumerate(requests)]
        try:
            await perform_all(self, calls)
        finally:  # every call gets its result, or services would refuse the history
            responses = [call.response() for call in calls]
            media = [part for _, parts in responses for part in parts]
            self.dialogue.add("user", [answer for answer, _ in responses] + media)

    def _conclude(self, status: Status) -> None:
        """Leave the contents fit to be history, and the recordings up to date."""
        contents, source, recordings = (
            self.dialogue.contents,
            self.tape.source,
            self.agent.recordings,
        )
        if contents and contents[-1]["role"] == "user":
            ending = {"done": "Done.", "stopped": "[Stopped by the user.]", "failed": "[Cut off.]"}
            text = f"{''.join(self._partial)}\n{ending[status]}".strip()
            self.dialogue.add("model", [{"text": text}])
        if status != "done" or not self.brief.recorded:
            if source and self.replaying:
                del recordings.served[source.id]  # it gave no answer, so it may serve again
            return
        known = [each["signature"] for each in source.approvals] if source else []
        if (
            source
            and self.tape.steps == source.steps
            and all(each["signature"] in known for each in self.approvals)
        ):
            self.recording = source.id
            return
        self.recording = uuid.uuid4().hex
        recordings.add(
            Recording(
                self.recording,
                self._key,
                time.time(),
                self.tape.steps,
                self.follows,
                self.leads_to if self.follows else "",
                b"".join(sorted(self.prompt.facts)),
                self.prompt.place,
                self.approvals,
            )
        )
        if recordings.problem:
            self.warn(recordings.problem)
            recordings.problem = ""
