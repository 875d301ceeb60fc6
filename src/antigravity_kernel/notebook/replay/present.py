"""The notebook and the request as they are when a prompt starts."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...core.history.journal import Entry
from ...core.instructions import rule_files
from ...core.prompt import Prompt
from ...core.results import SET_RESULT
from ...core.workspace import Workspace
from ...models.tape import portable, words_of
from ...settings import THIS_SESSION, Settings
from ...values.describe.whole_fingerprints import whole_fingerprint
from ..page.marks import TurnMark
from .attachments import AttachmentDigest
from .outputs import CodeOutput
from .statements import Statement, short_digest, statements_of

_WHOLE = "whole "
# With the model, these decide an answer. Only a notebook's own choice of them counts.
_MODEL_SETTINGS = ("thinking", "temperature", "seed", "max_output_tokens")


@dataclass(frozen=True)
class Variable:
    value: Any
    digest: str  # of its name, and of all that a prompt can tell of its value
    is_final: bool  # whether that digest is all there is to know, or may be known


@dataclass(frozen=True)
class Source:
    """A cell that is the user's own work."""

    kind: str
    text: str

    @cached_property
    def statements(self) -> list[Statement]:
        return [each for each in statements_of(self.text, self.kind) if not each.is_setup]


@dataclass(frozen=True)
class Present:
    request: Mapping[str, str]
    named_model: str  # if the notebook itself names one
    attachments: Mapping[str, AttachmentDigest]
    history: Sequence[Entry]
    marks: Mapping[str, TurnMark]  # of the history, by the turn's id
    variables: Mapping[str, Variable]
    outputs: Sequence[CodeOutput]  # of the code above that has run, in the page's order
    above: Sequence[Source]  # as the model is told of them
    page: Callable[[], Iterable[Source]]  # all cells, as they stand
    markdown: Callable[[], Iterable[Source]]  # all that is above

    @cached_property
    def statements(self) -> frozenset[str]:
        return frozenset(each.digest for source in self.page() for each in source.statements)

    @cached_property
    def unrepeatable(self) -> frozenset[str]:
        """The names that the code above last bound to the clock or the like."""
        names: set[str] = set()
        for each in (each for source in self.above for each in source.statements):
            if each.unrepeatable or not names.isdisjoint(each.binds):
                names = (names - each.binds) | each.unrepeatable
        return frozenset(names)

    def turn_digest(self, entry: Entry) -> str:
        """Of all that a later turn can read in it. "Done." may close two quite different turns."""
        mark = self.marks.get(entry.id)
        if not (mark and mark.evidence and mark.recording):
            return short_digest(entry.turn.prompt, answer_of(entry))
        results = [step.get("steady", step["after"]) for step in mark.recording.steps]
        asked = mark.evidence.request.get("the prompt"), mark.evidence.attachments
        return short_digest(asked, results, words_of("", mark.recording.steps).text)

    def variable_digest(self, name: str, whole: bool) -> str:
        variable = self.variables[name]
        if whole and not variable.is_final:
            return _WHOLE + whole_fingerprint(variable.value)
        return variable.digest

    def holds(self, name: str, digest: str) -> bool:
        return self.variable_digest(name, digest.startswith(_WHOLE)) == digest


def request_digests(
    prompt: Prompt, settings: Settings, workspace: Workspace, redacted_text: str
) -> dict[str, str]:
    """By the words for each in "… changed". The reader's default model is not among them."""
    instructions = [settings.system_prompt, settings.instructions, *rule_files(workspace).values()]
    named = {
        name: getattr(settings, name)
        for name in ("model", *_MODEL_SETTINGS)
        if settings.origin(name) == THIS_SESSION
    }
    parts = {
        "the prompt": portable(redacted_text, str(workspace.root)),
        "the type of its result": prompt.result and prompt.result.schema,
        "the instructions": [" ".join(text.split()) for text in instructions if text],
        "the choice of model": named,
    }
    return {what: short_digest(part) for what, part in parts.items()}


def answer_of(entry: Entry) -> str:
    """What a turn said last, or the value that it gave."""
    for content in reversed(entry.contents):
        for part in content["parts"]:
            if (call := part.get("functionCall")) and call["name"] == SET_RESULT:
                return json.dumps(call.get("args"), ensure_ascii=False, sort_keys=True)
    return "".join(p.get("text", "") for p in entry.contents[-1]["parts"] if not p.get("thought"))
