"""Puts stateless questions to a model. Without tools, one is a request and its repairs."""

import asyncio
import json
import re
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...errors import ModelError, ReplayError, ResultError, UsageError
from ...models.pipeline import Destination, Dialogue
from ...models.tape import ASK_THE_MODEL, Recording, localised, portable
from ...models.wire import Json, Reply
from ...system.tracing import span
from ..agent import Agent
from ..host import Host
from ..prompt import Expected, Prompt
from ..reporter import Reporter, SideListener
from ..restoring import restored_turn
from ..results import MAX_REPAIRS, SET_RESULT
from ..run import TurnRun
from ..stateless import stateless_spec, value_of
from ..steps import CUT_SHORT
from ..time_limit import time_limit
from ..tools import Equipment
from ..turn_spec import SavedAnswer
from .forms import Form, form_for
from .keys import QuestionKeys
from .packs import pack_parameters, unpacked

_ABOUT_THE_SCHEMA = re.compile(r"schema|json|response.?(format|mime)", re.IGNORECASE)


class CutShort(ModelError):
    """The reply reached the model's output limit."""


@dataclass(frozen=True)
class Answer:
    value: Any  # as the user's code receives it
    recording: Recording


class Questioner:
    """It serves one call of `ask` or `map`."""

    def __init__(self, agent: Agent, equipment: Equipment, result: Expected | None) -> None:
        self.agent, self.equipment, self.result = agent, equipment, result
        self.settings = equipment.settings
        self.keys = QuestionKeys(agent, equipment, result)
        self._root = str(agent.workspace.root)
        self._destination: Destination | None = None
        self._forms: dict[bool, Form] = {}  # for a pack, and for one answer
        self._looking_up = asyncio.Lock()

    def prompt(self, text: str, attachments: Sequence[Any] = ()) -> Prompt:
        return Prompt(text, tuple(attachments), self.result, whole=True)

    def recalled(self, saved: Recording | None) -> Answer | None:
        """A recording's answer, if it needs no tool to run again and still fits the type."""
        if saved is None or self.equipment.tools:
            return None
        with suppress(UsageError, ValueError, LookupError, TypeError):
            reply = Reply(tuple(localised(saved.steps[-1]["parts"], self._root)))
            given = [call["args"]["value"] for call in reply.calls if call["name"] == SET_RESULT]
            raw = given[-1] if given else json.loads(reply.text) if self.result else reply.text
            return Answer(self._value(raw), saved)
        return None

    async def answer(
        self, prompt: Prompt, key: str, host: Host, saved: Recording | None = None
    ) -> Answer:
        if self.equipment.tools:
            return await self._with_tools(prompt, key, host, saved)
        parts, problem = self.agent.secrets.redact_json(prompt.question()), ""
        after: list[Json] = []
        async with time_limit(self.settings):
            for _ in range(MAX_REPAIRS + 1):
                raw, form = await self._request(parts, after, host, is_pack=False)
                try:
                    return self._answer(raw, key)
                except UsageError as error:
                    problem = self.agent.secrets.redact(str(error).partition(" Call set_result")[0])
                said = raw if isinstance(raw, str) and raw.strip() else json.dumps(raw)
                again = f"{problem}\n{form.words if form else 'Answer in text.'}"
                after += [_message("model", said), _message("user", again)]
        raise ResultError(
            f"The model gave no valid result in {MAX_REPAIRS + 1} tries. The last problem: "
            f"{problem}",
            "reword the prompt",
            "loosen the type",
        )

    async def answer_pack(self, text: str, keys: Sequence[str], host: Host) -> dict[int, Answer]:
        """The valid answers, by position. The text must be free of secrets already."""
        async with time_limit(self.settings):
            reply, _ = await self._request([{"text": text}], [], host, is_pack=True)
        answers = {}
        for position, raw in unpacked(reply, len(keys)).items():
            with suppress(UsageError):
                answers[position] = self._answer(raw, keys[position])
        return answers

    def _answer(self, raw: Any, key: str) -> Answer:
        value = self._value(raw)
        parts = portable([{"text": json.dumps(raw) if self.result else raw}], self._root)
        steps = [{"after": "", "parts": parts, "finish": "STOP"}]
        return Answer(value, Recording("", key, time.time(), steps))

    def _value(self, raw: Any) -> Any:
        if self.result:
            return self.result.validate(self.agent.secrets.restore_json(raw))
        if not isinstance(raw, str) or not raw.strip():
            raise UsageError("The answer has no text.")
        return self.agent.secrets.restore(raw).strip()

    async def _request(
        self, parts: list[Json], after: list[Json], host: Host, *, is_pack: bool
    ) -> tuple[Any, Form | None]:
        """What the reply gives, before it is validated."""
        if self.settings.replay == "only":
            raise ReplayError("Replay is set to `only`, and no saved answer fits.", ASK_THE_MODEL)
        form = await self._form(is_pack)
        try:
            reply = await self._generate(parts, after, form, host)
        except ModelError as error:
            is_refusal = type(error) is ModelError and _ABOUT_THE_SCHEMA.search(error.cause)
            if not (is_refusal and form and form.schema):
                raise
            form = self._forms[is_pack] = Form(form.parameters)
            reply = await self._generate(parts, after, form, host)
        if reply.finish == "MAX_TOKENS":
            raise CutShort(CUT_SHORT, "ask for less", "raise max_output_tokens")
        return (form.read(reply) if form else reply.text), form

    async def _form(self, is_pack: bool) -> Form | None:
        if self._destination is None or (is_pack not in self._forms and (is_pack or self.result)):
            async with self._looking_up:
                pipeline, model = self.agent.runtime.pipeline, self.settings.model
                if self._destination is None:
                    self._destination = await pipeline.destination(model, self.settings)
                schema = self.result.schema if self.result else None
                parameters = pack_parameters(schema) if is_pack else schema
                if parameters and is_pack not in self._forms:
                    self._forms[is_pack] = await form_for(parameters, self._destination.provider)
        return self._forms.get(is_pack)

    async def _generate(
        self, parts: list[Json], after: list[Json], form: Form | None, host: Host
    ) -> Reply:
        agent, model = self.agent, self.settings.model
        dialogue = Dialogue(agent.secrets, model, stateless=True)
        dialogue.frame(self.equipment.system, **(form.frame if form else {}))
        if form and form.in_words:
            parts = [*parts, {"text": "\n" + agent.secrets.redact_recurring(form.words)}]
        dialogue.contents += [{"role": "user", "parts": parts}, *after]
        listener = SideListener(Reporter(agent, host))
        with span(f"chat {model}", {"gen_ai.request.model": model}):
            return await agent.runtime.pipeline.generate(
                dialogue, self.settings, agent.budget, listener, destination=self._destination
            )

    async def _with_tools(
        self, prompt: Prompt, key: str, host: Host, saved: Recording | None
    ) -> Answer:
        spec = stateless_spec(self.agent, self.equipment, prompt)
        if saved:
            spec = replace(spec, saved=SavedAnswer(saved))
        run = TurnRun(self.agent, spec, host)
        turn = await run.play()
        if turn.status == "stopped":
            raise asyncio.CancelledError
        value = value_of(restored_turn(turn, self.agent.secrets), self.result is not None)
        assert run.recording
        if run.recording is saved:
            return Answer(value, saved)
        return Answer(value, replace(run.recording, id=uuid.uuid4().hex, key=key))


def _message(role: str, text: str) -> Json:
    return {"role": role, "parts": [{"text": text}]}
