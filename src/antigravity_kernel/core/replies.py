"""A turn's talk with the model: each reply, from a recording or live, within the model's window."""

import json
from collections.abc import Sequence

from ..errors import ContextWindowError, ReplayError
from ..models.pipeline import Dialogue
from ..models.tape import ASK_THE_MODEL, Tape
from ..models.wire import Json, Reply
from ..settings import Settings
from ..system.tracing import span
from .agent import Agent
from .events import Notice
from .history.journal import weigh
from .history.memory import Memory, cut_results
from .hooks import HookRunner
from .reporter import AnswerListener, Reporter, SideListener
from .turn_spec import TurnSpec

_CHARS_PER_TOKEN = 3
_FULL = 0.8  # of the window; the rest is for the reply
_KEPT = 0.25  # of the window, for the newest turns word for word


class Replies:
    def __init__(
        self, agent: Agent, spec: TurnSpec, tape: Tape, reporter: Reporter, hooks: HookRunner
    ) -> None:
        self._agent, self._reporter, self._hooks = agent, reporter, hooks
        self._pipeline = agent.runtime.pipeline
        self._equipment, self._settings = spec.equipment, spec.equipment.settings
        self._listener = AnswerListener(reporter)
        self._tape = tape
        self._frame_weight = 0
        self.memory = Memory(spec.history or ())
        self.dialogue = Dialogue(agent.secrets, self._settings.model, tape, self.memory.contents())
        self.dialogue.stateless = spec.history is None and spec.prompt.whole
        self.dialogue.add("user", spec.prompt.parts())

    @property
    def unfinished_text(self) -> str:
        """What was shown of a reply that did not come to its end."""
        return "".join(self._listener.pieces)

    def declare(self, declarations: Sequence[Json]) -> None:
        tools = [{"functionDeclarations": list(declarations)}] if declarations else []
        self._frame_weight = len(json.dumps(self.dialogue.frame(self._equipment.system, tools)))

    async def next(self, force: str = "") -> Reply:
        """The reply to the dialogue as it stands. `force` names a tool that it must call."""
        was_replaying = self._tape.playing
        reply = self._pipeline.replay(self.dialogue, self._listener)
        if reply is None:
            if was_replaying:
                self._reporter.show(
                    Notice(f"Asked again from here: {self._last_results()} changed.")
                )
            reply = await self._ask(force)
        self._listener.pieces.clear()
        return reply

    async def consult(self, dialogue: Dialogue) -> Reply:
        """A request on the side, whose text is no part of the answer."""
        listener = SideListener(self._reporter)
        if reply := self._pipeline.replay(dialogue, listener):
            return reply
        if self._settings.replay == "only":
            raise ReplayError("This needs the model, and replay is set to `only`.", ASK_THE_MODEL)
        return await self._pipeline.generate(dialogue, self._settings, self._agent.budget, listener)

    async def consult_about(self, instructions: str, text: str) -> str:
        dialogue = Dialogue(self._agent.secrets, self._settings.model)
        dialogue.frame(instructions)
        dialogue.add("user", [{"text": text}])
        return (await self.consult(dialogue)).text

    def _last_results(self) -> str:
        parts = self.dialogue.contents[-1]["parts"]
        names = [part["functionResponse"]["name"] for part in parts if "functionResponse" in part]
        return f"the result of {' or '.join(dict.fromkeys(names))}" if names else "what followed"

    async def _ask(self, force: str) -> Reply:
        settings, most_tokens = self._settings, self._equipment.profile.reply_tokens
        if most_tokens and not settings.max_output_tokens:
            settings = Settings(settings)
            settings.max_output_tokens = most_tokens
        await self._fit()
        while True:
            try:
                with span(
                    f"chat {settings.model}", {"gen_ai.request.model": settings.model}
                ) as traced:
                    reply = await self._pipeline.generate(
                        self.dialogue, settings, self._agent.budget, self._listener, force
                    )
                    if traced:
                        traced.set_attribute("gen_ai.usage.input_tokens", reply.usage.input)
                        traced.set_attribute("gen_ai.usage.output_tokens", reply.usage.output)
                    return reply
            except ContextWindowError:
                if not await self._fit(overflowed=True):
                    raise

    async def _fit(self, overflowed: bool = False) -> bool:
        """Shrink the request if it nears the window or has overflowed it. Says whether it did."""
        settings, memory = self._settings, self.memory
        present = self._frame_weight + weigh(self.dialogue.contents)
        size = present + memory.weight
        sure_to_fit = size < self._equipment.profile.sure_window * _CHARS_PER_TOKEN
        if sure_to_fit and not (overflowed or settings.context_window):
            return False
        room = await self._pipeline.window(settings.model, settings) * _CHARS_PER_TOKEN
        if overflowed:
            room = min(room, size * 3 // 4)
        if size <= room * _FULL:
            return False
        kept = 0 if overflowed else int(room * _KEPT)
        lists = self._equipment.profile.outlines
        if summarised := await memory.compact(room, kept, self.consult_about, lists):
            self.dialogue.history = memory.contents()
            turns = "turn was" if summarised == 1 else f"{summarised} turns were"
            self._reporter.show(Notice(f"The oldest {turns} summarised to fit the model's window."))
            await self._hooks.notify("compaction", memory.summary)
        if present + len(memory.summary) > room * _FULL and cut_results(
            self.dialogue.contents, room
        ):
            self._reporter.warn("Tool results of this turn were cut to fit the model's window.")
            return True
        return bool(summarised)
