"""What a tool is, what one call of it would do, and what that call may touch."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from ..errors import UsageError
from ..harness.connection import HarnessResult, OnAgent
from ..harness.relay import RequestHandler
from ..harness.trajectory import Trajectory
from ..models.profile import FULL, Profile
from ..models.wire import Json, Reply
from ..remedies import Remedy
from ..settings import Settings
from ..values.content import Content, Media
from ..values.secrets.redaction import Secrets
from .events import Change, Sources
from .host import Answers, Question
from .performed import Performed
from .prompt import Prompt
from .turn import Turn
from .undo import UndoLog
from .workspace import Workspace

Verdict = Literal["allow", "confirm", "deny", "judge"]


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
    advice: tuple[Remedy, ...] = ()  # that goes with the failure
    gist: str = ""  # the call in a few words, where the start of its subject would tell little
    also: "tuple[Tool, Action] | None" = None  # a call that it amounts to, which must pass as well

    @property
    def summary(self) -> str:
        return " ".join((self.gist or self.subject)[:400].split())[:100]


class ToolFailure(Exception):
    """The user's code raised. `content` is what the model is told."""

    def __init__(self, content: Content, cause: BaseException) -> None:
        self.content, self.cause = content, cause


class ProgramFailure(Exception):
    """A program ran and failed. The call shows as failed, and the model reads it as output."""

    def __init__(self, content: Content) -> None:
        self.content = content


@dataclass(frozen=True)
class Equipment:
    """What a turn works with. Changes made while it runs wait for the next."""

    settings: Settings
    system: str
    tools: Mapping[str, "Tool"] = field(default_factory=dict)
    profile: Profile = FULL
    subagent: str = ""  # its name
    depth: int = 0  # how many agents stand above it
    # Those of the tools that are declared only once the model asks, each with its purpose.
    on_demand: Mapping[str, str] = field(default_factory=dict)

    @property
    def result_limit(self) -> int:
        # Not from the window that the service reports: a replay must cut at the same place.
        limits = (self.settings.context_window, self.profile.result_chars)
        return min([self.settings.max_result_chars, *filter(None, limits)])

    @property
    def max_steps(self) -> int:
        if self.profile.max_steps and self.settings.origin("max_steps") == "default":
            return self.profile.max_steps
        return self.settings.max_steps


class ToolAccess(Protocol):
    """All that one call of a tool may touch."""

    equipment: Equipment
    context: Context
    workspace: Workspace
    secrets: Secrets
    namespace: Mapping[str, Any]
    undo: UndoLog
    performed: Performed  # once the call runs

    @property
    def replaying(self) -> bool: ...

    @property
    def reply(self) -> int:
        """It is the same for the calls of one reply, and grows with the next."""

    def show_images(self, images: tuple[Media, ...]) -> None:
        """Show these to the user, outside the call's fold."""

    def show_sources(self, sources: Sources) -> None: ...

    def if_stopped(self, output_so_far: Callable[[], Content]) -> None:
        """Its output is shown as it grows, and kept should the turn end before the call does."""

    async def on_host(self, function: Callable[[], Any]) -> Any:
        """Run code that the user wrote, or that touches their objects."""

    async def ask_user(self, questions: list[Question]) -> Answers | None:
        """None means that nobody can answer."""

    async def verdict(self, tool: "Tool", action: Action) -> Verdict | None:
        """What the user's rules would say of another call, if any of them matches it."""

    async def consult(self, request: Json, model: str, recorded: bool) -> Reply:
        """Put a request of the harness's to a model."""

    async def run_in_harness(
        self,
        name: str,
        arguments: Json,
        *,
        on_request: RequestHandler | None = None,
        on_agent: OnAgent | None = None,
    ) -> HarnessResult:
        """Have the harness run one of its own tools."""

    async def run_subagent(
        self, equipment: Equipment, prompt: Prompt, trajectory: Trajectory | None = None
    ) -> Turn:
        """One turn of a subagent. A workflow gives the trajectory that it has begun for it."""


class ToolGroup(Protocol):
    """Tools whose calls in one reply are approved with one question."""

    def title(self, count: int) -> str: ...

    def rehearsal(self) -> AbstractContextManager[Callable[["Tool", Action], None]]:
        """Within it, calls are planned as if those given to the function had been made."""


class Tool:
    """Subclasses give `run`, and `plan` where a call has more to show than its arguments."""

    name: str
    description: str = ""
    sdk_name = ""  # what Google's SDK calls it, which rules accept too
    former_names: tuple[str, ...] = ()  # of the tools that it replaced, whose rules still hold
    restricted_with = ""  # a rule that denies or confirms that tool holds for this one too
    group: ToolGroup | None = None
    schema: Json
    kind = "built-in"  # as `%agent tools` lists it
    server = ""  # the MCP server behind it
    asks = False
    read_only = False  # changes nothing, so the read-only preset lets it be
    only_answers = False  # acts on nothing, so that no rule or hook applies to it
    in_harness = False
    gemini_only = False
    restores_secrets = False  # handles placeholders itself; other tools are refused them
    restores_data = False  # may be given placeholders, but for those of the user's credentials
    parallel = False  # neighbouring calls may run at once
    interactive = False  # needs the user, so subagents and autonomous runs go without
    prompts_only = False  # it acts on the page of a prompt, which subagents and triggers lack
    pattern_kind = "text"  # what `Action.subject` is: "text", "command", "path" or "url"

    @property
    def names(self) -> tuple[str, ...]:
        """All that the user may call it."""
        return tuple(filter(None, (self.name, self.sdk_name, *self.former_names)))

    @property
    def unavailable(self) -> str:
        """Why it cannot work here and now, if that is so."""
        return ""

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

    async def prepare(self, access: ToolAccess) -> None:
        """Fetch what `plan` needs and cannot wait for. The gate has not passed the call yet."""

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        return Action(
            arguments,
            subject=", ".join(f"{name}={value!r}" for name, value in arguments.items()),
            detail=as_json(arguments) if arguments else "",
            language="json",
            asks=self.asks,
            title=f"Call {self.name}?",
            always=f"every call of {self.name}",
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        """Do it. A `UsageError` goes back to the model as the call's failure."""
        raise NotImplementedError

    def result_limit(self, usual: int) -> int:
        """The most characters of a result that the model is given."""
        return usual


class Lookup(Tool):
    """A tool of ours that only looks at something, on the thread that owns it."""

    read_only = True

    def __init__(
        self, name: str, description: str, schema: Json, function: Callable[..., str]
    ) -> None:
        self.name, self.description, self.schema = name, description, schema
        self._function = function

    async def run(self, action: Action, access: ToolAccess) -> Content:
        return Content(await access.on_host(lambda: self._function(**action.arguments)))


def parameters(*required: str, **properties: tuple[str, str]) -> Json:
    """A flat schema from each parameter's type and description."""
    described = {
        name: {"type": kind, "description": text} if text else {"type": kind}
        for name, (kind, text) in properties.items()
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
