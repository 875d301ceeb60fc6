"""One turn's replies: served from a recording while the tools agree with it, and recorded anew."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from ..errors import ReplayError
from ..remedies import UseCommand
from .wire import Json, Reply

# Stands for the workspace in recordings, so that they serve in another folder.
_WORKSPACE = "${antigravity:workspace}"


def digest(*values: object) -> str:
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=16).hexdigest()


@dataclass(frozen=True)
class Recording:
    id: str
    key: str  # the digest of all that must be the same
    created: float
    steps: list[Json]  # each a reply, with the digest of the message that it answered
    follows: str = ""  # the digest of the earlier prompts; empty outside a conversation
    leads_to: str = ""  # the same with this turn's prompt added
    facts: bytes = b""  # digests of the notebook's cells and variables as they stood
    place: str = ""  # the digest of the cell that asked
    approvals: list[Json] = field(default_factory=list)


class Tape:
    def __init__(self, workspace: str, strict: bool) -> None:
        """With `strict`, a reply that the source cannot give is an error."""
        self.source: Recording | None = None
        self.steps: list[Json] = []
        self.playing = False
        self._strict = strict
        self._after = ""
        self._workspace = json.dumps(workspace)[1:-1]

    def load(self, source: Recording | None) -> None:
        self.source, self.playing = source, source is not None

    def portable(self, value: object) -> Any:
        return self._swap(value, self._workspace, _WORKSPACE)

    def local(self, value: object) -> Any:
        return self._swap(value, _WORKSPACE, self._workspace)

    def serve(self, message: Json) -> Reply | None:
        """The recorded reply to this message. Where there is none, `record` the live one."""
        # The prompt is vouched for by the recording's key and facts.
        self._after = digest(self.portable(message)) if self.steps else ""
        if self.playing and self.source:
            step = self.source.steps[len(self.steps) : len(self.steps) + 1]
            if step and step[0]["after"] == self._after:
                self.steps.append(step[0])
                return Reply(tuple(self.local(step[0]["parts"])), step[0]["finish"])
        if self._strict:
            cause = (
                "a tool's result differs from the recorded one"
                if self.source
                else "no recording has this prompt with the same model, instructions, tools, "
                "earlier prompts, cells and variables"
            )
            raise ReplayError(
                f"Replay is set to `only`, and {cause}.",
                UseCommand("ask the model", "replay", "on"),
            )
        self.playing = False
        return None

    def record(self, reply: Reply) -> None:
        parts = self.portable(reply.parts)
        self.steps.append({"after": self._after, "parts": parts, "finish": reply.finish})

    def edit(self, call: int) -> Json | None:
        """The arguments as the user changed them, for a call of the last reply."""
        edited: Json | None = self.steps[-1].get("edits", {}).get(str(call))
        return edited

    def record_edit(self, call: int, arguments: Json) -> None:
        step = self.steps[-1]
        self.steps[-1] = step | {"edits": step.get("edits", {}) | {str(call): arguments}}

    def _swap(self, value: object, old: str, new: str) -> Any:
        if len(self._workspace) < 4:  # a root folder would match everywhere
            return value
        return json.loads(json.dumps(value).replace(old, new))
