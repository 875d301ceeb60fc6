"""One turn in flight. It is built whole from a `TurnSpec`, and ends as a `Turn`."""

import asyncio
import itertools
import logging
import time
import uuid
from dataclasses import replace
from datetime import date
from functools import partial

from ..errors import AgentError
from ..harness.session import HarnessSession
from ..harness.trajectory import Trajectory
from ..models.tape import Recording, Tape
from ..remedies import UseCommand
from ..system.tracing import span
from .agent import Agent
from .call_access import CallScope
from .events import Event, Nested, Spent
from .harness_turn import HarnessTurn
from .hooks import HookRunner
from .host import Approval, Decision, Forwarding, Host
from .performed import Performed
from .permissions.gate import Gate, UserRequest
from .prompt import Prompt
from .replies import Replies
from .reporter import Reporter
from .results import SET_RESULT, result_tool
from .steps import Counters, Steps, run_without_harness
from .time_limit import time_limit
from .tools import Equipment
from .turn import Status, Turn
from .turn_spec import SavedAnswer, TurnSpec
from .undo import UndoLog

log = logging.getLogger(__name__)


class TurnRun:
    """A subagent's turn has a `parent`, whose approvals, counts and undo it shares."""

    def __init__(
        self, agent: Agent, spec: TurnSpec, host: Host, parent: "TurnRun | None" = None
    ) -> None:
        equipment, prompt = spec.equipment, spec.prompt
        self._agent, self._spec, self._host, self._parent = agent, spec, host, parent
        self._settings = equipment.settings
        self._tape = tape = Tape(str(agent.workspace.root), self._settings.replay == "only")
        self._result = result_tool(spec, lambda: self.reporter.fold.items())
        self._tools = {**equipment.tools, **({SET_RESULT: self._result} if self._result else {})}
        self._harness: HarnessTurn | None = None
        self.recording: Recording | None = None  # once it is done
        replays = (spec.saved.recording, *spec.saved.below) if spec.saved else ()
        if spec.saved:
            tape.load(spec.saved.recording, checks_results=not spec.saved.past_calls)

        self.undo: UndoLog = parent.undo if parent else UndoLog()
        self.performed: list[Performed] = parent.performed if parent else []
        self._request: UserRequest = (
            parent._request if parent else UserRequest(prompt.text, replays)
        )
        self._counters: Counters = (
            parent._counters if parent else Counters(itertools.count(1), itertools.count(1))
        )

        self.reporter = reporter = Reporter(agent, host, equipment.subagent)
        self.hooks = hooks = HookRunner(agent.hooks, spec.context, host, reporter.warn)
        self.replies = replies = Replies(agent, spec, tape, reporter, hooks)
        gate = Gate(
            agent.policy,
            agent.grants,
            hooks,
            host,
            agent.secrets,
            tape,
            self._request,
            replies.consult_about,
        )
        scope = CallScope(
            agent,
            spec,
            host,
            reporter,
            hooks,
            gate,
            replies,
            tape,
            self.undo,
            self.performed,
            self._run_subagent,
        )
        self._steps = Steps(scope, self._tools, self._result, self._counters)

    async def play(self, session: HarnessSession | None = None) -> Turn:
        """Never raises for a failed or stopped turn, except that a subagent passes a stop on.

        With no session, a harness is started for this turn only if one of its tools needs it.
        """
        if session or not any(tool.in_harness for tool in self._tools.values()):
            return await self._play(session)
        session = HarnessSession(self._agent.runtime.relay)
        try:
            return await self._play(session)
        finally:
            await session.close()

    async def play_in(self, workflow_agent: HarnessTurn) -> Turn:
        """Play as one of the agents that a workflow has begun."""
        self._harness = workflow_agent
        return await self._play(None)

    async def _play(self, session: HarnessSession | None) -> Turn:
        started, failure = time.monotonic(), None
        status: Status = "done"
        for notice in self._spec.notices:
            self.reporter.show(notice)
        try:
            with span(f"invoke_agent {self._spec.equipment.subagent or 'antigravity'}", {}):
                async with time_limit(self._settings):
                    await self._run(session)
        except asyncio.CancelledError:
            status = "stopped"
            if self._parent:
                raise
        except AgentError as error:
            status, failure = "failed", error
        except Exception as error:  # what its tools did has to be kept all the same
            log.exception("The turn failed")
            status = "failed"
            failure = AgentError(
                f"The turn failed on {error!r}.", UseCommand("see the details", "log")
            )
        finally:
            last_words = self._steps.close(status)
            if session and self._harness:
                self._harness.end(last_words)
        if status == "done":
            self.recording = self._record()
        return self._outcome(status, failure, time.monotonic() - started)

    async def _run(self, session: HarnessSession | None) -> None:
        agent, settings = self._agent, self._settings
        if session:
            if not self._tape.playing and settings.replay != "only":
                # A missing key is told without waiting for a harness.
                agent.runtime.services.provider(settings.model, settings)
            # The last part is the prompt as it was typed, less its secrets.
            typed = self.replies.dialogue.contents[0]["parts"][-1].get("text", "An attachment.")
            begin = partial(session.begin, agent.launch(), typed)
            connection = await begin()
            self._harness = HarnessTurn(connection, connection.main, begin)
        if self._harness:
            await self._harness.run(self._steps)
        else:
            await run_without_harness(self._steps)

    async def _run_subagent(
        self, call_id: str, equipment: Equipment, prompt: Prompt, trajectory: Trajectory | None
    ) -> Turn:
        key, saved = self._tape.subagent_key(equipment.subagent, prompt.text), None
        if self._tape.playing and (steps := self._tape.note("subagents", key)):
            saved = SavedAnswer(Recording(key, "", time.time(), steps))
        spec = TurnSpec(equipment, prompt, self._spec.context, saved=saved)
        host = _SubagentHost(self._host, self.reporter, call_id, equipment.subagent)
        run = TurnRun(self._agent, spec, host, parent=self)
        if trajectory and self._harness:
            turn = await run.play_in(HarnessTurn(self._harness.connection, trajectory))
        else:
            turn = await run.play()
        if run.recording:
            self._tape.add_note("subagents", key, run.recording.steps)
        return turn

    def _record(self) -> Recording:
        source, prompt = self._tape.source, self._agent.secrets.redact(self._spec.prompt.text)
        steps = self._tape.finished_steps(prompt)
        if source and self._tape.playing:
            return source if steps == source.steps else replace(source, steps=steps)
        return Recording(uuid.uuid4().hex, "", time.time(), steps)

    def _outcome(self, status: Status, failure: AgentError | None, seconds: float) -> Turn:
        source = self._tape.source if self._tape.playing and status == "done" else None
        error = failure.worded(self._agent.wording) if failure else ""
        return Turn(
            prompt=self._spec.prompt.text,
            items=self.reporter.fold.items(),
            spent=tuple(self.reporter.fold.spent),
            status=status,
            error=self._agent.secrets.redact(error),
            model=(source and self._spec.saved and self._spec.saved.model) or self._settings.model,
            seconds=seconds,
            replayed=date.fromtimestamp(source.created).isoformat() if source else "",
            value=self._result.value if self._result else None,
            exception=failure,
        )


class _SubagentHost(Forwarding):
    """Shows a subagent's work inside the call that started it."""

    def __init__(self, host: Host, parent: Reporter, call_id: str, name: str) -> None:
        super().__init__(host)
        self._parent, self._call_id, self._name = parent, call_id, name

    def show(self, event: Event) -> None:
        self._parent.show(event if isinstance(event, Spent) else Nested(self._call_id, event))

    async def approve(self, approval: Approval) -> Decision | None:
        who, review = f"The subagent {self._name} asks.", approval.review
        approval = replace(approval, notes=(*approval.notes, who))
        if review:
            approval = replace(approval, review=lambda edit: (*review(edit), who))
        return await self._host.approve(approval)
