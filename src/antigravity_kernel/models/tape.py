"""One turn's replies: served from a recording while the tools agree with it, and recorded anew."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..errors import ReplayError
from ..remedies import ChangeSetting
from ..values.quotations import Words
from ..values.volatile import steadied, without_install_logs
from .wire import Json, Reply

# Stands for the workspace in recordings, so that they serve in another folder.
_WORKSPACE = "${antigravity:workspace}"
_SHORTEST_WORKSPACE = 4  # a root folder would match everywhere
_DEEPEST_SUBAGENT = 10
_PART_KINDS = {"text", "functionCall", "functionResponse", "inlineData", "fileData"}

ASK_THE_MODEL = ChangeSetting("let the model be asked", "replay", "on")


def digest(*values: object) -> str:
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=16).hexdigest()


def portable(value: object, workspace: str) -> Any:
    return json.loads(portable_json(value, workspace))


def portable_json(value: object, workspace: str) -> str:
    """`portable`, written as JSON."""
    text = json.dumps(value)
    if len(workspace) < _SHORTEST_WORKSPACE:
        return text
    return text.replace(json.dumps(workspace)[1:-1], _WORKSPACE)


def localised(value: object, workspace: str) -> Any:
    if len(workspace) < _SHORTEST_WORKSPACE:
        return value
    return json.loads(json.dumps(value).replace(_WORKSPACE, json.dumps(workspace)[1:-1]))


@dataclass(frozen=True)
class Recording:
    """Each step is a reply (`parts`, `finish`) with the digest of the message that it answered.

    That is `after`, or `steady` without what differs in every run. By the number of a call,
    a step may also have the user's `edits`, the calls that were `denied`, and `subagents`' steps.
    """

    id: str
    key: str  # the digest of all that must be the same; on a page, of a prompt that a hook rewrote
    created: float
    steps: list[Json]
    # These are stored columns, which only the conversations of format 1 filled.
    follows: str = ""
    leads_to: str = ""
    facts: bytes = b""  # digests of the notebook's cells and variables as they stood
    place: str = ""  # the digest of the cell that asked
    approvals: list[Json] = field(default_factory=list)


class Tape:
    def __init__(self, workspace: str, strict: bool) -> None:
        """With `strict`, a reply that the source cannot give is an error."""
        self.source: Recording | None = None
        self.steps: list[Json] = []
        self.playing = False
        self.workspace = workspace
        self._strict = strict
        self._checks_results = True
        self._started = time.time()
        self._message: Json = {}
        self._answered: dict[int, tuple[Json, float]] = {}  # by live step, its message and when
        self._subagents: Counter[str] = Counter()

    def load(self, source: Recording | None, checks_results: bool = True) -> None:
        self.source, self.playing = source, source is not None
        self._checks_results = checks_results

    def serve(self, message: Json) -> Reply | None:
        """The recorded reply to this message. Where there is none, `record` the live one."""
        # The prompt is vouched for by the recording's key, or by the turn's evidence.
        self._message = portable(message, self.workspace) if self.steps else {}
        if self.playing and self.source:
            for step in self.source.steps[len(self.steps) : len(self.steps) + 1]:
                if not self._checks_results or self._answers(step):
                    self._add(step)
                    return Reply(tuple(localised(step["parts"], self.workspace)), step["finish"])
        if self._strict:
            cause = "a tool's result has changed" if self.source else "no saved answer fits"
            raise ReplayError(f"Replay is set to `only`, and {cause}.", ASK_THE_MODEL)
        self.playing = False
        return None

    def record(self, reply: Reply) -> None:
        self._add({"parts": portable(reply.parts, self.workspace), "finish": reply.finish})

    def finished_steps(self, prompt: str) -> list[Json]:
        """The steps to keep. The clock in a message counts only if the turn quotes it."""
        if self.playing:
            return self.steps
        words, steps = words_of(prompt, self.steps), []
        for number, step in enumerate(self.steps):
            message, when = self._answered[number]
            step = {key: value for key, value in step.items() if key != "steady"}
            step["after"] = digest(message) if message else ""
            steady, masked = self._steady(message, when)
            if message and not any(map(words.quotes, masked)):
                step["steady"] = steady
            steps.append(step)
        return steps

    def note(self, kind: str, call: int | str) -> Any:
        """What was noted of a call of the last reply."""
        return self.steps[-1].get(kind, {}).get(str(call))

    def add_note(self, kind: str, call: int | str, value: object) -> None:
        step = self.steps[-1]
        self.steps[-1] = step | {kind: step.get(kind, {}) | {str(call): value}}

    def subagent_key(self, name: str, task: str) -> str:
        """Under which a subagent's steps are noted. Equal tasks are told apart by their order."""
        key = digest(name, portable(task, self.workspace))
        self._subagents[key] += 1
        return f"{key} {self._subagents[key]}"

    def _add(self, step: Json) -> None:
        self._answered[len(self.steps)] = (self._message, time.time())
        self.steps.append(step)

    def _answers(self, step: Json) -> bool:
        if step["after"] == (digest(self._message) if self._message else ""):
            return True
        return "steady" in step and step["steady"] == self._steady(self._message, time.time())[0]

    def _steady(self, message: Json, when: float) -> tuple[str, list[str]]:
        parts: list[object] = []
        masked: list[str] = []
        for part in message.get("parts", ()):
            if "functionResponse" not in part:
                parts.append(part)
                continue
            for outcome, text in part["functionResponse"]["response"].items():
                result = steadied(without_install_logs(text), self._started, when)
                parts.append([outcome, result.text])
                masked += result.masked
        return digest(parts), masked


def words_of(prompt: str, steps: list[Json]) -> Words:
    parts = [part for step in steps for part in step["parts"] if not part.get("thought")]
    calls = [part["functionCall"] for part in parts if "functionCall" in part]
    code = (text for call in calls for text in _texts(call.get("args")))
    return Words([prompt, *(part.get("text", "") for part in parts)], code)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif value is not None:
        yield str(value)


def checked_steps(steps: Any, depth: int = 0) -> list[Json]:
    """Steps from outside, if they have the right shape. Otherwise it raises a ValueError."""
    if not isinstance(steps, list) or depth > _DEEPEST_SUBAGENT:
        raise ValueError("the steps are malformed")
    for step in steps:
        match step:
            case {"after": str(), "finish": str(), "parts": [*parts]} if all(map(is_part, parts)):
                notes = [step.get(kind, {}) for kind in ("edits", "denied", "subagents")]
            case _:
                raise ValueError("a step is malformed")
        if not all(isinstance(each, dict) for each in notes):
            raise ValueError("a step's notes are malformed")
        if not all(isinstance(edit, dict) for edit in notes[0].values()):
            raise ValueError("an edit is malformed")
        for nested in notes[2].values():
            checked_steps(nested, depth + 1)
    return steps


def is_part(part: object) -> bool:
    if not isinstance(part, dict) or len(part.keys() & _PART_KINDS) > 1:
        return False
    match part:
        case {"functionCall": {"name": str()} as call}:
            return isinstance(call.get("args") or {}, dict)
        case {"functionResponse": {"name": str(), "response": dict(response)}}:
            return all(isinstance(text, str) for text in response.values())
        case {"inlineData": {"mimeType": str(), "data": str()}} | {"text": str()}:
            return True
    return part.keys().isdisjoint(_PART_KINDS)
