"""The two steps of any turn, a reply and its calls, and the loop that needs no harness."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from ..errors import BudgetError, ModelError, UsageError
from ..models.wire import Json, Reply
from ..remedies import ChangeSetting
from .call_access import CallScope, RunInHarness
from .calls import Call, in_order, perform_together
from .events import Notice
from .not_computed import note_on
from .on_demand import LOAD_TOOLS, LoadTools
from .results import REMINDER, SET_RESULT, SetResult
from .tools import Tool
from .turn import Status

CUT_SHORT = "The answer was cut short at the model's output limit."
ENDINGS = {"done": "Done.", "stopped": "[Stopped by the user.]", "failed": "[Cut off.]"}


@dataclass(frozen=True)
class Counters:
    """A turn and its subagents count together."""

    replies: Iterator[int]
    calls: Iterator[int]


class Steps:
    """Whoever runs the turn takes a `reply`, and sees to its calls, until it is `finished`."""

    def __init__(
        self,
        scope: CallScope,
        tools: Mapping[str, Tool],
        result: SetResult | None,
        counters: Counters,
    ) -> None:
        self._scope, self._tools, self._result, self._counters = scope, tools, result, counters
        self._dialogue = scope.replies.dialogue
        self._offered: dict[str, tuple[Tool, Json]] = {}
        self._calls: list[Call] = []  # of the last reply, until the model has their results
        self._force = SET_RESULT if list(tools) == [SET_RESULT] else ""
        self._answered = False
        self._past_calls = iter(scope.spec.saved.past_calls if scope.spec.saved else ())
        self._declarations: dict[str, Json] = {}
        self._loaded: dict[str, None] = {}  # in the order in which they were wanted
        self._loader = LoadTools(scope.spec.equipment.on_demand, tools)
        if self._loader.waiting:
            self._tools = {**tools, LOAD_TOOLS: self._loader}
            self._dialogue.on_malformed_calls = lambda: self._load(sorted(self._loader.waiting))

    @property
    def finished(self) -> bool:
        return self._result.settled if self._result else self._answered

    def declare(self, harness: Mapping[str, Json]) -> None:
        """Offer the model the tools, given the harness's declarations of its own."""
        declared = {name: tool.declare(harness) for name, tool in self._tools.items()}
        self._offered = {
            name: (self._tools[name], each["parametersJsonSchema"])
            for name, each in declared.items()
        }
        self._declarations = declared
        if self._loader.waiting:
            self._loaded = dict.fromkeys(self._loader.wanted_in(self._dialogue.history))
        self._send_declarations()

    async def reply(self, run_in_harness: RunInHarness | None = None) -> tuple[Reply, list[Call]]:
        self._add_results()
        self._load(self._loader.wanted_in(self._dialogue.contents[-2:]))
        self._count_reply()
        reply = await self._scope.replies.next(self._force)
        if reply.finish == "MAX_TOKENS":
            self._report_cut()
        self._calls = [
            Call(
                self._scope,
                str(next(self._counters.calls)),
                number,
                request,
                self._offered,
                run_in_harness,
            )
            for number, request in enumerate(reply.calls)
        ]
        for call in self._calls:
            call.siblings = self._calls
            if self._scope.tape.playing and (past := next(self._past_calls, None)):
                call.end_as(past)
        if not self._calls:
            await self._take_answer(reply.text)
        return reply, self._calls

    def close(self, status: Status) -> str:
        """Leave the dialogue fit to be history. Returns what had to be added for the model."""
        self._add_results()
        if self._dialogue.contents[-1]["role"] != "user":
            return ""
        text = f"{self._scope.replies.unfinished_text}\n{ENDINGS[status]}".strip()
        self._dialogue.add("model", [{"text": text}])
        return text

    def _load(self, names: Iterable[str]) -> None:
        if new := [name for name in names if name not in self._loaded]:
            self._loaded |= dict.fromkeys(new)
            self._send_declarations()

    def _send_declarations(self) -> None:
        always = (name for name in self._declarations if name not in self._loader.waiting)
        self._scope.replies.declare([self._declarations[n] for n in (*always, *self._loaded)])

    def _add_results(self) -> None:
        """Every call gets its result, or services would refuse the history."""
        if self._calls:
            responses = [call.response() for call in self._calls]
            media = [part for _, parts in responses for part in parts]
            self._dialogue.add("user", [answer for answer, _ in responses] + media)
            self._calls = []

    def _count_reply(self) -> None:
        most = self._scope.spec.equipment.max_steps
        if next(self._counters.replies) > most:
            raise BudgetError(
                f"The turn made {most} model calls without finishing.",
                'reply "go on"',
                ChangeSetting("raise the cap", "max_steps", "N"),
            )

    def _report_cut(self) -> None:
        if self._scope.spec.prompt.whole:
            raise ModelError(CUT_SHORT, "ask for less", "raise max_output_tokens")
        self._scope.reporter.warn(f'{CUT_SHORT} Reply "go on" for the rest.')

    async def _take_answer(self, text: str) -> None:
        """A reply without calls ends the turn, unless a typed result or a hook wants more."""
        scope = self._scope
        if self._result:
            # Some servers cannot force a call, and small models then answer in text.
            with suppress(UsageError, ValueError):
                return self._result.offer(scope.agent.secrets.restore_json(json.loads(text)))
            self._result.fail(f"It answered in text: {text[:200]!r}.")
            self._dialogue.add("user", [{"text": REMINDER}])
            self._force = SET_RESULT
            return
        in_conversation = scope.spec.history is not None
        more = await scope.hooks.first_answer("stop", text) if in_conversation else None
        if isinstance(more, str):
            scope.reporter.show(Notice(f"A stop hook says to go on: {more}"))
            self._dialogue.add("user", [{"text": more or "Go on."}])
        else:
            self._answered = True
            system, dialogue = scope.spec.equipment.system, self._dialogue
            if in_conversation and (note := note_on(text, system, dialogue)):
                scope.reporter.show(note)


async def run_without_harness(steps: Steps) -> None:
    """For `ask`, `map` and subagents, as long as they have none of the harness's tools."""
    steps.declare({})
    while not steps.finished:
        _, calls = await steps.reply()
        for together in in_order(calls):
            await perform_together(together)
