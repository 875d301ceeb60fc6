"""What one call of a tool may touch. It is the one implementation of `ToolAccess`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ..errors import UsageError
from ..harness.connection import HarnessResult, OnAgent
from ..harness.relay import RequestHandler
from ..harness.trajectory import Trajectory
from ..models.pipeline import Dialogue
from ..models.tape import Tape
from ..models.wire import Json, Reply
from ..values.content import Content, Media
from ..values.failures import explain, let_go
from .agent import Agent
from .events import Sources
from .hooks import HookRunner
from .host import Answers, Host, Question
from .performed import Performed
from .permissions.gate import Gate
from .prompt import Prompt
from .replies import Replies
from .reporter import Reporter
from .tools import Action, Equipment, Tool, ToolFailure, Verdict
from .turn import Turn
from .turn_spec import TurnSpec
from .undo import UndoLog

RunInHarness = Callable[
    [str, Json, RequestHandler | None, OnAgent | None], Awaitable[HarnessResult]
]
# Given the id of the call that starts it, and a trajectory if a workflow has begun one for it.
RunSubagent = Callable[[str, Equipment, Prompt, Trajectory | None], Awaitable[Turn]]


@dataclass(frozen=True)
class CallScope:
    """The parts of a turn that its calls work with."""

    agent: Agent
    spec: TurnSpec
    host: Host
    reporter: Reporter
    hooks: HookRunner
    gate: Gate
    replies: Replies
    tape: Tape
    undo: UndoLog
    performed: list[Performed]
    run_subagent: RunSubagent


class CallAccess:
    performed: Performed

    def __init__(
        self, scope: CallScope, id: str, number: int, run_in_harness: RunInHarness | None
    ) -> None:
        self._scope, self._id, self._number = scope, id, number
        self._run_in_harness = run_in_harness
        self.equipment = scope.spec.equipment
        self.context = scope.spec.context
        self.workspace = scope.agent.workspace
        self.secrets = scope.agent.secrets
        self.namespace = scope.agent.namespace
        self.undo = scope.undo
        self.images: tuple[Media, ...] = ()
        self.output_so_far: Callable[[], Content] = lambda: Content("")

    @property
    def replaying(self) -> bool:
        return self._scope.tape.playing

    @property
    def reply(self) -> int:
        return len(self._scope.tape.steps)

    def show_images(self, images: tuple[Media, ...]) -> None:
        self.images = images

    def show_sources(self, sources: Sources) -> None:
        self._scope.reporter.show(sources)

    def if_stopped(self, output_so_far: Callable[[], Content]) -> None:
        self.output_so_far = output_so_far

    async def on_host(self, function: Callable[[], Any]) -> Any:
        try:
            return await self._scope.host.call(function)
        except UsageError:
            raise
        except Exception as error:
            raise ToolFailure(Content(explain(error)), let_go(error)) from None

    async def ask_user(self, questions: list[Question]) -> Answers | None:
        scope = self._scope
        given = await scope.hooks.first_answer("question", questions)
        if given is None:
            recorded = scope.tape.note("edits", self._number)
            given = recorded.get("answers") if recorded else await scope.host.ask(questions)
        if given is None:
            return None
        if not isinstance(given, list | tuple) or len(given) != len(questions):
            raise UsageError(
                "A question hook must return a list with one answer for each question."
            )
        answers = [list(map(str, a)) if isinstance(a, list | tuple) else [str(a)] for a in given]
        scope.tape.add_note("edits", self._number, self.secrets.redact_json({"answers": answers}))
        return answers

    async def verdict(self, tool: Tool, action: Action) -> Verdict | None:
        rule = await self._scope.gate.rule_for(tool, action)
        return rule.decision if rule else None

    async def consult(self, request: Json, model: str, recorded: bool) -> Reply:
        dialogue = Dialogue(self.secrets, model, self._scope.tape if recorded else None)
        system = request.get("systemInstruction", {}).get("parts", [{}])[0].get("text", "")
        config = {key: request[key] for key in ("generationConfig",) if request.get(key)}
        dialogue.frame(system, request.get("tools", ()), **config)
        dialogue.add("user", request["contents"][-1]["parts"])
        return await self._scope.replies.consult(dialogue)

    async def run_in_harness(
        self,
        name: str,
        arguments: Json,
        *,
        on_request: RequestHandler | None = None,
        on_agent: OnAgent | None = None,
    ) -> HarnessResult:
        assert self._run_in_harness, "a turn that has such a tool is run by a harness"
        return await self._run_in_harness(name, arguments, on_request, on_agent)

    async def run_subagent(
        self, equipment: Equipment, prompt: Prompt, trajectory: Trajectory | None = None
    ) -> Turn:
        return await self._scope.run_subagent(self._id, equipment, prompt, trajectory)
