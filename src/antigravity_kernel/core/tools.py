"""What a tool is, and what one call of it would do."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import UsageError
from ..models.wire import Json
from ..values.content import Content
from .events import Change

if TYPE_CHECKING:
    from .calls import Call


@dataclass(frozen=True)
class Context:
    """Given to a tool's or a hook's parameter that is annotated with this class."""

    conversation_id: str
    workspace: Path
    state: dict[str, Any]  # yours; it lasts as long as the conversation does in this process


@dataclass(frozen=True)
class Action:
    """What a call would do, for the policy to judge and the user to see."""

    arguments: Json
    subject: str = ""  # the command, path, URL or code, which a rule's pattern is matched with
    detail: str = ""
    language: str = ""
    asks: bool = False  # when no rule says otherwise
    always_asks: bool = False  # whatever the rules allow
    refusal: str = ""  # whatever the rules allow
    title: str = ""
    notes: tuple[str, ...] = ()
    always: str = ""  # what "Always allow" covers, in words; equal words are the same grant
    editable: str = ""  # the argument that `detail` shows, if the user may change it
    change: Change | None = None
    target_states: tuple[str, ...] = ()  # digests of a file, before and after
    failure: str = ""  # known ahead, but told only once the gate has passed the call


class Tool:
    """Subclasses give `run`, and `plan` where a call has more to show than its arguments."""

    name: str
    description: str = ""
    light: Json | None = None  # a shorter declaration, for lightweight mode
    schema: Json
    kind = "built-in"  # as `%agent tools` lists it
    server = ""  # the MCP server behind it
    asks = False
    read_only = False  # changes nothing, so the read-only preset lets it be
    in_harness = False
    gemini_only = False
    restores_secrets = False  # handles placeholders itself; other tools are refused them
    parallel = False  # neighbouring calls may run at once
    interactive = False  # needs the user, so subagents and autonomous runs go without
    pattern_kind = "text"  # what `Action.subject` is: "text", "command" or "url"

    def declare(self, harness: Mapping[str, Json]) -> Json:
        """The declaration that the model sees, given the harness's own."""
        return {
            "name": self.name,
            "description": self.description,
            "parametersJsonSchema": self.schema,
        }

    def check(self, arguments: Json, schema: Json) -> Json:
        """The arguments that a flat schema declares, in its types. Others are dropped."""
        checked = {}
        for name, expected in schema.get("properties", {}).items():
            if arguments.get(name) is not None:
                checked[name] = _as_type(name, arguments[name], expected.get("type", ""))
            elif name in schema.get("required", ()):
                raise UsageError(f"The argument {name} is missing.")
        return checked

    def plan(self, arguments: Json, call: "Call") -> Action:
        return Action(
            arguments,
            subject=", ".join(f"{name}={value!r}" for name, value in arguments.items()),
            detail=as_json(arguments) if arguments else "",
            language="json",
            asks=self.asks,
            title=f"Call {self.name}?",
            always=f"every call of {self.name}",
        )

    async def run(self, action: Action, call: "Call") -> Content:
        """Do it. A `UsageError` goes back to the model as the call's failure."""
        raise NotImplementedError


class Lookup(Tool):
    """A tool of ours that only looks at something, on the thread that owns it."""

    read_only = True

    def __init__(
        self, name: str, description: str, schema: Json, function: Callable[..., str]
    ) -> None:
        self.name, self.description, self.schema = name, description, schema
        self._function = function

    async def run(self, action: Action, call: "Call") -> Content:
        return Content(await call.on_host(lambda: self._function(**action.arguments)))


def parameters(*required: str, **properties: tuple[str, str]) -> Json:
    """A flat schema from each parameter's type and description."""
    described = {
        name: {"type": kind, "description": text} for name, (kind, text) in properties.items()
    }
    return {"type": "object", "properties": described, "required": list(required)}


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=repr)


def _as_type(name: str, value: object, kind: str) -> object:
    match kind, value:
        case "string", str() as text:
            return text.encode(errors="replace").decode()
        case ("boolean", bool()) | ("array", list()) | ("object", dict()) | ("", _):
            return value
        case "boolean", "true" | "false":
            return value == "true"
        case "integer", int() | float() | str() if str(value).removesuffix(".0").isdecimal():
            return int(str(value).removesuffix(".0")[:18])
    raise UsageError(f"The argument {name} must be of type {kind}.")
